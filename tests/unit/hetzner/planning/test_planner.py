"""What is ordered, told and refused, by what Hetzner has in stock and by its limits."""

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.hetzner.api.provider import REQUESTS_FOR_POLLING, SLOW_DAY_SECONDS
from tests.lab.faults import Fault
from tests.lab.hetzner.conditions import Conditions
from tests.unit.graph import build

NO_CX = Conditions(sold_out=["cx"])
PRIVATE = {"network": {"private_nodes": True}}


def running(pool="control-plane", count=1, server_type="cx23", **labels):
    labels |= {"kube-hetzner/pool": pool, "kube-hetzner/pool-generation": "0"}
    server = {"labels": labels, "private_ips": ["10.0.0.2"], "server_type": server_type, "location": "nbg1"}
    return [server | {"id": n + 1, "name": f"c-{pool}-{n}-abcdef0", "primary_disk_size": 40} for n in range(count)]


GATEWAY = [running()[0] | {"id": 99, "name": "c-gateway-abcdef0", "labels": {}}]


def types(graph):
    return {name.removeprefix("c-"): server.inputs["serverType"] for name, server in graph.of("Server").items()}


@pytest.mark.parametrize(
    ("sold_out", "node", "gateway"),
    [
        ([], "cx23", "cpx12"),
        (["cx", "cpx12"], "cpx22", "cpx22"),
        (["cx23@fsn1"], "cpx22", "cpx12"),
        (["cx", "cpx"], "ccx13", "ccx13"),
        (["all"], "cx23", "cpx12"),
    ],
)
def test_the_default_is_the_cheapest_fit_type_in_stock_in_every_location(api, sold_out, node, gateway):
    graph = build(PRIVATE | {"node_pools": {"a": {"location": "fsn1"}}}, conditions=Conditions(sold_out=sold_out))
    assert types(graph) == {"control-plane-0": node, "a-0": node, "gateway": gateway}


def test_a_pool_grows_by_the_type_that_it_has(api):
    graph = build({"control_plane": {"count": 3}}, servers=running(server_type="cpx22"))
    assert set(types(graph).values()) == {"cpx22"}


def test_the_gateways_type_is_a_setting():
    assert types(build({"network": {"private_nodes": True, "gateway_server_type": "cax11"}}))["gateway"] == "cax11"


def test_a_named_type_that_is_sold_out_is_told_of_with_what_is_in_stock_and_its_price(api, messages):
    assert types(build({"control_plane": {"server_type": "cx23"}}, conditions=NO_CX)) == {"control-plane-0": "cx23"}
    [warning, _cost] = messages
    assert warning.startswith("control_plane.server_type: the order will probably be refused. cx23 is sold out in nbg1")
    assert "cpx22 (2 x86 cores, 4 GB, 7.00 EUR a month)" in warning
    assert "cx33" not in warning


def test_stock_does_not_matter_to_servers_that_exist(api, messages):
    settings = {"control_plane": {"server_type": "cx23"}}
    state = build(settings).checkpoint
    messages.clear()
    build(settings, conditions=NO_CX, state=state)
    assert messages == ["This cluster costs 4.50 EUR a month, as it does today."]


def test_a_resize_needs_stock():
    with pytest.raises(SettingsError, match=r"cannot be resized now\. cx33 is sold out in nbg1"):
        build({"control_plane": {"server_type": "cx33"}}, conditions=NO_CX, servers=running())


def test_a_rebuild_keeps_a_gateway_whose_successor_is_sold_out():
    settings = {"generation": 1, "network": {"private_nodes": True, "gateway_server_type": "cx23"}}
    with pytest.raises(SettingsError, match="gateway_server_type: A rebuild deletes the gateway before"):
        build(settings, conditions=NO_CX, servers=running() + GATEWAY)
    graph = build(settings, servers=running() + GATEWAY)
    assert "c-g1-control-plane-0" in graph.waits_for(graph["Server", "c-gateway"])


