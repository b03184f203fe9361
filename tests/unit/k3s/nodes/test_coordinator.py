"""Which control plane acts for the cluster."""

import functools

import pytest

from tests.unit.graph import build

SETTINGS = {"control_plane": {"count": 3}, "api": {"load_balancer": True}}
CLUSTER_STEPS = ["kubeconfig", "admins", "keys", "before-restart", "membership", "record", "settle"]


@functools.cache
def first_up():
    return build(SETTINGS)


def server(index, status="running", *, is_predecessor=False):
    name = f"c-control-plane-{index}"
    return {
        "id": 1 if is_predecessor else 2**31 + sum(map(ord, name)) % 250,  # As the mocks number them.
        "name": f"{name}-abcdef0",
        "status": status,
        "labels": {"kube-hetzner/pool": "control-plane", "kube-hetzner/pool-generation": "0"},
        "server_type": "cx23",
        "location": "nbg1",
        "private_ips": [f"10.0.0.{index}"],
    }


@pytest.mark.parametrize(
    ("servers", "first_is_a_replacement", "chosen"),
    [
        pytest.param([], False, 0, id="a new cluster"),
        pytest.param([server(1), server(2)], False, 0, id="the first was refused in the first up"),
        pytest.param([server(0), server(1), server(2)], True, 0, id="all run"),
        pytest.param([server(0, "off"), server(1), server(2)], False, 1, id="the first is off"),
        pytest.param([server(1, "off"), server(2)], True, 2, id="the first is gone and the second is off"),
        pytest.param([server(0, is_predecessor=True), server(0), server(1)], True, 1, id="a replacement is retried"),
    ],
)
def test_the_steps_for_the_cluster_run_on_the_first_control_plane_that_runs_and_stays(
    servers, first_is_a_replacement, chosen
):
    stashed = first_up().stashed | ({"c-first-server": "1"} if first_is_a_replacement else {})
    graph = build(SETTINGS, stashed=stashed, servers=servers)
    address = graph["Command", f"c-control-plane-{chosen}-join"].inputs["connection"]["host"]
    assert {graph["Command", f"c-{step}"].inputs["connection"]["host"] for step in CLUSTER_STEPS} == {address}
    assert graph["Command", "c-membership"].files["name"] == f"c-control-plane-{chosen}-abcdef0"
