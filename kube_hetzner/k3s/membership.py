"""The nodes that the cluster should have, and the step that makes it so."""

import json
from collections.abc import Sequence
from typing import Any

from pulumi import Output, Resource
from pulumi_command import remote

from ..scope import Scope, fingerprint
from ..settings.kubernetes import OUR_PREFIX
from . import steps
from .blueprint import Host, Login


class Membership:
    def __init__(self, scope: Scope, hosts: Sequence[Host]) -> None:
        self._scope = scope
        self.names = steps.lines([host.name for host in hosts])
        self._nodes = Output.from_input([_node(host) for host in hosts])
        self._taints = steps.lines([Output.concat(host.name, " ", _taints(host)) for host in hosts])
        # Replaced at every change, before any join. When a failed edit is undone, the nodes are again what the step
        # last saw, but this id is not, so the step still runs and removes what had joined.
        machines = Output.all(self._nodes, [host.machine_id for host in hosts]).apply(fingerprint)
        self.wanted = scope.stash("wanted-nodes", machines, replacement_trigger=machines)

    def enforce(self, login: Login, after: Sequence[Resource]) -> remote.Command:
        """Pulumi deletes only after all its creates, so a node has left the cluster before its server goes."""
        data = {
            "wanted": self.names,
            "taints": self._taints,
            "nodes.json": self._nodes.apply(
                lambda items: json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
            ),
        }
        return steps.run(self._scope, "membership", "membership", login, data, again_for=self.wanted.id, after=after)


def _taints(host: Host) -> str:
    return " ".join(sorted(map(str, host.taints)))


def _node(host: Host) -> dict[str, Any]:
    """Our fields of a Node. Taints are one atomic list there, so an annotation records which of them are ours."""
    annotations = {**host.annotations, f"{OUR_PREFIX}taints": _taints(host)}
    metadata = {"name": host.name, "labels": dict(host.labels), "annotations": annotations}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata}
