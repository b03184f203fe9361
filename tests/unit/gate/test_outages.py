"""What is said of servers that are off or gone, and which `up` they stop."""

import pytest

from kube_hetzner.gate.guards.outages import Outage, Outages
from kube_hetzner.hetzner.servers.power import GONE, OFF

NODES = ["control-plane-0", "control-plane-1", "control-plane-2", "web-0"]
IS_OFF, IS_GONE, IS_REPLACED = Outage(OFF, "URN"), Outage(GONE, "URN"), Outage(OFF, None)


def down(*states):
    return {key: state for key, state in zip(NODES, states, strict=False) if state}


@pytest.mark.parametrize(
    ("outages", "said"),
    [
        (down(None, None, None, IS_OFF), ["web-0 is powered off. Its pods", "--replace 'URN'"]),
        (down(None, IS_GONE), ["control-plane-1 has been deleted", "can lose no more of its 3", "up --refresh"]),
        (down(IS_OFF, IS_GONE), ["lost its quorum", "power the control planes on"]),
        (down(IS_GONE, IS_GONE), ["lost its quorum", "Run `kube-hetzner recover`"]),
        (down(IS_GONE, IS_GONE, IS_GONE), ["Its data is lost"]),
    ],
)
def test_each_is_named_with_its_meaning_and_repair(outages, said):
    text = " ".join(Outages(outages, NODES, []).warnings())
    assert [words for words in [*outages, *said] if words not in text] == []


@pytest.mark.parametrize(
    ("outages", "ordered", "changed", "refusal"),
    [
        (down(IS_OFF, IS_OFF), [], [], None),
        (down(IS_OFF, IS_OFF), [], ["firewall.ssh_sources"], None),
        (down(IS_OFF, IS_OFF), [], ["addons.traefik.version"], "no quorum"),
        (down(IS_REPLACED, IS_REPLACED), NODES[:2], [], "no quorum"),
        (down(IS_OFF), ["web-1"], [], "without control-plane-0"),
        (down(IS_REPLACED), ["control-plane-0"], [], None),
        (down(None, IS_OFF), ["web-1"], [], None),
        (down(None, IS_OFF), ["control-plane-2"], [], "without control-plane-1"),
        (down(None, None, None, IS_GONE), ["web-1"], [], None),
        ({"gateway": IS_OFF}, ["web-1"], [], "without gateway"),
    ],
)
def test_only_an_up_that_cannot_succeed_is_stopped(outages, ordered, changed, refusal):
    obstacle = Outages(outages, NODES, ordered).obstacle(changed)
    assert refusal in obstacle if refusal else obstacle is None


def test_behind_a_load_balancer_only_a_new_control_plane_needs_the_first():
    assert Outages(down(IS_OFF), NODES, ["web-1"], has_api_load_balancer=True).obstacle([]) is None
    assert "control-plane-0" in Outages(down(IS_OFF), NODES, NODES[2:3], has_api_load_balancer=True).obstacle([])
