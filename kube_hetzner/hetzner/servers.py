"""The servers, and what they need to boot."""

import math
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Output

from .. import keys
from ..k3s.blueprint import Host, Link, Login
from ..settings.pools import Pool
from .firewalls import Firewalls
from .labels import GENERATION_LABEL, INGRESS_LABEL, POOL_LABEL
from .network import Network
from .project import Project, number
from .user_data import user_data

# A group holds ten, and a replacement exists for a while beside its predecessor.
PLACEMENT_GROUP_SIZE = 5


@dataclass(frozen=True)
class Machine:
    pool: Pool
    server: hcloud.Server
    host: Host

    @property
    def description(self) -> dict[str, Any]:
        server = self.server
        return {
            "name": server.name,
            "pool": self.pool.name,
            "role": "control-plane" if self.pool.is_control_plane else "worker",
            "server_id": server.id,
            "server_type": server.server_type,
            "location": server.location,
            "ipv4": server.ipv4_address,
            "ipv6": server.ipv6_address,
            "private_ip": self.host.private_ip,
            "urn": server.urn,
        }


class Servers:
    def __init__(
        self,
        project: Project,
        network: Network,
        firewalls: Firewalls,
        pools: Sequence[Pool],
        entrances: Collection[str],
    ) -> None:
        """`entrances` are the nodes whose address is one of the cluster's."""
        self._project, self._network, self._firewalls, self._entrances = project, network, firewalls, entrances
        scope = project.rebuilt
        self.ssh_private_key = scope.remember("ssh-private-key", keys.new_ssh_key(), secret=True)
        self._host_key_seed = scope.remember("host-key-seed", secrets.token_hex(32), secret=True)
        # Without a key of the project's, root's password is expired and no command runs. But a project takes each key
        # once, which would refuse a user's, and ours after a killed `up`. So this one is a throwaway.
        self._ssh_key = hcloud.SshKey(
            scope.name("ssh-key"),
            public_key=keys.ssh_public_key(keys.new_ssh_key()),
            labels=project.labels(),
            opts=scope.options(ignore_changes=["publicKey"]),
        )
        self.machines = [machine for pool in pools for machine in self._pool(pool)]

    def _pool(self, pool: Pool) -> list[Machine]:
        scope = self._project.rebuilt
        groups = [
            hcloud.PlacementGroup(
                scope.name(pool.key(index)), type="spread", labels=self._project.labels(), opts=scope.options()
            )
            for index in range(math.ceil(pool.count / PLACEMENT_GROUP_SIZE))
        ]
        return [self._machine(pool, index, groups[index // PLACEMENT_GROUP_SIZE]) for index in range(pool.count)]

    def _machine(self, pool: Pool, index: int, group: hcloud.PlacementGroup) -> Machine:
        project, network, scope, key = self._project, self._network, self._project.rebuilt, pool.key(index)
        ingress = {INGRESS_LABEL: "true"} if pool.ingress else {}
        selectable = {label: project.mark(value) for label, value in {POOL_LABEL: pool.name, **ingress}.items()}
        host_key = self._host_key_seed.apply(lambda seed: keys.derive_host_key(seed, key))
        server = hcloud.Server(
            scope.name(key),
            server_type=pool.server_type or project.default_server_type,
            image=pool.image or project.default_image,
            location=pool.location(index),
            ssh_keys=[self._ssh_key.id],
            user_data=Output.all(host_key, self.ssh_private_key).apply(lambda known: user_data(*known)),
            firewall_ids=self._firewalls.of(pool),
            placement_group_id=number(group),
            keep_disk=True,
            labels=project.labels({**selectable, GENERATION_LABEL: str(pool.generation)}),
            opts=scope.options(
                ignore_changes=["userData", "sshKeys", "placementGroupId"],
                replace_on_changes=[] if pool.resizes_in_place else ["serverType"],
                replacement_trigger=str(pool.generation),
                protect=project.protection if key in self._entrances else None,
                delete_before_replace=False,
            ),
        )
        # Unlike an attachment inside the server, this one is tried again after a failure.
        attachment = hcloud.ServerNetwork(
            scope.name(key),
            server_id=number(server),
            subnet_id=network.subnet.id,
            opts=scope.options(ignore_changes=["subnetId"]),
        )
        host = Host(
            key=key,
            name=server.name,
            machine_id=server.id,
            size=server.server_type,
            login=Login(address=server.ipv4_address, host_key=host_key[1], private_key=self.ssh_private_key),
            exposed_host_key=True,
            private_ip=attachment.ip,
            link=Link(mac=attachment.mac_address, gateway=network.gateway, cidr=network.cidr),
            labels={**pool.labels, **ingress},
            taints=pool.taints,
            annotations=pool.annotations,
        )
        return Machine(pool, server, host)
