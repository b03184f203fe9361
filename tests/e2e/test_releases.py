"""Stacks that the releases of this library made, under this checkout. It needs the repository's history."""

import shutil

import pytest

from tests.lab import s3
from tests.releases import RELEASES, STEPS_THAT_RUN_AGAIN, unpack

from . import promises


@pytest.fixture(scope="module", params=RELEASES)
def cluster(new_cluster, request):
    """A program finds a library in its own folder first."""
    balanced, backups = {"loadBalancer": True}, {"s3": s3.new_bucket(f"at-{request.param}")}
    cluster = new_cluster(f"at-{request.param}", api=balanced, ingress=balanced, nodePools={"web": {}})
    unpack(request.param, cluster.folder)
    # The first release changes a balancer while Hetzner has it locked, and so needs several tries.
    assert any("error:" not in cluster.change(fails=None) for _ in range(8)), cluster.log[-1][-3000:]
    cluster.kubectl("create", "configmap", "heirloom")
    cluster.change(backups=backups)
    cluster.change(backups=None)
    shutil.rmtree(cluster.folder / "kube_hetzner")
    cluster.backups = backups
    return cluster


def test_the_scripts_are_brought_up_to_date_and_no_server_is_replaced_or_restarted(cluster):
    def state():
        return cluster.servers(), cluster.k3s_processes(), cluster.uids(), cluster.outputs()["kubeconfig"]

    before, changes = state(), cluster.changes()
    assert changes  # Or the release did not run.
    replaced_or_deleted = {name for op, name in changes if op not in ("create", "update")}
    announced = ["web-0-join", "web-0-roll", "api", *STEPS_THAT_RUN_AGAIN]
    assert replaced_or_deleted <= {f"{cluster.name}-{name}" for name in announced}
    cluster.up()
    assert state() == before
    assert "EnvironmentFile" in cluster.on("web-0", "systemctl cat k3s-agent")
    assert cluster.changes() == set()


def test_day_two_goes_on(cluster):
    leaked = cluster.outputs()["kubeconfig"]
    cluster.change(nodePools={"web": {"count": 2}}, k3sVersion="v1.36.7+k3s1", api={"credentialsGeneration": 1})
    promises.is_complete(cluster, promises.keys_of(control_plane=1, web=2))
    with pytest.raises(AssertionError, match="Forbidden"):
        cluster.kubectl("get", "nodes", kubeconfig=leaked)


def test_the_stack_goes_back_to_a_snapshot_of_the_release_by_a_rebuild(cluster):
    [snapshot] = s3.objects(cluster.backups["s3"]["bucket"])
    cluster.kubectl("delete", "configmap", "heirloom")
    cluster.edit(restore={"snapshot": snapshot}, backups=cluster.backups, generation=1, nodePools=None)
    cluster.pulumi("config", "set", "--secret", "--path", "restore.k3sToken", cluster.outputs()["k3s_token"])
    assert "This rebuilds the cluster" in cluster.up()
    promises.is_complete(cluster, ["control-plane-0"])
    assert cluster.get("configmap", "heirloom")
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
