"""Machines that a stack's outputs lack, because the `up` that made them has not ended. The state has their parts."""

import re
from functools import cached_property
from typing import Any

from ...common.names import CONTROL_PLANE, GATEWAY, WORKER
from ...inspection.machines import ClusterMachine
from ...remote.ssh import Login
from ...state.names import (
    BOOTSTRAP_TYPE,
    CLUSTER_TYPE,
    FOUND,
    HOST_KEY_SEED,
    PREPARE,
    SSH_PRIVATE_KEY,
    is_control_plane_key,
)
from ..messages import CommandError
from .cluster import StoredCluster
from .pulumi_cli import Resource, Stack


def as_far_as_built(cluster: StoredCluster) -> StoredCluster:
    """Returns the cluster itself if the stack has its outputs, and else what its first `up` has made so far."""
    stack = cluster.stack
    if stack.optional_output("nodes") and stack.optional_output("known_hosts"):
        return cluster
    inner = {each.urn for each in stack.resources if each.type == CLUSTER_TYPE}
    components = [
        each for each in stack.resources if each.type in (CLUSTER_TYPE, BOOTSTRAP_TYPE) and each.parent not in inner
    ]
    # Without outputs, only its name can tell which cluster a prefix stands for.
    named = [each for each in components if each.name == stack.prefix.strip("_-.")]
    if named or (len(components) == 1 and not stack.other_prefixes("nodes")):
        return UnfinishedCluster(stack, (named or components)[0])
    if components and not stack.other_prefixes("nodes"):
        choices = ", ".join(f"--prefix {each.name}" for each in components)
        raise CommandError(f"the stack has several clusters, and no outputs yet. Choose one with: {choices}.")
    return cluster  # Its first use says which output is missing.


class UnfinishedCluster(StoredCluster):
    is_unfinished = True

    def __init__(self, stack: Stack, component: Resource) -> None:
        super().__init__(stack)
        self._component = component

    @property
    def name(self) -> str:
        return self._component.name

    @property
    def urn(self) -> str:
        return self._component.urn

    @property
    def id(self) -> str | None:
        return _last_line(self.child(FOUND))

    @property
    def network_id(self) -> int | None:
        subnets = (each for each in self.hetzner_resources if each.kind == "NetworkSubnet")
        return next((int(each.inputs["networkId"]) for each in subnets), None)

    @property
    def is_protected(self) -> bool:
        return False  # It holds no data of the user's yet.

    @property
    def is_at_hetzner(self) -> bool:
        return self._component.type == CLUSTER_TYPE

    @property
    def generation(self) -> int:
        pattern = re.compile(rf"{re.escape(self.name)}-g(\d+)-{SSH_PRIVATE_KEY}")
        return max((int(found[1]) for each in self.children if (found := pattern.fullmatch(each.name))), default=0)

    @property
    def name_prefix(self) -> str:
        return f"{self.name}-g{self.generation}-" if self.generation else f"{self.name}-"

    @cached_property
    def machines(self) -> list[ClusterMachine]:
        return machines_in_the_state(self)

    @cached_property
    def children(self) -> list[Resource]:
        inner = (each.urn for each in self.stack.resources if each.type == BOOTSTRAP_TYPE and each.parent == self.urn)
        parents = {self.urn, *inner}
        return [each for each in self.stack.resources if each.parent in parents]


def machines_in_the_state(cluster: StoredCluster) -> list[ClusterMachine]:
    """Returns each server in the state, and each host of the user's that was prepared. Control planes come first."""
    servers = [each for each in cluster.hetzner_resources if each.kind == "Server" and each.id]
    gateway = next((each for each in servers if each.name == f"{cluster.name}-{GATEWAY}"), None)
    way_in = _server(cluster, gateway, GATEWAY, None) if gateway else None
    nodes = [
        _server(cluster, each, each.name.removeprefix(cluster.name_prefix), way_in.login if way_in else None)
        for each in servers
        if each != gateway and each.name.startswith(cluster.name_prefix)
    ]
    taken = {GATEWAY, *(each.key for each in nodes)}
    for step in cluster.children:
        key = step.name.removeprefix(cluster.name_prefix).removesuffix(f"-{PREPARE}")
        if step.kind == "Command" and step.name == f"{cluster.name_prefix}{key}-{PREPARE}" and key not in taken:
            nodes.append(_host(cluster, key, step))
    nodes.sort(key=lambda node: (not node.is_control_plane, len(node.key), node.key))
    return [*nodes, *([way_in] if way_in else [])]


def _server(cluster: StoredCluster, server: Resource, key: str, gateway: Login | None) -> ClusterMachine:
    attached = [
        each.outputs
        for each in cluster.hetzner_resources
        if each.kind == "ServerNetwork" and int(each.inputs["serverId"]) == int(server.id)
    ]
    private_ip = next((each.get("ip") for each in [*attached, *(server.outputs.get("networks") or [])]), None) or ""
    public_ip = server.outputs.get("ipv4Address")
    address = public_ip if public_ip and _has_public_ssh(cluster) else private_ip
    bastion = None if public_ip else gateway
    login = None
    if address and (public_ip or bastion):
        private_key = _first_value(cluster, SSH_PRIVATE_KEY)
        host_key, others = _host_key(cluster, key, address), cluster.rotated_keys
        login = Login(address, private_key=private_key, bastion=bastion, host_key=host_key, other_keys=others)
    role = GATEWAY if key == GATEWAY else CONTROL_PLANE if is_control_plane_key(key) else WORKER
    return ClusterMachine(key, server.outputs["name"], role, login, private_ip, int(server.id), server.urn)


def _has_public_ssh(cluster: StoredCluster) -> bool:
    firewalls = [each for each in cluster.hetzner_resources if each.kind == "Firewall"]
    return any(rule.get("port") == "22" for each in firewalls for rule in each.inputs.get("rules") or [])


def _host_key(cluster: StoredCluster, key: str, address: str) -> str:
    """Returns the key that `prepare` read back. Until that step has ended, the user data's key is in use."""
    from ...common.keys import derive_host_key  # It is slow to import.

    step = cluster.child(f"{key}-{PREPARE}")
    read_back = _last_line(step) if step and step.inputs["connection"]["host"] == address else None
    return read_back or derive_host_key(_first_value(cluster, HOST_KEY_SEED), key)[1]


def _host(cluster: StoredCluster, key: str, prepare: Resource) -> ClusterMachine:
    """Returns a host of the user's. Of a K3sBootstrap's control planes, the state tells only the founder."""
    login, found = _login(prepare.inputs["connection"]), cluster.child(FOUND)
    is_founder = found is not None and _login(found.inputs["connection"]) == login
    return ClusterMachine(key, key, CONTROL_PLANE if is_founder else WORKER, login)


def _login(connection: dict[str, Any]) -> Login:
    return Login(
        address=connection["host"],
        port=int(connection["port"]),
        user=connection["user"],
        private_key=connection.get("privateKey"),
        passphrase=connection.get("privateKeyPassword"),
        host_key=connection["hostKey"],
        bastion=_login(connection["proxy"]) if connection.get("proxy") else None,
    )


def _first_value(cluster: StoredCluster, stash: str) -> str:
    """Returns a Stash's first value. A server is ordered only after the Stashes from which its user data is made."""
    found = cluster.child(stash)
    assert found
    return str(found.outputs["output"])


def _last_line(step: Resource | None) -> str | None:
    lines = (step.outputs.get("stdout") or "").strip().splitlines() if step else []
    return lines[-1] if lines else None
