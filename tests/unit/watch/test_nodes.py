"""Reading Nodes for alerts and healing."""

import pytest

from kube_hetzner.watch.nodes import OUT_OF_SERVICE, NodeState, watched_nodes
from tests.unit.cli.surveys import MACHINES, NOW, metadata, node

AUTOSCALED = {"kube-hetzner/autoscaled": "x"}


def read(name=MACHINES[0].name, *, seconds_old=3600, labels=None, ready="Unknown", **spec):
    listed = node(ready, providerID="hcloud://77", **spec) | {"metadata": metadata(name, labels=labels or {})}
    return watched_nodes(MACHINES[:1], [listed], NOW.timestamp() - 3600 + seconds_old)


@pytest.mark.parametrize(("ready", "state"), [("True", "ready"), ("False", "not ready"), ("Unknown", "silent")])
def test_only_a_kubelet_that_has_stopped_reporting_is_silent(ready, state):
    assert [each.state for each in read(ready=ready)] == [NodeState(state)]


def test_a_mark_that_a_person_has_set_is_theirs():
    [ours], [theirs] = (read(taints=[OUT_OF_SERVICE | {"value": value}]) for value in ("kube-hetzner", "nodeshutdown"))
    assert (ours.is_marked, ours.opts_out, theirs.is_marked, theirs.opts_out) == (True, False, False, True)


def test_the_autoscaler_gets_its_time_and_a_strangers_node_is_left_out():
    leaving = [{"key": "ToBeDeletedByClusterAutoscaler"}]
    cases = [{}, {"seconds_old": 60}, {"taints": leaving}]
    assert [read("new", labels=AUTOSCALED, **each)[1].is_sick for each in cases] == [True, False, False]
    assert read("new", labels=AUTOSCALED)[1].machine.server_id == 77
    assert [each.state for each in read("stranger")] == [NodeState.MISSING]
