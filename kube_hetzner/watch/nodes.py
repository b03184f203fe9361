"""The cluster's nodes, as the stack and Kubernetes know them together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import Enum
from typing import Any, Mapping, NamedTuple

from ..common.names import OUR_PREFIX, WORKER
from ..common.watch import HEALING_LABEL
from ..inspection.machines import ClusterMachine
from ..remote.controller.observe import parse_node

Thing = Mapping[str, Any]

# With this taint, Kubernetes deletes a node's pods and detaches their volumes at once. The value makes it ours.
OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "value": "kube-hetzner", "effect": "NoExecute"}
_BEING_SCALED_DOWN = "ToBeDeletedByClusterAutoscaler"
SECONDS_TO_SETTLE = 300  # A node that the autoscaler has ordered gets this long to pull its images.


class NodeState(Enum):
    READY = "ready"
    NOT_READY = "not ready"  # Its kubelet says so.
    SILENT = "silent"  # Its kubelet has stopped reporting.
    MISSING = "missing"  # It has no Node. Hetzner's CCM deletes the Node of a server that is gone.


class WatchedNode(NamedTuple):
    machine: ClusterMachine
    state: NodeState
    is_marked: bool = False  # It has our taint.
    opts_out: bool = False  # By its label, or because a person has marked it out of service.
    is_being_scaled: bool = False  # The autoscaler has just ordered it, or is taking it away.

    @property
    def name(self) -> str:
        return self.machine.name

    @property
    def is_sick(self) -> bool:
        return self.state != NodeState.READY and not self.is_being_scaled


def watched_nodes(static: Sequence[ClusterMachine], nodes: Sequence[Thing], now: float) -> list[WatchedNode]:
    """Returns the static nodes, and then the autoscaled nodes. Nodes that somebody else has joined are left out."""
    by_name = {node["metadata"]["name"]: node for node in nodes}
    return [
        _watched(machine, by_name[machine.name], now)
        if machine.name in by_name
        else WatchedNode(machine, NodeState.MISSING)
        for machine in (*static, *_autoscaled(nodes))
    ]


def _autoscaled(nodes: Sequence[Thing]) -> Iterator[ClusterMachine]:
    for node in nodes:
        name, server = node["metadata"]["name"], re.fullmatch(r"hcloud://(\d+)", node["spec"].get("providerID", ""))
        if f"{OUR_PREFIX}autoscaled" in node["metadata"].get("labels", {}):
            yield ClusterMachine(name, name, WORKER, None, server_id=int(server[1]) if server else 0)


def _watched(machine: ClusterMachine, node: Thing, now: float) -> WatchedNode:
    metadata, parsed = node["metadata"], parse_node(node)
    taints = {each["key"]: each.get("value") for each in node["spec"].get("taints", [])}
    is_marked = taints.get(OUT_OF_SERVICE["key"]) == OUT_OF_SERVICE["value"]
    is_marked_by_hand = OUT_OF_SERVICE["key"] in taints and not is_marked
    age = now - datetime.strptime(metadata["creationTimestamp"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
    return WatchedNode(
        machine=machine,
        state=NodeState.READY if parsed.is_ready else NodeState.SILENT if parsed.is_down else NodeState.NOT_READY,
        is_marked=is_marked,
        opts_out=is_marked_by_hand or metadata.get("labels", {}).get(HEALING_LABEL, "").lower() == "false",
        is_being_scaled=machine.is_autoscaled and (age < SECONDS_TO_SETTLE or _BEING_SCALED_DOWN in taints),
    )
