"""The second pods of CoreDNS and of Hetzner's controllers, and their budgets."""

import pytest

from kube_hetzner.remote.controller.facts import KubeNode
from kube_hetzner.remote.controller.spares import SCALED_BY_US, edits_for

LABELS = {"k8s-app": "kube-dns"}
NODES = [KubeNode("a"), KubeNode("b"), KubeNode("dead", is_ready=False, is_down=True)]


def coredns(replicas=2, scaled_by_us=2):
    annotations = {SCALED_BY_US: str(scaled_by_us)} if scaled_by_us else {}
    spec = {"replicas": replicas, "selector": {"matchLabels": LABELS}, "template": {"metadata": {"labels": LABELS}}}
    return {"kind": "Deployment", "metadata": {"name": "coredns", "uid": "1", "annotations": annotations}, "spec": spec}


def budget(name="kube-hetzner-coredns", **selector):
    spec = {"selector": selector or {"matchLabels": LABELS}}
    return {"kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}


def pod(name, node):
    metadata = {"name": name, "labels": LABELS, "creationTimestamp": name}
    return {"kind": "Pod", "metadata": metadata, "spec": {"nodeName": node} if node else {}}


def edits(*things, wanted=("coredns",), replicas=2):
    return [f"{each.verb} {each.target}" for each in edits_for(things, NODES, wanted, replicas)]


def test_the_budget_lets_one_pod_go_and_any_that_is_not_ready():
    [edit] = edits_for([coredns()], NODES, ["coredns"])
    assert edit.content["spec"] == {
        "selector": {"matchLabels": LABELS},
        "maxUnavailable": 1,
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }


@pytest.mark.parametrize(
    ("has", "scaled_by_us", "wanted", "becomes"),
    [
        (1, None, 2, 2),
        (2, 2, 1, 1),
        (1, 1, 2, 2),
        (2, 2, 2, None),
        (5, 2, 1, None),
        (0, None, 2, None),
        (1, 2, 2, None),
    ],
)
def test_coredns_is_scaled_unless_somebody_else_has_scaled_it(has, scaled_by_us, wanted, becomes):
    found = [each.content for each in edits_for([coredns(has, scaled_by_us), budget()], NODES, ["coredns"], wanted)]
    assert [each["spec"]["replicas"] for each in found] == ([becomes] if becomes else [])


@pytest.mark.parametrize(
    ("selector", "covers"),
    [
        ({"matchLabels": LABELS}, True),
        ({"matchLabels": {}}, True),
        ({"matchExpressions": [{"key": "k8s-app", "operator": "In", "values": ["kube-dns"]}]}, True),
        ({"matchExpressions": [{"key": "app", "operator": "DoesNotExist"}]}, True),
        ({"matchExpressions": [{"key": "k8s-app", "operator": "NotIn", "values": ["kube-dns"]}]}, False),
        ({"matchLabels": {"k8s-app": "other"}}, False),
    ],
)
def test_our_budget_gives_way_to_one_of_the_users(selector, covers):
    theirs = budget("theirs", **selector)
    assert edits(coredns(), theirs) == ([] if covers else ["apply kube-hetzner-coredns"])
    assert edits(coredns(), theirs, budget(), wanted=()) == ["delete poddisruptionbudget/kube-hetzner-coredns"] * covers


@pytest.mark.parametrize(
    ("nodes", "deleted"), [(("a", "b"), []), (("a", "a"), ["2"]), (("dead", "a"), ["1"]), ((None, None), [])]
)
def test_a_pod_leaves_a_dead_node_and_the_node_of_the_other_pod(nodes, deleted):
    pods = [pod(name, node) for name, node in zip("12", nodes, strict=True)]
    assert edits(coredns(), budget(), *pods) == [f"delete pod/{name}" for name in deleted]


def test_a_deployment_that_is_not_ours_is_left_alone():
    assert edits(coredns(1, None), pod("1", "dead"), wanted=()) == []
