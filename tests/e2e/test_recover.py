"""A bad night: two of three control planes are deleted, and `recover` and one `up` bring three back."""

import pytest

from tests.lab.waiting import eventually

from . import promises
from .command import becomes_healthy, kube_hetzner, problem_with, shell
from .witness import Witness


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("night", controlPlane={"count": 3}, api={"loadBalancer": True}, nodePools={"web": {}})
    cluster.change(protect=True)
    cluster.born = promises.identity(cluster)
    return cluster


def test_status_of_a_healthy_cluster(cluster):
    found = becomes_healthy(cluster)
    assert [node["kubernetes"] for node in found["nodes"]] == ["Ready"] * 4
    assert found["etcd"]["may_fail"] == 1
    assert [target["healthy"] for target in found["load_balancers"][0]["targets"]] == [True] * 3
    assert [each["name"] for each in found["addons"] if each["ready"]] == promises.RELEASES
    assert "\x1b" not in kube_hetzner(cluster, "status")


def test_recover_refuses_while_there_is_a_quorum(cluster):
    assert "etcd has its quorum" in kube_hetzner(cluster, "recover --yes", status=1)


def test_recover_and_one_up_bring_back_three_with_every_acknowledged_write(cluster, tmp_path):
    witness = Witness(cluster, tmp_path)
    with witness.watching():
        eventually(lambda: len(witness.acknowledged) >= 5)
        for key in ("control-plane-0", "control-plane-1"):
            cluster.project.delete(key)
        repair = problem_with(cluster, "It has lost control-plane-0 and control-plane-1 for good")
    assert "Add --yes to go ahead" in shell(cluster, repair, status=1)

    *_, kept, _, up = shell(cluster, f"{repair} --yes").splitlines()
    assert cluster.on("control-plane-2", f"ls {kept.split()[-1].rstrip('.')}/member/wal")
    shell(cluster, up)

    promises.is_the_same_cluster_of(3, cluster)
    promises.members_agree(cluster)
    assert witness.acknowledged <= {each["metadata"]["name"] for each in cluster.get("configmaps")}
    assert becomes_healthy(cluster)["etcd"]["may_fail"] == 1
    assert cluster.changes() == set()
    promises.keeps_its_secrets(cluster)
