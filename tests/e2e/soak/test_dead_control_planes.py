"""Day two for a control plane of several, when things go wrong."""

import itertools

import pytest

from tests.lab import client
from tests.lab.waiting import eventually

from ..cluster import is_ready
from ..promises import age_certificate, identity, is_complete, is_the_same_cluster_of, keys_of
from ..witness import stays_up


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("troubled", api={"loadBalancer": True}, nodePools={"web": {"count": 1}})
    cluster.change()
    cluster.born = identity(cluster)
    return cluster


def test_the_third_fails_after_it_has_joined_etcd_and_the_edit_is_undone(cluster, tmp_path):
    client.fault("kubelet-fails", "troubled-control-plane-2")
    with stays_up(cluster, tmp_path) as witness:
        assert "k3s keeps exiting" in cluster.change(controlPlane={"count": 3}, fails=True)
        assert len(cluster.etcd_members()) == 3
        assert "control-plane-2" not in cluster.nodes()
        cluster.change(controlPlane={"count": 1})
    assert [len(members) for members in witness.memberships] == [1, 2, 3, 2, 1]
    is_the_same_cluster_of(1, cluster)
    client.heal("troubled")


def test_one_to_three_to_five_to_three(cluster, tmp_path):
    with stays_up(cluster, tmp_path) as witness:
        for count in (3, 5, 3):
            cluster.change(controlPlane={"count": count})
            is_the_same_cluster_of(count, cluster)
    assert [len(members) for members in witness.memberships] == [1, 2, 3, 4, 5, 4, 3]


def test_the_first_stops_and_is_then_deleted_behind_pulumis_back(cluster, tmp_path):
    with stays_up(cluster, tmp_path):
        cluster.project.power("control-plane-0", "poweroff")
        eventually(lambda: all(cluster.kubectl("get", "--raw", "/readyz") == "ok" for _ in range(4)))
        cluster.project.delete("control-plane-0")
        cluster.change("--refresh")
    is_the_same_cluster_of(3, cluster)


def test_with_the_first_off_workers_scale_and_credentials_change_and_also_while_it_is_replaced(cluster):
    def revokes_the_kubeconfig(*flags, **settings):
        leaked = cluster.outputs()["kubeconfig"]
        cluster.edit(**settings)
        cluster.up(*flags)
        with pytest.raises(AssertionError, match="Forbidden"):
            cluster.kubectl("get", "nodes", kubeconfig=leaked)

    cluster.project.power("control-plane-0", "poweroff")
    eventually(lambda: all(cluster.kubectl("get", "--raw", "/readyz") == "ok" for _ in range(4)))
    revokes_the_kubeconfig(nodePools={"web": {"count": 2}}, api={"credentialsGeneration": 1})
    assert is_ready(cluster.nodes()["web-1"])
    replacement = ["--replace", cluster.outputs()["nodes"]["control-plane-0"]["urn"]]
    revokes_the_kubeconfig(*replacement, nodePools={"web": {"count": 1}}, api={"credentialsGeneration": 2})
    is_complete(cluster, keys_of(control_plane=3, web=1))


def test_the_node_of_the_ccm_dies_and_is_replaced(cluster, tmp_path):
    pods = [pod for pod in cluster.get("pods", "-A") if "cloud-controller" in pod["metadata"]["name"]]
    # A pod of a node that has just been replaced is listed for up to a minute more.
    hosts = {pod["spec"]["nodeName"] for pod in pods} & cluster.servers()
    host = min(hosts)  # A control plane, as one of the two pods at most is on the worker.
    with stays_up(cluster, tmp_path):
        cluster.project.power(host, "poweroff")
        cluster.replace(next(key for key in cluster.outputs()["nodes"] if cluster.name_of(key) == host))
    is_the_same_cluster_of(3, cluster)


def test_a_new_server_type_for_all_three(cluster, tmp_path):
    old = cluster.servers()
    with stays_up(cluster, tmp_path) as witness:
        cluster.change(controlPlane={"serverType": "cx33"})
    assert all(len(before ^ after) == 1 for before, after in itertools.pairwise(witness.memberships))
    assert old & cluster.servers() == {cluster.name_of("web-0")}
    is_the_same_cluster_of(3, cluster)


def test_no_renewal_while_a_restart_would_lose_the_quorum(cluster, tmp_path):
    running = cluster.k3s_processes("control-plane-1")
    age_certificate(cluster, "control-plane-1")
    with stays_up(cluster, tmp_path):
        cluster.project.power("control-plane-2", "poweroff")
        cluster.on("control-plane-1", "! systemctl start kube-hetzner-renew")
        assert cluster.k3s_processes("control-plane-1") == running
        cluster.project.power("control-plane-2", "poweron")
        cluster.on("control-plane-1", "systemctl start kube-hetzner-renew")
    assert cluster.k3s_processes("control-plane-1") != running


def test_three_to_one_where_k3s_exits_once_it_is_removed(cluster, tmp_path):
    client.fault("removed-exits", "troubled")
    with stays_up(cluster, tmp_path):
        cluster.change(controlPlane={"count": 1})
    is_the_same_cluster_of(1, cluster)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
