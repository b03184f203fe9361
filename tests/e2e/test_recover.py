"""A bad night on a renamed stack: a replacement fails, two of three control planes are deleted, and all come back."""

import pytest

from tests.lab import client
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


def test_status_of_a_healthy_cluster_that_is_protected_and_has_no_bucket(cluster):
    found = becomes_healthy(cluster, but_for=["add-bucket"])
    assert (found["ingress"]["answers"], found["dns"]["answers"], found["pods_can_start"]) == (True, True, True)
    assert [node["kubernetes"] for node in found["nodes"]] == ["Ready"] * 4
    assert found["etcd"]["may_fail"] == 1
    assert [target["healthy"] for target in found["load_balancers"][0]["targets"]] == [True] * 3
    assert [each["name"] for each in found["addons"] if each["ready"]] == promises.RELEASES
    assert "\x1b" not in kube_hetzner(cluster, "status", status=1)


@pytest.mark.data_loss
def test_recover_refuses_while_there_is_a_quorum(cluster):
    assert "etcd has its quorum" in kube_hetzner(cluster, "recover --yes", status=1)


def test_replace_lists_a_pending_edit_and_changes_nothing(cluster):
    cluster.edit(name="night")
    cluster.pulumi("stack", "rename", "renamed")
    cluster.name, cluster.file = "renamed", cluster.file.with_name("Pulumi.renamed.yaml")

    settings, before = cluster.file.read_text(), (cluster.servers(), cluster.json("stack", "export"))
    cluster.edit(nodePools={"web": {"count": 2}})
    refusal = kube_hetzner(cluster, "replace control-plane-1 --yes", status=1)
    cluster.file.write_text(settings)
    assert "  - node_pools.web.count changes" in refusal
    assert "pulumi up --replace 'urn:pulumi:renamed::" in refusal
    assert (cluster.servers(), cluster.json("stack", "export")) == before


@pytest.mark.data_loss
def test_recover_and_one_up_bring_back_three_with_every_acknowledged_write(cluster, tmp_path):
    before, lost = cluster.servers(), [cluster.name_of(key) for key in ("control-plane-0", "control-plane-1")]
    client.fault("download-corrupt", "night-control-plane-1")
    assert "the checksum of k3s is wrong" in kube_hetzner(cluster, "replace control-plane-1 --yes", status=None)
    client.heal("night")
    [unlisted] = cluster.servers() - before

    witness = Witness(cluster, tmp_path)
    with witness.watching():
        eventually(lambda: len(witness.acknowledged) >= 5)
        for name in lost:
            cluster.project.delete(name)
        repair = problem_with(cluster, "It has lost control-plane-0 and control-plane-1 for good")
    assert "Add --yes to go ahead" in shell(cluster, repair, status=1)

    *_, kept, _, up = shell(cluster, f"{repair} --yes").splitlines()
    assert cluster.on("control-plane-2", f"ls {kept.split()[-1].rstrip('.')}/member/wal")
    fenced = cluster.project.server(unlisted)
    assert (fenced["status"], fenced["private_net"]) == ("off", [])
    shell(cluster, up)

    assert unlisted not in cluster.servers()
    promises.is_the_same_cluster_of(3, cluster)
    promises.members_agree(cluster)
    assert witness.acknowledged <= {each["metadata"]["name"] for each in cluster.get("configmaps")}
    assert becomes_healthy(cluster, but_for=["add-bucket"])["etcd"]["may_fail"] == 1
    assert cluster.changes() == set()
    promises.keeps_its_secrets(cluster)
