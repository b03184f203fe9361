"""Stacks that earlier commits of this library made, under this one. It needs the repository's history."""

import shutil
import subprocess

import pytest

from tests.lab import mirror
from tests.lab.places import CHECKOUT

from .. import promises

COMMITS = ["19ce8e2"]  # Add each release.


@pytest.mark.parametrize("commit", COMMITS)
def test_nothing_is_replaced_or_restarted(new_cluster, commit):
    balanced = {"loadBalancer": True}
    cluster = new_cluster(f"at-{commit}", api=balanced, ingress=balanced, nodePools={"web": {}}, addons=None)
    archive = subprocess.check_output(["git", "archive", commit, "kube_hetzner"], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=cluster.folder, check=True)
    cluster.change(addons={name: mirror.SETTINGS["addons"][name] for name in ("ccm", "csi", "traefik")})

    def state():
        pods = {pod["metadata"]["uid"] for pod in cluster.get("pods", "--all-namespaces")}
        return cluster.servers(), cluster.k3s_processes(), pods, cluster.outputs()["kubeconfig"]

    before = state()
    shutil.rmtree(cluster.folder / "kube_hetzner")
    changes = cluster.changes()
    assert changes  # Or the earlier commit did not run.
    # That step only waits, and does so again for each new revision of a chart.
    assert {name for op, name in changes if op not in ("create", "update")} <= {f"{cluster.name}-settle"}
    cluster.up()
    assert state() == before

    cluster.change(nodePools={"web": {"count": 2}}, k3sVersion="v1.36.5+k3s1", api={"credentialsGeneration": 1})
    promises.is_complete(cluster, promises.keys_of(control_plane=1, web=2))
    with pytest.raises(AssertionError, match="Forbidden"):
        cluster.kubectl("get", "nodes", kubeconfig=before[-1])
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
