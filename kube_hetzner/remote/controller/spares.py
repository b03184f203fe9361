"""Keeps a second pod of what the whole cluster needs: CoreDNS, the CCM and the CSI driver's controller.

Each gets a PodDisruptionBudget that lets one pod go at a time. So a drain never takes the last of two, and is never
refused the only one.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Mapping, NamedTuple

from .facts import KubeNode

Thing = Mapping[str, Any]

NAMESPACE, COREDNS = "kube-system", "coredns"
SCALED_BY_US = "kube-hetzner/replicas"


class Edit(NamedTuple):
    verb: str  # As kubectl has it: apply, patch or delete.
    target: str
    content: Thing | None = None


def edits_for(
    things: Sequence[Thing], nodes: Sequence[KubeNode], wanted: Collection[str], dns_replicas: int | None = None
) -> Iterator[Edit]:
    """Yields what the `wanted` Deployments need, and those that have our budget. `things` are in their namespace."""
    deployments, budgets, pods = (
        [each for each in things if each["kind"] == kind and "deletionTimestamp" not in each["metadata"]]
        for kind in ("Deployment", "PodDisruptionBudget", "Pod")
    )
    dead = {node.name for node in nodes if node.is_down}
    for deployment in deployments:
        name, labels = _name(deployment), deployment["spec"]["template"]["metadata"]["labels"]
        covering = {_name(each) for each in budgets if _selects(each["spec"].get("selector"), labels)}
        ours = f"kube-hetzner-{name}"
        if name not in wanted and ours not in covering:
            continue
        if not covering:
            yield Edit("apply", ours, _budget(ours, deployment))
        elif ours in covering and len(covering) > 1:  # Kubernetes evicts no pod that has two budgets.
            yield Edit("delete", f"poddisruptionbudget/{ours}")

        own = [each for each in pods if _selects(deployment["spec"]["selector"], each["metadata"].get("labels", {}))]
        # Kubernetes would move these only after five minutes, for which they would use up the budget.
        leaving = [each for each in own if each["spec"].get("nodeName") in dead]
        if name == COREDNS and dns_replicas:
            yield from _scale(deployment, dns_replicas)
            leaving = leaving or (_one_of_two_on_a_node(own) if dns_replicas > 1 else [])
        yield from (Edit("delete", f"pod/{_name(each)}") for each in leaving)


def _scale(deployment: Thing, replicas: int) -> Iterator[Edit]:
    """Scales CoreDNS, unless somebody else has. k3s names no number, so it keeps this one when it starts."""
    ours = int(deployment["metadata"].get("annotations", {}).get(SCALED_BY_US, 1))
    if deployment["spec"]["replicas"] == ours != replicas:
        change = {"metadata": {"annotations": {SCALED_BY_US: str(replicas)}}, "spec": {"replicas": replicas}}
        yield Edit("patch", f"deployment/{COREDNS}", change)


def _one_of_two_on_a_node(pods: Sequence[Thing]) -> list[Thing]:
    """Returns the pod to move. k3s spreads CoreDNS only over the Nodes that exist when a pod starts."""
    places = {each["spec"].get("nodeName") for each in pods}
    is_crowded = len(pods) == 2 and len(places) == 1 and None not in places
    return [max(pods, key=lambda each: each["metadata"]["creationTimestamp"])] if is_crowded else []


def _budget(name: str, deployment: Thing) -> Thing:
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": _name(deployment)}
    owner["uid"] = deployment["metadata"]["uid"]
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": NAMESPACE, "ownerReferences": [owner]},
        "spec": {
            "selector": deployment["spec"]["selector"],
            "maxUnavailable": 1,
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
        },
    }


def _selects(selector: Thing | None, labels: Mapping[str, str]) -> bool:
    def meets(term: Thing) -> bool:
        is_there = labels.get(term["key"]) in term["values"] if term.get("values") else term["key"] in labels
        return is_there == (term["operator"] in ("In", "Exists"))

    if selector is None:
        return False
    has_labels = selector.get("matchLabels", {}).items() <= labels.items()
    return has_labels and all(map(meets, selector.get("matchExpressions", [])))


def _name(thing: Thing) -> str:
    return str(thing["metadata"]["name"])
