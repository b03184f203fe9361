import base64
import json

import pytest
import yaml

from kube_hetzner import SettingsError
from kube_hetzner.access.kubeconfig import Kubeconfig

CLEAN = str(Kubeconfig.of("a", server="https://a:6443", ca_certificate="CA\n", user={"token": "hunter2"}))
DOCUMENT = yaml.safe_load(CLEAN)
TWO = DOCUMENT | {"contexts": [*DOCUMENT["contexts"], {"name": "b", "context": {"cluster": "a", "user": "a"}}]}


@pytest.mark.parametrize(
    "given",
    [
        DOCUMENT,
        json.dumps(DOCUMENT),
        json.dumps(DOCUMENT, indent="\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        f"---\n# A comment\n{CLEAN}\n\n",
        base64.encodebytes(CLEAN.encode()).decode(),
        DOCUMENT | {"current-context": ""},
        TWO,
    ],
    ids=["mapping", "json", "json with tabs", "windows", "comment", "base64", "only context", "current context"],
)
def test_forms_of_the_same_kubeconfig(given):
    assert str(Kubeconfig.read(given)) == CLEAN


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "is empty"),
        (None, "is empty"),
        (" \n", "is empty"),
        ("~/.kube/config", "not its path"),
        ("kubeconfig12", "not its path"),
        (CLEAN.replace("    token", "\ttoken"), "not valid YAML at line 11"),
        (TWO | {"current-context": None}, "no current context"),
        (DOCUMENT | {"current-context": "gone"}, "no such context"),
        (DOCUMENT | {"clusters": []}, "no cluster with a server"),
        (DOCUMENT | {"users": None}, "no user"),
        (DOCUMENT | {"users": "hunter2"}, "must be a list"),
        (CLEAN.replace("hunter2", "REDACTED"), "--raw"),
    ],
)
def test_refusals_name_the_cause_and_no_secret(given, message):
    with pytest.raises(SettingsError, match=message) as raised:
        Kubeconfig.read(given)
    assert "hunter2" not in str(raised.value)
    assert raised.value.__suppress_context__


def test_a_ca_that_is_not_base64():
    with pytest.raises(SettingsError, match="certificate-authority-data is not base64"):
        _ = Kubeconfig.read(CLEAN.replace("Q0EK", "é")).cluster_id


def test_the_cluster_id_follows_the_ca_alone():
    def cluster_id(server, ca):
        return Kubeconfig.of("a", server=server, ca_certificate=ca, user={}).cluster_id

    assert cluster_id("https://a", "C\nA\n") == cluster_id("https://b", "C\r\nA") != cluster_id("https://a", "other")
