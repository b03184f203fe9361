import pulumi
import pytest
import yaml

from kube_hetzner import K3sCluster, SettingsError
from tests.unit.graph import build, run

ENCRYPTED = {"storage_classes": {"safe": {"encrypted": True}}}


def defaults(graph):
    classes = graph["Release", "c-csi"].inputs["values"]["storageClasses"]
    return [each["name"] for each in classes if each["defaultStorageClass"]]


def test_an_encrypted_class_exists_only_once_its_secret_does():
    graph = build({"addons": {"csi": ENCRYPTED}})
    release, secret = graph["Release", "c-csi"], graph["Secret", "c-hcloud-volume-passphrase"]
    parameters = release.inputs["values"]["storageClasses"][1]["extraParameters"]
    named = [parameters[f"csi.storage.k8s.io/node-publish-secret-{part}"] for part in ("name", "namespace")]
    assert named == [secret.inputs["metadata"][part] for part in ("name", "namespace")]
    assert secret.inputs["stringData"]["encryption-passphrase"]
    assert "c-hcloud-volume-passphrase" in graph.waits_for(release)
    assert defaults(graph) == ["hcloud-volumes"]


def test_an_empty_passphrase_from_an_output_is_refused_too():
    given = pulumi.Output.from_input
    with pytest.raises(SettingsError, match="encryption_passphrase: is empty"):
        run(lambda: K3sCluster("c", {"addons": {"csi": ENCRYPTED | {"encryption_passphrase": given("")}}}))


def test_local_storage_as_the_default_takes_that_from_hetzners_volumes():
    graph = build({"addons": {"local_storage": {"enabled": True, "default_storage_class": True}}})
    files = graph["Command", "c-control-plane-0-join"].files
    assert (defaults(graph), files["local-path-is-default"]) == ([], "true")
    assert yaml.safe_load(files["config.yaml"])["disable"] == ["traefik", "servicelb"]
