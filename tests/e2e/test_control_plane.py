"""Day two for a control plane of several: from one to three, replacements, upgrades, and back to one."""

import re

import pytest

from kube_hetzner.settings.values.kubernetes import API_HEALTH_PORT
from tests.lab import s3
from tests.lab.waiting import eventually

from .nodes import control_plane_addresses, named_server
from .promises import identity, is_the_same_cluster_of, keys_of
from .witness import stays_up

OLD, NEW = "v1.35.0+k3s1", "v1.36.6+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    backups = {"schedule": "* * * * *", "retention": 1, "s3": s3.new_bucket("three")}
    cluster = new_cluster("ha", api={"loadBalancer": True}, nodePools={"web": {}}, backups=backups, k3sVersion=OLD)
    cluster.change(registries={"embeddedMirror": True})
    cluster.born = identity(cluster)
    return cluster


@pytest.mark.data_loss
def test_a_killed_join_is_undone(cluster, tmp_path):
    with stays_up(cluster, tmp_path):
        cluster.edit(controlPlane={"count": 3})
        assert cluster.kill_up(at=r"control-plane-1-join creating", delay=3)
        cluster.change(controlPlane={"count": 1})
    is_the_same_cluster_of(1, cluster)


def test_one_to_three(cluster, tmp_path):
    with stays_up(cluster, tmp_path) as witness:
        cluster.change(controlPlane={"count": 3})
    assert [len(members) for members in witness.memberships] == [1, 2, 3]
    is_the_same_cluster_of(3, cluster)


def test_the_balancer_is_told_of_a_control_plane_that_has_lost_its_etcd(cluster):
    address = cluster.outputs()["nodes"]["control-plane-2"]["private_ip"]

    def health():
        return cluster.on("control-plane-2", f"curl -s -w '%{{http_code}}' http://{address}:{API_HEALTH_PORT}/readyz")

    [service] = cluster.project.all("load_balancers")[0]["services"]
    assert (service["health_check"]["port"], health()) == (API_HEALTH_PORT, "200")
    cluster.on("control-plane-2", "pkill -STOP -x etcd")
    try:
        eventually(lambda: health() == "503")
    finally:
        cluster.on("control-plane-2", "pkill -CONT -x etcd")
    eventually(lambda: health() == "200")


@pytest.mark.data_loss
def test_the_first_is_replaced_and_no_control_plane_goes_on_naming_it(cluster, tmp_path):
    old = cluster.outputs()["nodes"]["control-plane-0"]
    with stays_up(cluster, tmp_path) as witness:
        cluster.replace("control-plane-0")
    assert [len(members) for members in witness.memberships] == [3, 4, 3]
    assert old["name"] not in cluster.servers()
    is_the_same_cluster_of(3, cluster)
    living = control_plane_addresses(cluster)
    assert {named_server(cluster, key) for key in keys_of(control_plane=3)} <= living
    # A worker reads the option only when it starts, and would forget the other control planes if it changed before.
    assert named_server(cluster, "web-0") == old["private_ip"]


@pytest.mark.data_loss
def test_each_control_plane_keeps_its_own_snapshots_in_the_bucket(cluster):
    names = [cluster.name_of(key) for key in keys_of(control_plane=3)]
    eventually(lambda: [len(s3.objects("three", name)) for name in names] == [1, 1, 1], seconds=90)


@pytest.mark.data_loss
def test_a_snapshot_then_the_control_planes_one_by_one_and_then_the_agents(cluster, tmp_path):
    with stays_up(cluster, tmp_path):
        output = cluster.change(k3sVersion=NEW)
    assert set(cluster.versions().values()) == {NEW}
    assert named_server(cluster, "web-0") in control_plane_addresses(cluster)
    assert len(s3.objects("three", "before-upgrade")) == 1
    events = list(dict.fromkeys(re.findall(r"ha-(\S+)-roll (updating|updated)", output)))
    assert events == [(key, event) for key in keys_of(control_plane=3) for event in ("updating", "updated")]
    assert output.index("control-plane-2-roll updated") < output.index(f"updating {cluster.name_of('web-0')}")


@pytest.mark.data_loss
def test_a_bad_option_stops_at_the_first_control_plane(cluster, tmp_path):
    others = ["control-plane-1", "control-plane-2", "web-0"]
    running = cluster.k3s_processes(*others)
    with stays_up(cluster, tmp_path):
        output = cluster.change(k3sConfig={"kube-apiserver-arg": ["no-such-flag=1"]}, fails=True)
        assert "the change failed and was undone" in output
        cluster.change(k3sConfig=None)
    assert cluster.k3s_processes(*others) == running
    is_the_same_cluster_of(3, cluster)


@pytest.mark.data_loss
def test_the_first_is_dead_and_is_replaced_in_the_same_up_as_an_upgrade(cluster, tmp_path):
    with stays_up(cluster, tmp_path):
        cluster.project.power("control-plane-0", "poweroff")
        output = cluster.replace("control-plane-0", k3sVersion="v1.36.7+k3s1")
    assert output.index("taking a snapshot") < output.index("joining through") < output.index("restarting k3s")
    assert set(cluster.versions().values()) == {"v1.36.7+k3s1"}
    is_the_same_cluster_of(3, cluster)


@pytest.mark.data_loss
def test_three_to_one_and_a_removed_one_does_not_come_back(cluster, tmp_path):
    """With etcd's leader among those that leave, which is the hardest case."""
    members = cluster.etcd("control-plane-0", "member list").splitlines()
    leaver = next(member.partition(",")[0] for member in members if "control-plane-1" in member)
    for key in ("control-plane-0", "control-plane-2"):
        cluster.etcd(key, f"move-leader {leaver} || true")  # Only the leader takes this.
    with stays_up(cluster, tmp_path) as witness:
        cluster.change("--exclude", "**::ha-control-plane-2-join", controlPlane={"count": 1})
        cluster.project.power("control-plane-2", "reset")
        eventually(lambda: cluster.on("control-plane-2", "systemctl is-system-running --wait || true"))
        assert cluster.on("control-plane-2", "systemctl is-active k3s || true") == "inactive"
        cluster.change()
    assert [len(members) for members in witness.memberships] == [3, 2, 1]
    is_the_same_cluster_of(1, cluster)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
