import pytest

from kube_hetzner.k3s.config.last_rollout import restart_risks
from kube_hetzner.preview.cost import billed, describe_cost
from kube_hetzner.preview.risks import ExistingServer, WantedServer, address_risks, server_risks, volume_risks
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.pools import plan_pools
from tests.lab.hetzner.catalogue import pricing


def cost(data, today=None):
    """The stand-in's prices are 4 for a cx23, 8 for a cx33, 5 for an lb11, 3 for a Floating IP, 0.50 for IPv4."""

    def items(given):
        settings = Settings.parse(given)
        return billed(settings, plan_pools(settings), lambda pool: pool.server_type or "cx23", "cx23")

    return describe_cost(items(data), [] if today is None else items(today), pricing())


@pytest.mark.parametrize(
    ("data", "total"),
    [
        ({}, "4.50"),
        ({"node_pools": {"a": {"count": 3, "server_type": "cx33", "locations": ["fsn1", "hel1"]}}}, "30.00"),
        ({"api": {"load_balancer": True}, "ingress": {"load_balancer": True}}, "14.50"),
        ({"api": {"floating_ip": True}, "ingress": {"floating_ip": "198.18.0.1"}}, "7.50"),
        ({"control_plane": {"count": 3}, "network": {"private_nodes": True}}, "16.50"),
        ({"node_pools": {"a": {"autoscale": {"min": 1, "max": 3}, "locations": ["fsn1", "hel1"]}}}, "9.00 to 18.00"),
    ],
)
def test_the_monthly_price(data, total):
    assert f"costs {total} EUR a month" in cost(data)


def test_what_has_no_price_is_named():
    assert "No price is listed for cx11 in nbg1" in cost({"control_plane": {"server_type": "cx11"}})


def test_the_cost_is_one_line_with_the_parts_that_change():
    today = {"api": {"load_balancer": True}, "node_pools": {"a": {"count": 2}}}
    assert cost(today, today) == "This cluster costs 18.50 EUR a month, as it does today."
    assert cost(today | {"node_pools": {"a": {"count": 2, "server_type": "cx33"}}}, today) == (
        "This cluster costs 26.50 EUR a month, +8.00 on today: 1 x cx23 in place of 3, 2 x cx33 in place of 0. "
        "VAT, volumes and extra traffic come on top."
    )
    assert ", -14.00 on today" in cost({}, today)


def test_p10_volumes_are_named_while_their_driver_is_off():
    volumes = [{"name": "pvc-data", "location": {"name": "nbg1"}}]
    assert list(volume_risks(volumes, set(), has_driver=True)) == list(volume_risks([], set(), has_driver=False)) == []
    [risk] = volume_risks(volumes, set(), has_driver=False)
    assert "addons.csi is off, and the cluster has these volumes: pvc-data" in risk


RUNNING = [ExistingServer("a-0", "a", "cx23", "nbg1"), ExistingServer("a-1", "a", "cx23", "nbg1")]
SAME, NEW = WantedServer("cx23", is_new=False), WantedServer("cx23", is_new=True)


@pytest.mark.parametrize(
    ("existing", "wanted", "said"),
    [
        (RUNNING, {"a-0": SAME, "a-1": SAME, "a-2": NEW}, []),
        (RUNNING, {"a-0": SAME}, ["drains and deletes a-1."]),
        (RUNNING, {"a-0": NEW, "a-1": NEW}, ["to 4 in all"]),
        (RUNNING, {"a-0": WantedServer("cx33", is_new=False), "a-1": SAME}, ["powers a-0 off"]),
        ([server._replace(key=None) for server in RUNNING], {"a-0": NEW}, ["rebuilds the cluster from nothing"]),
    ],
)
def test_what_is_said_of_servers(existing, wanted, said):
    assert all(words in risk for words, risk in zip(said, server_risks(existing, wanted), strict=True))


def test_only_an_address_that_existed_can_move():
    old, new = {"same": "a", "new": None, "moved": "b", "gone": "c"}, {"same": "a", "new": "d", "moved": "?"}
    assert [risk.partition(".")[0] for risk in address_risks(old, new)] == [
        "The address moved (b) moves",
        "The address gone (c) goes away",
    ]


@pytest.mark.parametrize("control_planes", [1, 3])
def test_only_a_lone_control_plane_takes_the_api_down(control_planes):
    was = {"restart": "1", "files": "1", "setup": "1", "autoscaled": None}
    [risk] = restart_risks(
        {"control-plane": was, "a": was}, {"control-plane": was | {"restart": "2"}, "a": was, "b": was}, control_planes
    )
    assert "nodes of control-plane, in turn" in risk
    assert ("the API is down" in risk) == (control_planes == 1)


def test_a_volume_whose_location_keeps_no_node_is_told_from_one_whose_pool_only_leaves():
    volumes = [{"name": f"in-{name}", "location": {"name": name}} for name in ("fsn1", "hel1", "nbg1")]
    stranded, shared = volume_risks(volumes, {"fsn1", "hel1"}, has_driver=True, served={"hel1", "nbg1"})
    assert "no node for workloads in fsn1, where these volumes stay: in-fsn1" in stranded
    assert shared.startswith("A pool leaves hel1")
