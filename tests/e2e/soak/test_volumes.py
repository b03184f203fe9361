"""Volumes with real pods: their data outlives a drain, a new server, an upgrade and a restore of etcd."""

import pytest

from tests.lab.waiting import eventually

from .. import stateful
from ..command import kube_hetzner, problem_with

FIRST_VERSION, LAST_VERSION = "v1.36.6+k3s1", "v1.36.7+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("keeper", real_pods=True, k3sVersion=FIRST_VERSION, nodePools={"web": {"count": 2}})
    cluster.change(addons={"localStorage": {"enabled": True}})
    cluster.apply(*stateful.objects("shop"))
    cluster.data = stateful.write(cluster, "shop")
    return cluster


def holder(cluster):
    """The key of the node that has the volume."""
    [volume] = cluster.project.all("volumes")
    [name] = (each["name"] for each in cluster.project.all("servers") if each["id"] == volume["server"])
    return next(key for key, node in cluster.outputs()["nodes"].items() if node["name"] == name)


def test_the_data_follows_its_pod_through_a_drain(cluster):
    first = holder(cluster)
    kube_hetzner(cluster, f"reboot {first}")
    assert stateful.read(cluster, "shop") == cluster.data
    assert holder(cluster) != first


def test_a_node_with_a_real_local_volume_does_not_leave(cluster):
    on_web_1 = {"nodeSelector": {"kube-hetzner/node": "web-1"}}
    cluster.apply(*stateful.objects("cache", storage_class="local-path", **on_web_1))
    cluster.local_data = stateful.write(cluster, "cache")
    refusal = cluster.preview(fails=True, nodePools={"web": {"count": 1}})
    assert "holds the local volume of the claim cache/data-ledger-0" in refusal


def test_both_kinds_of_volume_outlive_an_upgrade(cluster):
    cluster.change(k3sVersion=LAST_VERSION)
    assert stateful.read(cluster, "shop") == cluster.data
    assert stateful.read(cluster, "cache") == cluster.local_data


def test_the_data_outlives_its_server(cluster):
    disposable = {"localStorage": {"disposableClaims": ["cache/*"]}}
    cluster.kubectl("delete", "statefulset", "ledger", "--namespace=cache")
    cluster.change(nodePools={"web": {"count": 1, "generation": 1}}, addons=disposable)
    assert stateful.read(cluster, "shop") == cluster.data


def test_a_volume_that_is_nearly_full_is_named_and_grows(cluster):
    stateful.run(cluster, "shop", "fallocate -l 9000M /data/ballast")
    problem_with(cluster, "shop/data-ledger-0 is 9", seconds=180)
    larger = '{"spec": {"resources": {"requests": {"storage": "20Gi"}}}}'
    cluster.kubectl("patch", "pvc", "data-ledger-0", "--namespace=shop", "--patch", larger)
    eventually(lambda: cluster.project.all("volumes")[0]["size"] == 20)
    cluster.kubectl("delete", "pod", "ledger-0", "--namespace=shop")
    assert stateful.run(cluster, "shop", "rm /data/ballast; sync; df -h /data").split()[-5].startswith("19.")


def test_the_data_outlives_a_rebuild_from_a_snapshot_of_etcd(cluster):
    kube_hetzner(cluster, "snapshots take")
    kube_hetzner(cluster, "snapshots download --output earlier")
    cluster.data = stateful.write(cluster, "shop")
    cluster.change(
        generation=1, nodePools=None, restore={"file": "earlier", "k3sToken": cluster.outputs()["k3s_token"]}
    )
    assert stateful.read(cluster, "shop") == cluster.data


def test_the_data_outlives_a_restore_of_etcd_into_a_new_stack_whose_destroy_names_the_volume(cluster, new_cluster):
    kube_hetzner(cluster, "snapshots take")
    snapshot = cluster.folder / "snapshot"
    kube_hetzner(cluster, f"snapshots download --output {snapshot}")
    restore, [volume] = (
        {"file": str(snapshot), "k3sToken": cluster.outputs()["k3s_token"]},
        cluster.project.all("volumes"),
    )
    assert f"Hetzner bills them until you delete them: {volume['name']}" in cluster.destroy("--skip-preview")

    copy = new_cluster("keeper-copy", k3sVersion=LAST_VERSION, restore=restore)
    copy.project, copy.env["HCLOUD_TOKEN"] = cluster.project, cluster.project.token
    copy.change()
    assert stateful.read(copy, "shop") == cluster.data
    assert volume["name"] in copy.destroy("--skip-preview")
    assert copy.project.inventory() == {"volumes": [volume["name"]]}
