"""The labels that servers are ordered with, and how a load balancer's target is replaced."""

import pytest

from kube_hetzner.hetzner.traffic.targets import unproven_targets
from tests.unit.graph import build

BALANCED = {"api": {"load_balancer": True}, "ingress": {"load_balancer": True}}
TARGET_LABELS = {"kube-hetzner/api": "true", "kube-hetzner/ingress": "true"}
SERVING = {
    "id": 1,
    "name": "c-control-plane-0-abcdef0",
    "status": "running",
    "labels": {"kube-hetzner/pool": "control-plane", "kube-hetzner/pool-generation": "0", **TARGET_LABELS},
    "server_type": "cx23",
    "location": "nbg1",
    "private_ips": ["10.0.0.2"],
}


@pytest.mark.parametrize(
    ("settings", "servers", "labels"),
    [
        pytest.param(BALANCED, [], {"api", "ingress"}, id="a new cluster"),
        pytest.param(BALANCED, [SERVING], set(), id="another serves"),
        pytest.param(BALANCED | {"generation": 1}, [SERVING], {"api", "ingress"}, id="a rebuild"),
        pytest.param(BALANCED | {"addons": {"traefik": {"enabled": False}}}, [SERVING], {"ingress"}, id="no Traefik"),
        pytest.param({}, [SERVING], {"ingress"}, id="no load balancer"),
    ],
)
def test_a_server_is_ordered_as_a_target_only_where_waiting_would_not_help(settings, servers, labels):
    [server] = build(settings, servers=servers).of("Server").values()
    assert {label.partition("/")[2] for label in server.inputs["labels"].keys() & TARGET_LABELS} == labels


@pytest.mark.parametrize(("generation", "goes_first"), [(0, False), (1, True)])
def test_the_old_target_of_the_api_goes_first_only_in_a_rebuild(generation, goes_first):
    graph = build(BALANCED | {"generation": generation}, servers=[SERVING])
    assert graph["LoadBalancerTarget", "c-api"].request.deleteBeforeReplace == goes_first


def test_a_server_is_unproven_until_it_is_a_target_that_passes_every_check(api, hetzner):
    def server(name, **labels):
        body = {"name": name, "server_type": "cx23", "image": "debian-13", "labels": labels}
        return api.call("POST", "servers", body)["server"]["id"]

    servers = healthy, half, _unchecked, _unselected = [*(server(name, web="1") for name in "abc"), server("d")]
    body = {"name": "ours", "load_balancer_type": "lb11", "location": "fsn1", "labels": {"owner": "us"}}
    balancer = api.call("POST", "load_balancers", body)["load_balancer"]["id"]
    actions = f"load_balancers/{balancer}/actions"
    api.act(f"{actions}/add_target", {"type": "label_selector", "label_selector": {"selector": "web=1"}})
    assert unproven_targets(api, "owner=us", "web=1", servers) == []
    for port in (80, 443):
        api.act(f"{actions}/add_service", {"protocol": "tcp", "listen_port": port, "destination_port": port})
    hetzner.cloud.target_health = {
        (balancer, healthy): {80: "healthy", 443: "healthy"},
        (balancer, half): {80: "healthy", 443: "unhealthy"},
    }
    assert unproven_targets(api, "owner=us", "web=1", servers) == servers[1:]
