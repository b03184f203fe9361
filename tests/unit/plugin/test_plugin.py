import json

import pulumi
import pytest

from kube_hetzner import SettingsError
from kube_hetzner.common.names import camel_case
from kube_hetzner.components.base import EXPORTS
from kube_hetzner.plugin.inputs import read_inputs
from kube_hetzner.plugin.provider import ClusterProvider
from kube_hetzner.settings.model import Settings
from tests.unit.graph import run

SCHEMA = json.loads(ClusterProvider().schema)
CLUSTER = SCHEMA["resources"]["kube-hetzner:index:K3sCluster"]


def settings_from(inputs):
    return run(lambda: Settings.parse(read_inputs(inputs())[0])).result


def test_every_setting_and_output_is_there_with_a_description():
    assert list(CLUSTER["inputProperties"]) == [*map(camel_case, Settings.model_fields)]
    assert list(CLUSTER["properties"]) == [*map(camel_case, EXPORTS), "stackOutputs"]
    holders = [
        CLUSTER["inputProperties"],
        CLUSTER["properties"],
        *(each["properties"] for each in SCHEMA["types"].values()),
    ]
    assert [name for holder in holders for name, entry in holder.items() if not entry["description"]] == []
    assert SCHEMA["types"]["kube-hetzner:index:NodePool"]["properties"]["count"]["description"].endswith(
        "Default: `1`."
    )


def test_the_secret_outputs_are_marked():
    secret = {name for name, entry in CLUSTER["properties"].items() if entry.get("secret")}
    assert secret == {
        "kubeconfig",
        "clientKey",
        "sshPrivateKey",
        "k3sToken",
        "volumePassphrase",
        "volumeBackupPassword",
        "stackOutputs",
    }


def test_whole_numbers_stay_whole_and_a_known_output_may_be_a_count():
    settings = settings_from(
        lambda: {"k3sConfig": {"v": 4.0}, "controlPlane": {"count": pulumi.Output.from_input(3.0)}}
    )
    assert (repr(settings.k3s_config["v"]), settings.control_plane.count) == ("4", 3)


def test_a_section_that_arrives_as_a_secret_is_read_and_keeps_its_secrets():
    s3 = {"endpoint": "s3.test", "bucket": "b", "accessKey": "a", "secretKey": "s"}
    backups = settings_from(lambda: {"backups": pulumi.Output.secret({"retention": 2.0, "s3": s3})}).backups
    assert backups.retention == 2
    assert isinstance(backups.s3.secret_key, pulumi.Output)


def test_an_unknown_key_is_refused():
    with pytest.raises(SettingsError, match="Did you mean count"):
        settings_from(lambda: {"controlPlane": pulumi.Output.secret({"cuont": 3.0})})
