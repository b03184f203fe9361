"""An existing network, as the stand-in API describes it."""

import pytest

from kube_hetzner import KubeHetznerError, SettingsError
from kube_hetzner.hetzner.api.rest import HetznerApi
from tests.unit.graph import Graph, build


def network(api, ip_range="10.1.0.0/16", *, zone="eu-central", route=None):
    number = api.call("POST", "networks", {"name": "theirs", "ip_range": ip_range})["network"]["id"]
    subnet = {"type": "cloud", "ip_range": ip_range.replace("/16", "/24"), "network_zone": zone}
    api.act(f"networks/{number}/actions/add_subnet", subnet)
    if route:
        api.act(f"networks/{number}/actions/add_route", {"destination": route, "gateway": "10.1.0.2"})
    return number


@pytest.mark.parametrize(
    ("route", "settings", "subnet"),
    [(None, {}, "10.1.1.0/24"), ("10.1.1.0/25", {}, "10.1.2.0/24"), (None, {"cidr": "10.1.64.0/18"}, "10.1.64.0/24")],
)
def test_the_first_free_range_is_taken(api, route, settings, subnet):
    graph = build({"network": {"existing_id": network(api, route=route), **settings}})
    assert graph["NetworkSubnet", "c-subnet"].inputs["ipRange"] == subnet
    assert not graph.of("Network")


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        ({"ip_range": "10.1.0.0/24"}, "no free /24"),
        ({"ip_range": "10.42.0.0/16"}, "overlaps network.existing_id"),
        ({"zone": "us-east"}, "is in us-east"),
        ({"route": "0.0.0.0/0"}, "has a route for 0.0.0.0/0"),
    ],
)
def test_a_network_that_will_not_do(api, theirs, message):
    with pytest.raises(SettingsError, match=message):
        build({"network": {"existing_id": network(api, **theirs), "private_nodes": True}})


def test_a_network_that_is_not_there(api):
    with pytest.raises(SettingsError, match="has no network 7"):
        build({"network": {"existing_id": 7}})


def test_a_token_that_hetzner_does_not_know(api):
    with pytest.raises(SettingsError, match="hcloud_token: Hetzner does not know this token"):
        build({"hcloud_token": "x" * 64})


def test_any_other_refusal_is_our_error_too(api, monkeypatch):
    def refuse(*_):
        raise OSError("maintenance")

    monkeypatch.setattr(HetznerApi, "call", refuse)
    with pytest.raises(KubeHetznerError, match="API failed: maintenance"):
        build()


def test_a_private_server_that_did_not_get_its_network(monkeypatch):
    def detached(self, args, create=Graph.new_resource):
        number, state = create(self, args)
        return number, state | ({"networks": []} if "networks" in state else {})

    monkeypatch.setattr(Graph, "new_resource", detached)
    with pytest.raises(KubeHetznerError, match=r"did not get its network.* --replace 'urn:.*c-control-plane-0'"):
        build({"network": {"private_nodes": True}})
