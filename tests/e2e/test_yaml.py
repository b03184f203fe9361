"""The Pulumi package, from a program in YAML: a cluster with a Namespace, and the guards that a Python program has."""

import contextlib
import json

import pytest
import yaml

from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.lab.stack import deep_merge, mirror_settings

from .cluster import Cluster
from .command import becomes_healthy

PASSWORD = "marker-for-a-secret-argument"


@pytest.fixture(scope="module")
def cluster():
    project = client.Project(client.new_project())
    cluster = Cluster.of_example("yaml", HCLOUD_TOKEN=project.token)
    cluster.project, cluster.program = project, cluster.folder / "Pulumi.yaml"
    cluster.pulumi("package", "add", str(CHECKOUT))
    lab = mirror_settings()
    registries = {"mirrors": {"docker.io": {"endpoint": [lab["registries"]["mirrors"]["docker.io"]["endpoint"]]}}}
    registries["configs"] = {"own": {"auth": {"username": "me", "password": "${password}"}}}
    addons = {name: lab["addons"][name] for name in ("ccm", "csi", "traefik")}
    write(cluster, {"config": {"password": {"type": "string", "secret": True}}})
    write(cluster, arguments(k3sDownloadUrl=lab["k3s_download_url"], addons=addons, registries=registries))
    write(cluster, arguments(k3sConfig={"etcd-snapshot-retention": 7}))
    cluster.pulumi("config", "set", "--secret", "password", PASSWORD)
    yield cluster
    project.discard()


def arguments(**settings):
    return {"resources": {"cluster": {"properties": settings}}}


def write(cluster, change):
    cluster.program.write_text(yaml.safe_dump(deep_merge(yaml.safe_load(cluster.program.read_text()), change)))


@contextlib.contextmanager
def edited(cluster, change):
    before = cluster.program.read_text()
    write(cluster, change)
    try:
        yield
    finally:
        cluster.program.write_text(before)


def refusal(cluster, change):
    with edited(cluster, change):
        output = cluster.pulumi("preview", fails=True)
    assert "Traceback" not in output
    return output


def test_bad_settings_are_refused_with_their_fixes(cluster):
    assert "control_plane.count: is 2, but etcd needs an odd number" in refusal(
        cluster, arguments(controlPlane={"count": 2})
    )
    assert "sells no cx99 in nbg1" in refusal(cluster, arguments(controlPlane={"serverType": "cx99"}))


def test_one_up_gives_the_price_and_then_a_cluster_with_a_namespace(cluster):
    assert "This cluster costs 9.00 EUR a month" in cluster.up()
    assert cluster.get("namespace", "app")["status"]["phase"] == "Active"
    assert cluster.outputs()["ingressIp"] == cluster.project.server("web-0")["public_net"]["ipv4"]["ip"]
    assert "etcd-snapshot-retention: 7\n" in cluster.on("control-plane-0", "cat /etc/rancher/k3s/config.yaml")
    assert PASSWORD in cluster.on("web-0", "cat /etc/rancher/k3s/registries.yaml")
    assert len(becomes_healthy(cluster)["nodes"]) == 2


def test_secrets_stay_secret(cluster):
    outputs = cluster.outputs()["kubeHetzner"]
    text = "\n".join([*cluster.log, json.dumps(cluster.json("stack", "export"))])
    secrets = [PASSWORD, cluster.project.token, outputs["k3s_token"], "PRIVATE KEY", "client-key-data"]
    assert [secret for secret in secrets if secret in text] == []


def test_a_second_up_changes_nothing(cluster):
    cluster.up("--skip-preview", "--expect-no-changes")


@pytest.mark.data_loss
def test_warnings_and_the_refusals_of_hooks_reach_the_preview(cluster):
    with edited(cluster, arguments(nodePools={"web": {"count": 0}})):
        output = cluster.pulumi("preview")
    assert "This drains and deletes web-0" in output
    assert "node_pools.web.count changes from 1 to 0" in output
    assert "cannot go back from v1.36.6+k3s1" in refusal(cluster, arguments(k3sVersion="v1.35.0+k3s1"))
    assert "name it shop again" in refusal(cluster, {"resources": {"cluster": {"name": "store"}}})


@pytest.mark.data_loss
def test_what_cannot_be_guarded_is_refused(cluster):
    assert "cannot change outside Python" in refusal(cluster, arguments(generation=1))
    second = {"resources": {"other": {"type": "kube-hetzner:K3sCluster"}}}
    assert "a stack may hold only one" in refusal(cluster, second)


@pytest.mark.data_loss
def test_a_protected_destroy_deletes_nothing(cluster):
    with edited(cluster, arguments(protect=True)):
        cluster.up("--skip-preview")
    before = cluster.json("stack", "export")["deployment"]["resources"]
    assert "protection" in cluster.destroy("--skip-preview", fails=True)
    assert len(cluster.json("stack", "export")["deployment"]["resources"]) == len(before)
    assert cluster.get("namespace", "app")["status"]["phase"] == "Active"
    cluster.up("--skip-preview")


def test_a_dead_cluster_blocks_no_destroy(cluster):
    cluster.project.power("control-plane-0", "poweroff")
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
