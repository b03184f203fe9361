"""An edit is undone after its `up` was killed between doing something and recording it."""

import pytest

from .. import promises


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("undone")
    cluster.change()
    return cluster


def test_a_new_pool_whose_server_was_ordered(cluster):
    cluster.project.set_conditions(action_seconds={"create_server": 6})
    cluster.edit(nodePools={"web": {}})
    assert cluster.kill_up(at=r"Server undone-web-0 creating", delay=3)
    orphan = cluster.project.server("web-0")
    assert orphan["placement_group"]
    assert f"left these servers behind: {orphan['name']}" in cluster.change(nodePools=None)
    assert not [group for group in cluster.project.all("placement_groups") if "web" in group["name"]]
    cluster.project.delete("web-0")


def test_an_upgrade_of_a_release_that_helm_had_begun(cluster):
    """Helm waits for a new pod of the CCM, which a taint keeps from starting."""

    def environment():
        pod = cluster.get("deployment", "hcloud-cloud-controller-manager", "--namespace=kube-system")["spec"][
            "template"
        ]["spec"]
        return pod["containers"][0]["env"]

    before = environment()
    cluster.kubectl("taint", "nodes", "--all", "held:NoSchedule")
    cluster.edit(
        addons={"ccm": {"values": {"replicaCount": 2, "env": {"HCLOUD_LOAD_BALANCERS_LOCATION": {"value": "hel1"}}}}}
    )
    assert cluster.kill_up(at=r"Release undone-ccm updating", delay=5)
    assert environment() != before
    cluster.kubectl("taint", "nodes", "--all", "held-")
    assert cluster.releases()["hcloud-cloud-controller-manager"] == "pending-upgrade"
    cluster.change(addons={"ccm": {"values": None}})
    assert environment() == before
    promises.is_complete(cluster, ["control-plane-0"])
    cluster.pulumi("refresh", "--yes")
    assert cluster.changes() == set()
