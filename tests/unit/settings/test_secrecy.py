"""The list of secret settings, against the model."""

import re

import pytest

from kube_hetzner.settings.model import AddonsSettings, BootstrapSettings, Settings
from kube_hetzner.settings.secrecy import SECRET_NAMES, SECRET_SETTINGS, is_secret, may_be_secret
from tools.definitions import settings_of

ONLY_SOUND_SECRET = {
    "authorized_keys",
    "credentials_generation",
    "host_key",
    "include_secrets",
    "key_file",
    "key_generation",
    "secret",
}


def paths_of(section, prefix=""):
    """Yields the path of each setting with its kind. NAME stands for a key that the user chooses."""
    for setting in settings_of(section):
        yield prefix + setting.name, setting.kind
        if setting.kind.section:
            yield from paths_of(setting.kind.section, f"{prefix}{setting.name}{setting.kind.step}.")


def credentials_of(section):
    names = {path: path.rpartition(".")[2] for path, kind in paths_of(section) if not kind.section}
    sounding = {
        path: name
        for path, name in names.items()
        if re.search("token|pass|secret|key|auth|cred|^webhook|heartbeat", name)
    }
    return {path: name for path, name in sounding.items() if name not in ONLY_SOUND_SECRET}


def test_the_list_has_every_credential_of_a_cluster_and_nothing_else():
    assert {path.replace("NAME", "*") for path in credentials_of(Settings)} == set(SECRET_SETTINGS)
    assert {path for path, _ in paths_of(Settings) if is_secret(path)} == credentials_of(Settings).keys()


@pytest.mark.parametrize("section", [BootstrapSettings, AddonsSettings])
def test_the_other_components_have_no_further_kind_of_credential(section):
    assert set(credentials_of(section).values()) <= SECRET_NAMES


def test_a_preview_hides_every_secret_setting():
    assert all(map(may_be_secret, SECRET_NAMES))
