"""Servers that the state lacks, that are down, or that hold local volumes."""

import asyncio
import functools

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.gate import passing
from kube_hetzner.gate.contents.survey import Contents, LocalVolume
from kube_hetzner.hetzner.servers.autoscaling import template_hash
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.pools import plan_pools
from tests.unit.graph import build, running_in

BURST = {"autoscale": {"min": 0, "max": 2}}
SETTINGS = {"node_pools": {"a": {"count": 2}, "burst": BURST}, "addons": {"local_storage": {"enabled": True}}}
TEMPLATE = template_hash(plan_pools(Settings.parse(SETTINGS))[2], 0)
NODES = {f"c-{key}-abcdef0": {"kube-hetzner/node": key} for key in ("control-plane-0", "a-0", "a-1")}
NODES |= {"scaled": {"kube-hetzner/autoscaled": TEMPLATE}, "somebody-elses": {}}
SILENT = Contents(silence="the API does not answer")


@functools.cache
def state():
    return build(SETTINGS).checkpoint


def servers(**changes):
    """`changes` are by the end of a server's name."""
    return [
        each | changes.get(each["name"].split("-", 1)[1].removesuffix("-abcdef0"), {}) for each in running_in(state())
    ]


def further(key, number, **fields):
    """A server of the pool `a` that the state does not have. Those that it has are numbered from 2**31."""
    labels = {"kube-hetzner/pool": "a", "kube-hetzner/pool-generation": "0"}
    usual = {"labels": labels, "server_type": "cx23", "location": "nbg1", "private_ips": ["10.0.0.9"]}
    return usual | {"id": number, "name": f"c-{key}-1111111"} | fields


def pool(**settings):
    return SETTINGS | {"node_pools": SETTINGS["node_pools"] | {"a": {"count": 2} | settings}}


def holding(node):
    volumes = [LocalVolume("shop/cache", frozenset([node]))]
    return Contents(is_known=True, nodes=NODES, local_volumes=volumes, uninstalled={"autoscaler": []})


@pytest.mark.parametrize(
    ("orphan", "contents"),
    [
        pytest.param(further("a-2", 2**32), Contents(is_known=True, nodes={"c-a-2-1111111": {}}), id="a scale-up"),
        pytest.param(further("a-0", 2**32), Contents(is_known=True, nodes={"c-a-0-1111111": {}}), id="a replacement"),
        pytest.param(further("a-2", 2**32), SILENT, id="the API is silent"),
    ],
)
def test_a_state_that_lacks_a_node_is_refused(orphan, contents):
    with pytest.raises(SettingsError, match=f"the state: lacks these servers of the cluster: {orphan['name']}"):
        build(SETTINGS, state=state(), servers=[*servers(), orphan], contents=contents)


@pytest.mark.parametrize(
    "orphan",
    [
        pytest.param(further("a-2", 2**32, private_ips=[]), id="a killed up ordered it"),
        pytest.param(further("a-2", 2**32), id="it is attached, and no node"),
        pytest.param(further("a-0", 1), id="a duplicate has taken its place"),
    ],
)
def test_any_other_server_outside_the_state_is_named(orphan, messages):
    build(SETTINGS, state=state(), servers=[*servers(), orphan], contents=Contents(is_known=True, nodes=NODES))
    assert any(f"left these servers behind: {orphan['name']}" in message for message in messages)


def test_a_member_that_awaits_its_deletion_is_no_orphan(messages):
    [member] = [each for each in servers() if "a-0" in each["name"]]
    replaced = [
        each | {"id": str(2**32)} if each["id"] == str(member["id"]) and each["type"].endswith(":Server") else each
        for each in state()
    ]
    build(SETTINGS, state=replaced, servers=[*servers(), further("a-0", 2**32)], contents=SILENT)
    assert not any("behind" in message for message in messages)


@pytest.mark.parametrize(
    ("settings", "node"),
    [
        (pool(count=1), "c-a-1-abcdef0"),
        (pool(server_type="cx33"), "c-a-0-abcdef0"),
        (pool(location="fsn1"), "c-a-0-abcdef0"),
        (SETTINGS | {"image": "debian-13"}, "c-control-plane-0-abcdef0"),
        (SETTINGS | {"node_pools": {"a": {"count": 2}}}, "scaled"),
        (pool(count=1) | {"addons": {}}, "c-a-1-abcdef0"),
    ],
)
def test_a_node_with_a_local_volume_cannot_leave(settings, node):
    with pytest.raises(SettingsError, match=f"{node} would leave, and holds the local volume of the claim shop/cache"):
        build(settings, state=state(), contents=holding(node))


@pytest.mark.parametrize(
    ("settings", "node"),
    [
        (pool(count=1), "c-a-0-abcdef0"),
        (pool(count=1), "scaled"),
        (pool(count=1), "somebody-elses"),
        (pool(count=1) | {"addons": {"local_storage": {"disposable_claims": "shop/*"}}}, "c-a-1-abcdef0"),
    ],
)
def test_one_that_stays_or_whose_claim_may_go_stops_nothing(settings, node):
    assert build(settings, state=state(), contents=holding(node)).of("Server")


def test_a_silent_api_permits_no_loss_of_a_local_volume_and_blocks_no_repair(monkeypatch):
    with pytest.raises(SettingsError, match="c-a-1-abcdef0 would leave, and may hold local volumes"):
        build(pool(count=1), state=state(), contents=SILENT)
    assert build(SETTINGS | {"firewall": {"api_sources": "192.0.2.1"}}, state=state(), contents=SILENT).of("Server")
    monkeypatch.setenv("KUBE_HETZNER_REPLACING", "c-a-1")
    assert build(SETTINGS, state=state(), contents=SILENT).of("Server")


def test_no_worker_is_bought_while_the_only_control_plane_is_off_but_protect_can_change():
    off = servers(**{"control-plane-0": {"status": "off"}})
    with pytest.raises(SettingsError, match="etcd has no quorum"):
        build(pool(count=3), state=state(), servers=off)
    assert build(SETTINGS | {"protect": True}, state=state(), servers=off).of("Server")


def test_a_replacement_that_only_the_flag_asks_for_is_judged_before_its_order(monkeypatch):
    clearances = []
    monkeypatch.setattr(
        "kube_hetzner.components.cluster.pass_cluster",
        lambda *given: clearances.append(passing.pass_cluster(*given)) or clearances[0],
    )
    build(SETTINGS, state=state(), contents=holding("c-a-1-abcdef0"))
    with pytest.raises(SettingsError, match="holds the local volume"):
        asyncio.run(clearances[0].review_order("c-a-1"))


@pytest.mark.parametrize(("most", "images"), [("0", "old old old"), ("2", "new new old"), ("5", "new new new")])
def test_a_new_image_reaches_only_so_many_servers_at_a_time(monkeypatch, messages, most, images):
    stored = state()
    monkeypatch.setenv("KUBE_HETZNER_AT_A_TIME", most)
    graph = build(SETTINGS | {"image": "debian-13"}, state=stored, contents=Contents(is_known=True, nodes=NODES))
    ordered = (graph["Server", f"c-{key}"].inputs["image"] for key in ("control-plane-0", "a-0", "a-1"))
    assert " ".join("new" if image == "debian-13" else "old" for image in ordered) == images
    assert any("with the old image or type" in each for each in messages) == ("old" in images)
