"""Upgrades of k3s that are refused, fail or meet another edit. None may start without its snapshot."""

import pytest

from tests.lab import client

from . import promises
from .witness import stays_up

NODES = ["control-plane-0", "web-0"]
OLD, NEW, NEWER, NEXT_MINOR = "v1.35.0+k3s1", "v1.36.2+k3s1", "v1.36.7+k3s1", "v1.37.1+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("upgrading", nodePools={"web": {}}, k3sVersion=OLD)
    cluster.change()
    return cluster


def snapshots_before_upgrades(cluster, node):
    return {
        name
        for name in cluster.on(node, "ls /var/lib/rancher/k3s/server/db/snapshots").split()
        if "-before-upgrade-" in name
    }


@pytest.mark.parametrize(
    ("version", "refusal"), [("v1.34.3+k3s1", f"cannot go back from {OLD}"), ("v1.37.1+k3s1", "cannot skip a minor")]
)
@pytest.mark.data_loss
def test_a_lower_version_and_a_skipped_minor_are_refused_in_preview(cluster, version, refusal):
    cluster.edit(k3sVersion=version)
    output = cluster.pulumi("preview", fails=True)
    cluster.edit(k3sVersion=OLD)
    assert f"k3s_version: {refusal}" in output
    assert "Traceback" not in output


def test_a_version_that_does_not_exist_changes_nothing_and_can_be_taken_back(cluster):
    running = cluster.k3s_processes()
    assert "Check k3s_version" in cluster.change(k3sVersion="v1.36.99+k3s1", fails=True)
    cluster.edit(k3sVersion=OLD)
    cluster.up()
    assert cluster.k3s_processes() == running


@pytest.mark.data_loss
def test_no_upgrade_without_its_snapshot(cluster):
    client.fault("disk-full", "upgrading-control-plane")
    assert "the snapshot was not saved" in cluster.change(k3sVersion=NEW, fails=True)
    client.heal("upgrading")
    assert set(cluster.versions().values()) == {OLD}


@pytest.mark.data_loss
def test_an_upgrade_that_fails_on_a_worker_is_undone_and_then_goes_through(cluster, tmp_path):
    cluster.on("web-0", "rm /usr/local/bin/k3s.new")  # The last try has had it download the new version ahead.
    with stays_up(cluster, tmp_path, lone_restart=True):
        client.fault("download-corrupt", "upgrading-web")
        cluster.change(k3sVersion=NEW, fails=True)
        client.heal("upgrading")
        assert cluster.versions() == {"control-plane-0": NEW, "web-0": OLD}
        assert f"staying on {NEW}" in cluster.change(k3sVersion=OLD)
        assert f"This upgrades k3s from {OLD} to {NEW}, and cannot be undone" in cluster.change(k3sVersion=NEW)
    assert set(cluster.versions().values()) == {NEW}
    [snapshot] = cluster.on("control-plane-0", "ls /var/lib/rancher/k3s/server/db/snapshots | grep -v ^etcd").split()
    assert "-before-upgrade-" in snapshot


@pytest.mark.data_loss
def test_an_upgrade_with_a_resize_starts_with_a_snapshot(cluster):
    earlier = snapshots_before_upgrades(cluster, "control-plane-0")
    cluster.change(k3sVersion=NEWER, controlPlane={"serverType": "cx33"})
    assert snapshots_before_upgrades(cluster, "control-plane-0") - earlier
    promises.is_complete(cluster, NODES)


@pytest.mark.data_loss
def test_an_upgrade_with_a_new_control_plane_starts_with_a_snapshot_and_no_agent_overtakes_it(cluster):
    old = cluster.name_of("control-plane-0")
    earlier = snapshots_before_upgrades(cluster, old)
    cluster.edit(k3sVersion=NEXT_MINOR, controlPlane={"generation": 1}, nodePools={"web": {"count": 2}})
    assert cluster.kill_up(at="rollout updating")
    assert NEXT_MINOR in cluster.on(old, "k3s --version")
    assert snapshots_before_upgrades(cluster, old) - earlier
    cluster.change(nodePools={"web": {"count": 1}})
    assert cluster.versions() == dict.fromkeys(NODES, NEXT_MINOR)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
