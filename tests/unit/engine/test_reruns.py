"""A step runs again by an update, and only when what it is for changes."""

import functools

from kube_hetzner.remote import archives
from tests.unit.graph import build
from tests.unit.releases.states import is_replaced

SETTINGS = {"node_pools": {"a": {}}}


@functools.cache
def first():
    return build(SETTINGS)


def pairs(graph):
    return {new.request.name.removeprefix("c-"): (first().resources[urn], new) for urn, new in graph.resources.items()}


def updated(graph):
    return {
        name for name, (old, new) in pairs(graph).items() if old.inputs != new.inputs and not new.request.ignoreChanges
    }


def replaced(graph):
    triggers = {
        name: [each.request.replacement_trigger.string_value for each in pair] for name, pair in pairs(graph).items()
    }
    return {name for name, pair in triggers.items() if is_replaced(*pair)}


def test_a_label_replaces_nothing():
    graph = build({"node_pools": {"a": {"labels": {"tier": "front"}}}}, state=first().checkpoint)
    assert replaced(graph) == set()
    steps = {"rollout", "membership", "record", "probe-again", "coredns", "settle"}
    assert updated(graph) == {"wanted-nodes", "settings", *steps}


def test_a_newer_script_runs_nothing_again_and_every_step_still_waits_for_what_it_did(monkeypatch):
    scripts = archives._scripts
    monkeypatch.setattr(archives, "_scripts", lambda name: scripts(name) | {"newer.sh": b""})
    graph = build(SETTINGS, state=first().checkpoint)
    assert updated(graph) == replaced(graph) == set()
    for name, step in graph.of("Command").items():
        assert graph.waits_for(step) >= first().waits_for(first()["Command", name]), name


def test_a_step_that_is_tainted_gets_fresh_inputs():
    state = [
        each | {"taint": True, "inputs": each["inputs"] | {"stdin": "stale"}}
        if each["urn"].endswith("::c-keys")
        else each
        for each in first().checkpoint
    ]
    assert "authorized-keys" in build(SETTINGS, state=state)["Command", "c-keys"].files
