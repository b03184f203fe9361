"""`reboot` on private nodes with real pods, behind an ingress load balancer."""

import pytest

from tests.lab import web_app

from .. import load
from ..command import becomes_healthy, kube_hetzner, names_and_repairs


@pytest.fixture(scope="module")
def cluster(new_cluster):
    pools = {"web": {"count": 2}}
    cluster = new_cluster("boots", real_pods=True, nodePools=pools, ingress={"loadBalancer": True})
    cluster.change(network={"privateNodes": True})
    load.deploy_shop(cluster)
    return cluster


def mark(cluster, *keys):
    for key in keys:
        cluster.on(key, "touch /run/reboot-required")


def unrebooted(cluster):
    return [node["node"] for node in becomes_healthy(cluster)["nodes"] if node["needs_reboot"]]


def cordoned(cluster):
    return [key for key, node in cluster.nodes().items() if node["spec"].get("unschedulable")]


def test_the_ingress_nodes_reboot_in_turn_and_no_request_is_lost(cluster):
    mark(cluster, "control-plane-0", "web-0", "web-1")
    with load.none_fails(load.page_of(cluster)):
        kube_hetzner(cluster, "reboot web-0 web-1")
    assert (unrebooted(cluster), cordoned(cluster)) == (["control-plane-0"], [])


def test_a_budget_stops_a_reboot_and_leaves_nothing_cordoned(cluster):
    mark(cluster, "web-0")
    cluster.apply(web_app.deployment("pinned", nodeName=cluster.name_of("web-0")))  # Its route would hide the shop's.
    cluster.ready_pods("pinned")
    cluster.kubectl("create", "poddisruptionbudget", "pinned", "--selector=app=pinned", "--min-available=1")
    assert "add --force" in kube_hetzner(cluster, "reboot web-0 --drain-timeout 1", status=1)
    assert (unrebooted(cluster), cordoned(cluster)) == (["control-plane-0", "web-0"], [])
    cluster.kubectl("delete", "deployment/pinned", "poddisruptionbudget/pinned")
    cluster.ready_pods("shop")


def test_all_reboot_and_a_node_that_its_operator_cordoned_stays_so(cluster):
    mark(cluster, "web-1", "gateway")
    cluster.kubectl("cordon", cluster.name_of("control-plane-0"))
    with load.none_fails(load.page_of(cluster)):
        assert "the API is down while control-plane-0 reboots" in kube_hetzner(cluster, "reboot --all")
    assert (unrebooted(cluster), cordoned(cluster)) == ([], ["control-plane-0"])


def test_a_gateway_that_is_off_hides_every_node(cluster):
    cluster.project.power("gateway", "poweroff")
    names_and_repairs(cluster, "gateway is powered off")
