"""Other ways to lose etcd's quorum, on a cluster whose API has the address of its first control plane."""

import pytest

from tests.lab.waiting import eventually

from . import own_machines, promises
from .command import becomes_healthy, kube_hetzner, names_and_repairs, problem_with, shell

pytestmark = pytest.mark.data_loss


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("lost", controlPlane={"count": 3}, nodePools={"web": {}})
    cluster.change()
    cluster.born = promises.identity(cluster)
    return cluster


def test_powering_on_is_the_repair_for_control_planes_that_are_only_off(cluster):
    for key in ("control-plane-1", "control-plane-2"):
        cluster.project.power(key, "poweroff")
    names_and_repairs(cluster, "Power on control-plane-1 and control-plane-2")


def test_the_member_with_the_newest_data_survives_and_the_others_are_fenced(cluster):
    cluster.on("control-plane-1", "systemctl stop k3s")
    eventually(lambda: cluster.kubectl("create", "configmap", "late") or True)
    cluster.project.power("control-plane-0", "poweroff")
    fenced = cluster.name_of("control-plane-0")
    problem_with(cluster, "etcd has no quorum")

    output = kube_hetzner(cluster, "recover --yes")
    assert "etcd runs on control-plane-2 alone" in output
    assert "Powering on control-plane-0 may bring the quorum back" in output
    cluster.project.power(fenced, "poweron")
    eventually(lambda: cluster.on(fenced, "systemctl is-active k3s || true") == "activating")
    assert cluster.on(fenced, "pgrep -x etcd || true") == ""
    assert cluster.on("control-plane-1", "ls /var/lib/rancher/etcd-before-recovery-*/member/wal")

    staying = cluster.name_of("control-plane-1")
    shell(cluster, output.splitlines()[-1])
    promises.is_the_same_cluster_of(3, cluster)
    promises.members_agree(cluster)
    assert (staying in cluster.servers(), fenced in cluster.servers()) == (True, False)
    assert cluster.get("configmap", "late")
    becomes_healthy(cluster)
    assert cluster.changes() == set()


def test_the_control_plane_that_has_the_apis_address_is_deleted(cluster):
    cluster.project.delete("control-plane-0")
    names_and_repairs(cluster, "The server of control-plane-0 has been deleted")
    promises.is_the_same_cluster_of(3, cluster)
    promises.members_agree(cluster)


def test_the_first_control_plane_survives_and_the_up_refreshes(cluster):
    for key in ("control-plane-1", "control-plane-2"):
        cluster.project.delete(key)
    kube_hetzner(cluster, "recover --yes")
    cluster.up("--refresh")
    promises.is_the_same_cluster_of(3, cluster)
    promises.members_agree(cluster)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}


def test_a_k3s_bootstrap_is_recovered_on_a_host_that_is_not_its_first(tmp_path):
    with own_machines.keys_in(tmp_path):
        project = own_machines.project_with_a_network()
        own = own_machines.example(tmp_path, project, "recovered")
        hosts = {
            name: own_machines.make_server(project, name, tmp_path / "locked.pub") for name in ("ant", "bee", "cat")
        }
        try:
            own.change(controlPlanes=hosts)
            own.kubectl("create", "configmap", "heirloom")
            own.on("ant", "systemctl stop k3s; rm -r /var/lib/rancher/k3s/server/db/etcd")
            project.power("cat", "poweroff")
            assert "again with --stays-off cat" in kube_hetzner(own, "recover --yes", status=1)
            output = kube_hetzner(own, "recover --yes --stays-off cat")
            assert "etcd runs on bee alone" in output
            hosts["cow"] = own_machines.make_server(project, "cow", tmp_path / "locked.pub")
            own.edit(controlPlanes={"cat": None, "cow": hosts["cow"]})
            shell(own, output.splitlines()[-1])
            assert own.etcd_members("bee") == ["ant", "bee", "cow"]
            assert own.get("configmap", "heirloom")
            becomes_healthy(own)
        finally:
            for name in hosts:
                project.delete(name)
