"""Hetzner's own protection, and the user's labels, on a cluster that had neither."""

import pytest

from tests.lab.hetzner.records import KINDS

from . import load

LABELS = {"team": "shop", "example.com/cost-centre": "42"}


@pytest.fixture(scope="module")
def cluster(new_cluster):
    pools = {"web": {}, "burst": {"autoscale": {"min": 0, "max": 1}}}
    cluster = new_cluster("locked", api={"loadBalancer": True}, ingress={"floatingIp": True}, nodePools=pools)
    cluster.change(protect=True)
    cluster.replace("control-plane-0")  # Its successor gets the load balancer's label late.
    return cluster


def things(cluster):
    return [(kind, thing) for kind in KINDS for thing in cluster.project.all(kind)]


def protected(cluster):
    found = [(kind, thing) for kind, thing in things(cluster) if any(thing.get("protection", {}).values())]
    return sorted(thing["name"] if kind == "servers" else kind for kind, thing in found)


@pytest.mark.data_loss
def test_both_are_turned_on_and_no_request_is_lost(cluster):
    assert protected(cluster) == []
    # A target that lost its label would be gone for seconds. More requests would starve the lone control plane.
    with load.none_fails(load.api_of(cluster), per_second=4):
        cluster.change(protectAtHetzner=True, hcloudLabels=LABELS)
    cluster.scale_up("burst")
    assert [thing["name"] for _, thing in things(cluster) if not LABELS.items() <= thing["labels"].items()] == []
    assert protected(cluster) == ["floating_ips", "load_balancers", cluster.name_of("control-plane-0"), "networks"]
    with pytest.raises(AssertionError, match="it is protected"):
        cluster.project.delete("control-plane-0")
    cluster.up("--skip-preview", "--expect-no-changes")
    cluster.pulumi("refresh", "--yes")
    assert cluster.changes() == set()


@pytest.mark.data_loss
def test_a_protected_control_plane_is_replaced(cluster):
    old = cluster.name_of("control-plane-0")
    cluster.replace("control-plane-0")
    assert old not in cluster.servers()
    assert cluster.name_of("control-plane-0") in protected(cluster)


def test_taking_the_settings_out_lifts_it(cluster):
    cluster.destroy(fails=True)
    cluster.change(
        protect=None, protectAtHetzner=None, hcloudLabels=None, nodePools={"burst": {"autoscale": None, "count": 0}}
    )
    assert protected(cluster) == []
    assert [thing["name"] for _, thing in things(cluster) if "team" in thing["labels"]] == []
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}


def test_a_protected_cluster_that_is_dead_can_be_destroyed(new_cluster):
    dead = new_cluster("dead", protect=True, protectAtHetzner=True)
    dead.change()
    dead.project.power("control-plane-0", "poweroff")
    assert "The Kubernetes API at" in dead.change(protect=None, protectAtHetzner=None, fails=True)
    dead.destroy("--skip-preview")
    assert dead.project.inventory() == {}
