"""Day two for a cluster of one, whose only copy of the data must never be lost."""

import pytest

from tests.lab.waiting import eventually

from . import promises
from .witness import stays_up

pytestmark = pytest.mark.data_loss


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("lone")
    cluster.change()
    cluster.kubectl("create", "configmap", "precious")
    return cluster


def has_its_data(cluster):
    promises.is_complete(cluster, ["control-plane-0"])
    assert cluster.get("configmap", "precious")


def test_k3s_outlasts_a_pause_of_etcd_as_long_as_a_slow_election(cluster):
    cluster.on("control-plane", "pkill -STOP -x etcd; sleep 16; pkill -CONT -x etcd; sleep 2")
    assert cluster.on("control-plane", "systemctl show --property NRestarts,SubState --value k3s") == "0\nrunning"


def test_a_new_server_type_resizes_it_in_place(cluster):
    servers, endpoint = cluster.servers(), cluster.outputs()["api_endpoint"]
    cluster.change(controlPlane={"serverType": "cx33"})
    assert (cluster.servers(), cluster.outputs()["api_endpoint"]) == (servers, endpoint)
    assert cluster.project.server("control-plane")["server_type"]["name"] == "cx33"
    has_its_data(cluster)


def test_a_resize_that_hetzner_would_refuse_is_refused_in_preview(cluster):
    cluster.edit(controlPlane={"serverType": "cax11"})
    assert "Raise control_plane.generation" in cluster.pulumi("preview", fails=True)


def test_a_replacement_takes_over_the_data(cluster, tmp_path):
    old = cluster.servers()
    with stays_up(cluster, tmp_path):
        output = cluster.change(controlPlane={"generation": 1, "location": "hel1"}, image="debian-13")
    assert not old & cluster.servers()
    assert not [line for line in output.splitlines() if "kubernetes" in line and "replac" in line]
    has_its_data(cluster)


def test_a_failed_upgrade_to_a_new_etcd_puts_back_the_configuration_and_keeps_the_version(cluster):
    output = cluster.change(k3sVersion="v1.37.1+k3s1", k3sConfig={"kubelet-arg": "no-such-flag=1"}, fails=True)
    assert "the change failed and was undone" in output
    assert cluster.versions() == {"control-plane-0": "v1.37.1+k3s1"}
    cluster.change(k3sConfig=None)
    has_its_data(cluster)


def test_with_no_answer_from_the_old_one_nothing_is_founded(cluster):
    old = cluster.name_of("control-plane-0")
    cluster.project.power(old, "poweroff")
    assert "etcd has no quorum" in cluster.replace("control-plane-0", fails=True)
    assert cluster.servers() == {old}

    # Hetzner cannot tell that k3s is down on a server that runs, so there the new server itself must stop.
    cluster.project.power(old, "poweron")
    eventually(lambda: cluster.get("nodes"))
    cluster.on(old, "systemctl stop k3s")
    assert "No new cluster is created unasked" in cluster.replace("control-plane-0", fails=True)
    [new] = cluster.servers() - {old}
    assert cluster.on(new, "ls /var/lib/rancher/k3s/server/db 2>/dev/null || true") == ""

    cluster.on(old, "systemctl start k3s")
    cluster.change()
    assert cluster.servers() == {new}
    has_its_data(cluster)


def test_destroy_ends_with_the_api_dead_and_a_server_gone(cluster):
    cluster.change(nodePools={"web": {"count": 1}})
    cluster.project.power("control-plane", "poweroff")
    cluster.project.delete("web-0")
    cluster.destroy("--refresh", "--skip-preview")
    assert cluster.project.inventory() == {}