@pytest.mark.parametrize(("workers", "existing", "is_told"), [(3, 0, False), (4, 0, True), (6, 5, False)])
def test_a_new_accounts_limits_are_named_when_a_cluster_first_passes_them(messages, workers, existing, is_told):
    build({"node_pools": {"a": {"count": workers}}}, servers=running("a", existing))
    assert any("A new Hetzner account may be limited to 5 and 8" in message for message in messages) == is_told


@pytest.mark.parametrize(
    ("count", "ingress", "message"),
    [(50, {}, "101 servers and load balancers"), (13, {"load_balancer": True}, "26 targets, and lb11 takes 25")],
)
def test_a_replacement_must_fit_while_old_and_new_exist_side_by_side(count, ingress, message):
    servers = running() + running("a", count, **{"kube-hetzner/ingress": "true"})
    with pytest.raises(SettingsError, match=f"{message}.* a few at a time"):
        build({"node_pools": {"a": {"count": count, "generation": 1}}, "ingress": ingress}, servers=servers)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image": "debian-11"}, "image: Hetzner has retired debian-11. Use one of: .*debian-13"),
        ({"image": "12345"}, "image: this project has no image 12345"),
        ({"node_pools": {"a": {"autoscale": {"min": 0, "max": 1}, "image": "debian-31"}}}, "a.image: .* no image"),
        ({"api": {"load_balancer": True, "load_balancer_type": "lb12"}}, "sells no lb12. Use one of: lb11"),
    ],
)
def test_what_hetzner_does_not_sell_is_refused(api, settings, message):
    with pytest.raises(SettingsError, match=message):
        build(settings)


def test_a_retired_image_blocks_nothing_while_no_server_is_ordered(api):
    assert build({"image": "debian-11"}, servers=running()).of("Server")


def test_a_price_list_that_fails_stops_nothing(api, hetzner, messages, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    hetzner.project.faults.all.append(Fault("server-error", "pricing"))
    assert types(build()) == {"control-plane-0": "cx23"}
    assert messages[0].startswith("Going on without Hetzner's prices")


@pytest.mark.parametrize("servers", [1, 6, 13, 30])
def test_polling_fits_the_allowance_on_a_slow_day(servers):
    provider = build({"node_pools": {"a": {"count": servers - 1}}})["hcloud", "c-hcloud"].inputs
    if servers > 13:
        assert provider["pollFunction"] == "exponential"
    else:
        assert servers * SLOW_DAY_SECONDS / int(provider["pollInterval"].removesuffix("s")) <= REQUESTS_FOR_POLLING


def test_the_parts_of_a_balancer_are_made_one_after_another():
    graph = build({"ingress": {"load_balancer": True}})
    parts = [part for kind in ("Network", "Target", "Service") for part in graph.of(f"LoadBalancer{kind}").values()]
    earlier = [{urn for urn in part.request.dependencies if graph.resources[urn] in parts} for part in parts]
    assert sorted(map(len, earlier)) == [0, 1, 2, 3]


def test_a_retired_type_of_load_balancer_is_refused_unless_the_cluster_has_it(api, hetzner, messages):
    settings = {"api": {"load_balancer": True}}
    state = build(settings).checkpoint
    hetzner.project.conditions.retired_balancer_types.append("lb11")
    with pytest.raises(SettingsError, match=r"api\.load_balancer_type: Hetzner sells no lb11\. Use one of: lb21, lb31"):
        build(settings)
    build(settings, state=state)
    assert any(message.startswith("api.load_balancer_type: the load balancer keeps running") for message in messages)


def test_the_addresses_of_load_balancers_count_towards_a_new_accounts_limits(messages):
    build({"control_plane": {"count": 3}, "api": {"load_balancer": True}, "ingress": {"load_balancer": True}})
    assert any("This needs 3 servers and up to 10 Primary IPs" in message for message in messages)
