"""The order of a rotation of the SSH key, and which key each step has. The lab kills one at each stage."""

import functools

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.common.keys import ssh_public_key
from tests.unit.graph import build, name_in, running_in

SETTINGS = {"network": {"private_nodes": True}, "node_pools": {"web": {}, "burst": {"autoscale": {"min": 0, "max": 1}}}}


@functools.cache
def unrotated():
    return build(SETTINGS)


def rotate(generation, state, **options):
    return build(SETTINGS | {"ssh": {"key_generation": generation}}, state=state, **options)


def key_of(graph, step):
    return graph["Command", f"c-{step}"].inputs["connection"]["privateKey"]


def ring(graph):
    return graph["Stash", "c-ssh-keys"].inputs["input"]


def killed_before(graph, *stashes):
    return [each for each in graph.checkpoint if not name_in(each).endswith(stashes)]


def test_the_new_key_is_stored_then_admitted_then_used_and_only_then_alone():
    first, graph = key_of(unrotated(), "control-plane-0-roll"), rotate(1, unrotated().checkpoint)
    assert graph["Stash", "c-ssh-keys"].is_secret("input")
    assert key_of(graph, "control-plane-0-admit-key") == key_of(graph, "gateway-admit-key") == first
    assert key_of(graph, "control-plane-0-roll") == key_of(graph, "gateway-retire-keys") == ring(graph)["key"] != first
    assert graph["Command", "c-retire-keys"].files["retired"] == f"{ssh_public_key(first)}\n"
    admitted = graph.waits_for(graph["Stash", "c-ssh-key-admitted"])
    assert {"c-ssh-keys", "c-gateway-admit-key", "c-control-plane-0-admit-key", "c-web-0-prepare"} <= admitted
    for step in ("c-retire-keys", "c-gateway-retire-keys"):
        assert {"c-ssh-key-admitted", "c-autoscaler", "c-burst-follow"} <= graph.waits_for(graph["Command", step])
    assert "c-ssh-key-alone" in graph.waits_for(graph["Stash", "c-settings"])


@pytest.mark.parametrize("missing", [("ssh-key-admitted", "ssh-key-alone"), ("ssh-key-alone",), ()])
def test_a_further_rotation_starts_with_a_key_that_works_and_retires_all_that_are_left(missing):
    first, once = key_of(unrotated(), "control-plane-0-roll"), rotate(1, unrotated().checkpoint)
    twice = rotate(2, killed_before(once, *missing))
    assert key_of(twice, "control-plane-0-admit-key") == (first if len(missing) == 2 else ring(once)["key"])
    assert ring(twice)["earlier"] == [ring(once)["key"], *([first] if missing else [])]


def test_a_second_up_changes_no_step_and_a_cluster_that_never_rotates_has_none():
    once = rotate(1, unrotated().checkpoint)
    again = rotate(1, once.checkpoint)
    assert ring(again) == ring(once)
    for name, step in again.of("Command").items():
        assert step.request.ignoreChanges or step.inputs == once["Command", name].inputs, name
    assert [name for name in unrotated().of("Command") if "admit" in name or "retire" in name] == []


def test_a_server_that_is_off_is_refused():
    state = unrotated().checkpoint
    servers = [each | ({"status": "off"} if "web-0" in each["name"] else {}) for each in running_in(state)]
    with pytest.raises(SettingsError, match="web-0 would keep the earlier SSH key"):
        rotate(1, state, servers=servers)
