"""A load balancer of the user's, in the stand-in API."""

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.hetzner.api.sweep import release_service
from kube_hetzner.hetzner.traffic.adoption import clear
from tests.unit.graph import build, stash

OWNER, CCM = "kube-hetzner/owner", "hcloud-ccm/service-uid"


def order(api, **fields):
    """Returns the ids of a load balancer with two services, and of its network."""
    name = f"old-{len(api.all('networks'))}"
    network = api.call("POST", "networks", {"name": name, "ip_range": "10.9.0.0/16"})["network"]["id"]
    zone = "us-east" if fields.get("location") == "ash" else "eu-central"
    api.act(
        f"networks/{network}/actions/add_subnet", {"type": "cloud", "ip_range": "10.9.0.0/24", "network_zone": zone}
    )
    body = {"name": name, "load_balancer_type": "lb11", "location": "fsn1", "network": network, **fields}
    number = api.call("POST", "load_balancers", body)["load_balancer"]["id"]
    for port in (80, 5432):
        act(api, number, "add_service", protocol="tcp", listen_port=port, destination_port=30000)
    return number, network


def act(api, number, action, **body):
    api.act(f"load_balancers/{number}/actions/{action}", body)


def read(api, number):
    return api.call("GET", f"load_balancers/{number}")["load_balancer"]


def ports(api, number):
    return [each["listen_port"] for each in read(api, number)["services"]]


def adopting(number, state=(), **settings):
    ingress = {"load_balancer": True, "load_balancer_id": number}
    return build({"ingress": ingress, **settings}, state=[*state] or [stash("c-owner", "ours")])


def test_it_gives_its_address_and_is_no_resource_of_ours(api, messages):
    number, _ = order(api)
    graph = adopting(number)
    assert not graph.of("LoadBalancer")
    assert graph["LoadBalancerNetwork", "c-ingress"].inputs["loadBalancerId"] == number
    provider = graph["Release", "c-traefik"].inputs["values"]["providers"]["kubernetesIngress"]
    assert provider["ingressEndpoint"]["ip"] == read(api, number)["public_net"]["ipv4"]["ip"]
    assert [each.request.retainOnDelete for each in graph.of("LoadBalancerService").values()] == [True, True]
    releases = [each for each in graph.of("Command").values() if each.inputs.get("delete") == "release_service"]
    assert ["c-ingress" in graph.waits_for(each) for each in releases] == [True, True]
    assert [each for each in messages if "takes over the load balancer old-0" in each and "80, 5432" in each]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"labels": {OWNER: "ours"}}, "naming it would delete it"),
        ({"labels": {OWNER: "theirs"}}, "belongs to another stack"),
        ({"labels": {CCM: "1"}}, "belongs to a Service"),
        ({"location": "ash"}, "is in us-east, and the cluster in eu-central"),
        ({"load_balancer_type": "lb21"}, "load_balancer_type: old-0 is an lb21"),
    ],
)
def test_one_that_will_not_do_is_refused(api, fields, message):
    with pytest.raises(SettingsError, match=message):
        adopting(order(api, **fields)[0])


def test_a_wrong_id_and_a_private_load_balancer_are_refused(api):
    with pytest.raises(SettingsError, match="has no load balancer 5"):
        adopting(5)
    with pytest.raises(SettingsError, match=r"needs ingress\.load_balancer"):
        build({"ingress": {"load_balancer_id": 5}})
    act(api, number := order(api)[0], "disable_public_interface")
    with pytest.raises(SettingsError, match="has no public interface"):
        adopting(number)


def test_our_own_is_refused_even_without_its_label(api):
    number, _ = order(api)
    state = build({"ingress": {"load_balancer": True}}).checkpoint
    [stored] = [each for each in state if each["type"].endswith(":LoadBalancer")]
    stored["id"] = str(number)
    with pytest.raises(SettingsError, match="naming it would delete it"):
        adopting(number, state)


@pytest.mark.parametrize("kind", ["server", "label_selector"])
def test_one_that_still_serves_is_refused(api, hetzner, kind):
    number, _ = order(api)
    body = {"name": "old", "server_type": "cx23", "image": "debian-13", "labels": {"a": "b"}}
    server = api.call("POST", "servers", body)["server"]["id"]
    act(api, number, "add_target", type=kind, **{kind: {"id": server} if kind == "server" else {"selector": "a=b"}})
    assert adopting(number).of("Server")
    hetzner.cloud.target_health[number, server] = {80: "healthy", 5432: "unhealthy"}
    hetzner.project.cross_reference()
    with pytest.raises(SettingsError, match="still sends traffic to healthy targets"):
        adopting(number)


def test_a_protected_cluster_neither_gives_up_its_own_nor_leaves_the_users(api):
    first, second = order(api)[0], order(api)[0]
    own = build({"ingress": {"load_balancer": True}, "protect": True}).checkpoint
    with pytest.raises(SettingsError, match="load_balancer_id: this would delete the protected LoadBalancer"):
        adopting(first, own, protect=True)
    state = adopting(first, protect=True).checkpoint
    assert adopting(first, state, protect=True).of("Server")
    for number in (None, second):
        with pytest.raises(SettingsError, match=f"take a protected cluster off its load balancer {first}"):
            adopting(number, state)


def test_the_takeover_clears_all_but_our_own_targets_and_ports(api):
    number, _ = order(api)
    for selector in ("role=agent", f"{OWNER}=ours-not", f"{OWNER}=ours,a=b"):
        act(api, number, "add_target", type="label_selector", label_selector={"selector": selector})
    clear(api, number, f"{OWNER}=ours", [80, 443])
    assert [each["label_selector"]["selector"] for each in read(api, number)["targets"]] == [f"{OWNER}=ours,a=b"]
    assert (ports(api, number), read(api, number)["private_net"]) == ([80], [])


def test_a_service_is_deleted_only_while_the_load_balancer_serves_our_cluster(api):
    (ours, network), (taken, its_network) = order(api), order(api, labels={CCM: "1"})
    release_service(api, ours, 80, str(its_network))
    release_service(api, taken, 80, str(its_network))
    assert ports(api, ours) == ports(api, taken) == [80, 5432]
    for number in (ours, ours, 5):
        release_service(api, number, 80, str(network))
    assert ports(api, ours) == [5432]
