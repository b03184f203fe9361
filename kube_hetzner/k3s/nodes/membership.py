"""The nodes that the cluster should have, and the step that makes it so."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output, Resource
from pulumi_command import remote

from ...common import keys
from ...common.names import OUR_PREFIX
from ...engine.outputs import fingerprint, resolved
from ...engine.reruns import keep_until
from ...engine.scope import Scope
from ...engine.stashes import remember
from ...remote.archives import LAUNCHER
from ...settings.values.kubernetes import permanent_taints
from ...state.upgrades import is_revision_in_stash_id
from .. import steps
from ..blueprint import Blueprint, Host
from .coordinator import Coordinator
from .node import Node


class Membership:
    def __init__(self, scope: Scope, blueprint: Blueprint) -> None:
        self._scope, self._blueprint, hosts = scope, blueprint, blueprint.hosts
        self.names = steps.lines([host.name for host in hosts])
        self._nodes: steps.Data = {
            "wanted": self.names,
            "machine-ids": steps.lines([host.machine_id for host in hosts]),
            "nodes.json": resolved({"apiVersion": "v1", "kind": "List", "items": [*map(_node, hosts)]}).apply(
                json.dumps
            ),
            "taints": _taints(hosts),
            "editions": "".join(f"{pool.template.template_hash}\n" for pool in blueprint.workers if pool.template),
        }
        self.max_unavailable: steps.Data = {
            f"pools/{pool.name}/max-unavailable": str(pool.max_unavailable) for pool in blueprint.workers
        }

        # The revision is random, and is stored at every change before any join. When a failed edit is undone, the nodes
        # are again what `membership` last saw, but the revision is not. So the step still runs, and removes what had
        # joined.
        digest = resolved(self._nodes).apply(fingerprint)
        revision, self.wanted = keep_until(scope, "wanted-nodes", secrets.token_hex(8), digest, secret=False)
        current = Output.all(revision, digest).apply(
            lambda known: self.wanted.id if is_revision_in_stash_id(*known) else known[0]
        )
        self.revision: steps.Data = {"nodes-revision": current}

        # With this key a step reaches a node that Pulumi does not know. No node keeps the private half.
        peer_key = remember(scope, "peer-key", keys.new_ssh_key(), secret=True)
        earlier: steps.Data = {}
        if ring := blueprint.key_ring:
            peer_key, earlier = ring.peer_key, {f"earlier-keys/{index}": key for index, key in enumerate(ring.earlier)}
        self.peer_access: steps.Data = {"peer-key": peer_key, **earlier, "launcher": LAUNCHER}
        public = Output.unsecret(peer_key.apply(keys.ssh_public_key))
        self.authorized_peer_key = Output.concat("restrict ", public, " kube-hetzner-peer")

    def enforce(self, coordinator: Coordinator, joining: steps.Data, after: steps.Prerequisites) -> remote.Command:
        """Makes the cluster's nodes the wanted nodes.

        Pulumi deletes only after all its creates, so a node has left the cluster before its server goes.

        `joining` comes along in case an earlier run has removed a node that is wanted again.
        """
        settings, local = self._blueprint.settings, self._blueprint.local_storage
        context = {
            **self.max_unavailable,
            **self._nodes,
            **joining,
            **self.peer_access,
            "drain-timeout": str(settings.drain_timeout),
            **({"drain-force": ""} if settings.drain_force else {}),
            # The volumes stay when their provisioner is turned off, so they are looked for in any case.
            "disposable-claims": steps.lines(local.disposable_claims),
        }
        return coordinator.run("membership", self.revision, context=context, after=after, with_controller=True)

    def record(self, login: steps.Target, nodes: Sequence[Node], after: Sequence[Resource]) -> None:
        """Leaves in the cluster what each Node should look like, for a Node that is deleted and registers again."""
        records: dict[str, Input[str]] = {}
        for index, node in enumerate(nodes):
            parts = {"name": node.host.name, "ssh": node.own_files["ssh"], "taints": permanent_taints(node.host.taints)}
            parts["revision"] = node.group.revision  # Without it, `rollout` would need an answer from the node.
            parts["node.json"] = resolved(_node(node.host)).apply(json.dumps)
            records |= steps.in_folder(f"records/{index}", parts)
        steps.Step(self._scope, "record", "record", login).run({**records, **self.revision}, after=after)


def ingress_data(hosts: Sequence[Host]) -> steps.Data:
    """Returns the data that opens these hosts to Traefik ahead of `membership`. A host's name starts each line."""
    nodes = [Output.concat(host.name, " ", resolved(_node(host)).apply(json.dumps)) for host in hosts]
    return {"ingress-nodes": steps.lines(nodes), "ingress-taints": _taints(hosts)}


def _taints(hosts: Sequence[Host]) -> Output[str]:
    return steps.lines([Output.concat(host.name, " ", permanent_taints(host.taints)) for host in hosts])


def _node(host: Host) -> dict[str, Any]:
    """Returns our fields of a Node. A field that is missing when they are applied again is removed."""
    annotations = {**host.annotations, f"{OUR_PREFIX}member": "true"}
    metadata = {
        "name": host.name,
        "labels": dict(sorted(host.labels.items())),
        "annotations": dict(sorted(annotations.items())),
    }
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata}
