"""What a stack's state says about one cluster.

It uses only what every release has stored, because a cluster in trouble cannot take the `up` that would add more.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import yaml

from ...common.names import CONTROL_PLANE, GATEWAY
from ...diagnosis.recorded import Release, VeleroNames
from ...hetzner.api.labels import OWNER_LABEL
from ...inspection.answers import is_snapshot_of
from ...inspection.machines import ClusterMachine
from ...inspection.questions import snapshot_folder
from ...remote.ssh import Login
from ...state.kept import unwrap
from ...state.names import APPLIED, CLUSTER_TYPE, CONFIG, FOUND, ROLL, SETTINGS, SSH_KEYS, WATCH
from ...state.nodes import Hop, NodeRecord, read_node
from ..messages import CommandError
from .pulumi_cli import Resource, Stack
from .volume_backups import volume_backups_of


class StoredCluster:
    is_unfinished = False

    def __init__(self, stack: Stack) -> None:
        self.stack = stack

    @property
    def name(self) -> str:
        return self._creating_step.parent.rpartition("::")[2]

    @property
    def id(self) -> str | None:
        return str(self.stack.output("cluster_id"))

    @property
    def network_id(self) -> int | None:
        return int(self.stack.output("network_id"))

    @property
    def is_protected(self) -> bool:
        """Reads the protection from the step that created the cluster, which carries it in every release."""
        return self._creating_step.is_protected

    @property
    def generation(self) -> int:
        """Reads the generation, which a rebuild puts into the names of the steps, as in prod-g2-found."""
        return int(self._creating_step.name.removeprefix(self.name).removesuffix(f"-{FOUND}").removeprefix("-g") or 0)

    @cached_property
    def machines(self) -> list[ClusterMachine]:
        """Returns the machines, the control planes first. Autoscaled nodes are not in the state."""
        nodes = [self._machine(key, read_node(node)) for key, node in self.stack.output("nodes").items()]
        nodes.sort(key=lambda node: (not node.is_control_plane, len(node.key), node.key))
        return [*nodes, *self._gateway(nodes[0])]

    @property
    def control_planes(self) -> list[ClusterMachine]:
        return [machine for machine in self.machines if machine.is_control_plane]

    @property
    def is_at_hetzner(self) -> bool:
        """Tells a K3sCluster from a K3sBootstrap."""
        return self.machines[0].urn is not None

    @property
    def hetzner_resources(self) -> list[Resource]:
        return [each for each in self.children if each.type.startswith("hcloud:")]

    @property
    def owner(self) -> str:
        """Returns the id in the labels of the cluster's resources at Hetzner. It is empty for a K3sBootstrap."""
        labels = (each.inputs.get("labels", {}).get(OWNER_LABEL) for each in self.hetzner_resources)
        return next(filter(None, labels), "")

    @property
    def servers(self) -> dict[str, int]:
        """Returns the id of each server in the state, by its URN. After a failed `up`, the outputs have others."""
        return {each.urn: int(each.id) for each in self.hetzner_resources if each.type.endswith(":Server") and each.id}

    @property
    def urn(self) -> str:
        """Returns the URN of the K3sCluster, or of a K3sBootstrap that stands alone."""
        by_urn = {each.urn: each for each in self.stack.resources}
        bootstrap = by_urn[self._creating_step.parent]
        return bootstrap.parent if by_urn[bootstrap.parent].type == CLUSTER_TYPE else bootstrap.urn

    @property
    def hetzner_provider(self) -> Mapping[str, Any]:
        """Returns the settings of the provider that made the servers."""
        providers = {each.provider for each in self.hetzner_resources if each.kind in ("Network", "NetworkSubnet")}
        return next((each.inputs for each in self.stack.resources if each.urn in providers), {})

    @property
    def releases(self) -> list[Release]:
        """Returns the Helm releases that this stack has put on the cluster."""
        cluster_id, resources = self.id, self.stack.resources
        providers = {
            each.urn for each in resources if cluster_id and each.inputs.get("clusterIdentifier") == cluster_id
        }
        releases = [each for each in resources if each.type.endswith(":Release") and each.provider in providers]
        statuses = [each.outputs["status"] for each in releases if each.outputs.get("status")]
        return sorted(Release(status["namespace"], status["name"], int(status["revision"])) for status in statuses)

    @cached_property
    def volume_backups(self) -> VeleroNames | None:
        return volume_backups_of(self.stack)

    @cached_property
    def k3s_config(self) -> dict[str, Any]:
        """Returns the control planes' config.yaml."""
        stash = self.child(f"{CONTROL_PLANE}-{CONFIG}")
        return dict(yaml.safe_load(unwrap(stash.inputs["input"])["config.yaml"])) if stash else {}

    @property
    def snapshot_folder(self) -> str:
        """Returns where the control planes keep their snapshots."""
        return snapshot_folder(self.k3s_config)

    def has_taken(self, snapshot: str) -> bool:
        return is_snapshot_of(snapshot, self.k3s_config, [each.name for each in self.control_planes])

    @cached_property
    def watch(self) -> Mapping[str, Any]:
        """Returns whether `alerts` and `healing` are on, and the `floating_ips` that healing moves."""
        stash = self.child(WATCH)
        return dict(json.loads(stash.inputs["input"])) if stash else {}

    @cached_property
    def settings(self) -> Mapping[str, Any]:
        """Returns the record of each setting that the last complete `up` was given, by its path."""
        stash = next((each for each in self.children if each.name == f"{self.name}-{SETTINGS}"), None)
        return dict(json.loads(stash.inputs["input"])) if stash else {}

    @property
    def version(self) -> str:
        """Returns the version of k3s that has reached every node."""
        if not (stash := self.child(APPLIED)):
            raise CommandError("the cluster's first `up` has not ended. Run `pulumi up` to its end.")
        return str(json.loads(stash.inputs["input"])["version"])

    @cached_property
    def rotated_keys(self) -> tuple[str, ...]:
        """Returns the SSH keys of the latest rotation. After an interruption, the outputs may name none that works."""
        stash = self.child(SSH_KEYS) if self.is_unfinished or self.stack.optional_output("cluster_id") else None
        ring = stash.inputs["input"] if stash else {}
        return (ring["key"], *ring["earlier"]) if ring else ()

    def child(self, name: str) -> Resource | None:
        """Returns a step or Stash of the cluster, by the end of its name."""
        return next((each for each in self.children if each.name == self.name_prefix + name), None)

    @property
    def name_prefix(self) -> str:
        """Returns what the names of this generation's resources start with."""
        return self._creating_step.name.removesuffix(FOUND)

    @cached_property
    def _creating_step(self) -> Resource:
        cluster_id = self.stack.output("cluster_id")
        for each in reversed(self.stack.resources):  # During a rebuild from a snapshot, two have this id.
            if each.name.endswith(f"-{FOUND}") and cluster_id in each.outputs.get("stdout", ""):
                return each
        raise CommandError("the stack's outputs are of a cluster that is not in its state. Run `pulumi up` to its end.")

    @cached_property
    def children(self) -> list[Resource]:
        """Returns the children of the bootstrap, and of any K3sCluster around it."""
        parents = [self._creating_step.parent, self.urn]
        return [each for each in self.stack.resources if each.parent in parents]

    def _machine(self, key: str, node: NodeRecord[str]) -> ClusterMachine:
        if node.urn or self.stack.optional_output("ssh_private_key"):  # Our key opens dedicated servers too.
            ours = {"privateKey": self.stack.optional_output("ssh_private_key"), "otherKeys": self.rotated_keys}
            connection = {**ours, "proxy": ours}
        else:
            step = self.child(f"{key}-{ROLL}") if self.stack.optional_output("cluster_id") else None
            connection = step.inputs["connection"] if step else {}
        number = int(node.server_id) if node.server_id else None
        urn = self.stack.current_urn(node.urn) if node.urn else None
        return ClusterMachine(key, node.name, node.role, _login(node.ssh, connection), node.private_ip, number, urn)

    def _gateway(self, node: ClusterMachine) -> list[ClusterMachine]:
        if not (node.urn and node.login and node.login.bastion):
            return []
        address = node.login.bastion.address
        return [
            ClusterMachine(
                GATEWAY, each.outputs["name"], GATEWAY, node.login.bastion, server_id=int(each.id), urn=each.urn
            )
            for each in self.stack.resources
            if each.type.endswith(":Server") and each.outputs.get("ipv4Address") == address
        ]


def find(name: str, machines: Sequence[ClusterMachine]) -> ClusterMachine:
    for machine in machines:
        if name in (machine.key, machine.name):
            return machine
    raise CommandError(f"there is no node {name}. Use one of: {', '.join(sorted({each.key for each in machines}))}.")


def _login(hops: Sequence[Hop[str]], connection: Mapping[str, Any]) -> Login:
    """Joins a node's hops with their keys, which are in the connection of any of the node's steps."""
    bastion = _login(hops[1:], connection.get("proxy") or {}) if hops[1:] else None
    key, passphrase = connection.get("privateKey"), connection.get("privateKeyPassword")
    return Login(*hops[0], key, passphrase, bastion, other_keys=connection.get("otherKeys", ()))
