"""Says why pods are not ready, for a step that has waited for them in vain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Mapping

from .facts import KubeNode, is_ready

Pod = Mapping[str, Any]
Cause = Mapping[str, str]  # It may have a reason and a message.

MAX_PODS, MAX_REASON = 15, 600


def explain(pods: Sequence[Pod], nodes: Sequence[KubeNode], *, is_behind_gateway: bool) -> Iterator[str]:
    """Yields the repair for a registry's refusal, and then a sentence for each pod that waits.

    No step waits for a pod on a node that is down, so such a pod is left out.
    """
    down = {node.name for node in nodes if node.is_down}
    waiting = [(pod, _reason(pod)) for pod in pods if is_waiting(pod) and _node_of(pod) not in down]
    refused = {_node_of(pod) for pod, reason in waiting if "ImagePull" in reason and is_a_refusal(reason)}
    if refused:
        yield _repair_for_refusal([node for node in nodes if node.name in refused], is_behind_gateway)
    for pod, reason in waiting[:MAX_PODS]:
        name, node = "{namespace}/{name}".format_map(pod["metadata"]), _node_of(pod)
        yield f"the pod {name} {f'on {node} is not ready' if node else 'has no node'}: {shortened(reason, MAX_REASON)}"
    if len(waiting) > MAX_PODS:
        yield f"{len(waiting) - MAX_PODS} more pods are not ready"


def is_a_refusal(message: str) -> bool:
    """Tells whether a failed pull quotes the status 403. Each registry spells the status's phrase as it likes."""
    return "403 forbidden" in message.lower()


def is_waiting(pod: Pod) -> bool:
    return not is_ready(pod) and pod["status"].get("phase") not in ("Succeeded", "Failed")


def causes_of(pod: Pod) -> tuple[list[Cause], list[Cause]]:
    """Returns the states of a pod's waiting containers, and the conditions that the pod does not meet."""
    status = pod["status"]
    containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    waiting = [each["state"]["waiting"] for each in containers if "waiting" in each.get("state", {})]
    return waiting, [each for each in status.get("conditions", []) if each["status"] == "False"]


def shortened(message: str, length: int) -> str:
    """Returns one line, with the start and the end of the message. Go's errors have their cause at the end."""
    line = " ".join(message.split())
    return line if len(line) <= length else f"{line[: length // 2]} ... {line[-length // 2 :]}"


def _repair_for_refusal(nodes: Sequence[KubeNode], is_behind_gateway: bool) -> str:
    cause = (
        f"a registry answers 403 Forbidden to {' and '.join(node.name for node in nodes) or 'a node'}. "
        "registry.k8s.io refuses some of Hetzner's addresses for good, so another `up` would fail alike. "
    )
    mirror = "a mirror of that registry in registries.mirrors"
    if is_behind_gateway:
        return f"{cause}All nodes pull from the gateway's address, so name {mirror}"
    ways = []
    if static := [node.name for node in nodes if node.is_static]:
        ways.append(f"run `kube-hetzner replace {' '.join(static)}`")
    if autoscaled := [node.name for node in nodes if node.template_hash]:
        ways.append(f"delete the autoscaled server {' and '.join(autoscaled)}")
    if not ways:
        return f"{cause}Name {mirror}"
    return f"{cause}To give a cloud server another address, {', and '.join(ways)}. Or name {mirror}"


def _node_of(pod: Pod) -> str:
    return str(pod["spec"].get("nodeName", ""))


def _reason(pod: Pod) -> str:
    """Returns the most telling cause. A container that only waits for another says nothing but its reason."""
    containers, conditions = causes_of(pod)
    containers.sort(key=lambda cause: (not is_a_refusal(cause.get("message", "")), not cause.get("message")))
    causes = [*containers, *(each for each in conditions if each.get("reason"))]
    if not causes:
        return "Kubernetes gives no reason"
    return ": ".join(causes[0][part] for part in ("reason", "message") if causes[0].get(part))
