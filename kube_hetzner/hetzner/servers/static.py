"""The servers of the static nodes."""

import dataclasses
import functools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Input, Output

from ...common.names import CONTROL_PLANE, WORKER
from ...engine.scope import Scope
from ...errors import KubeHetznerError
from ...k3s.blueprint import Host, HostLogin, PrivateInterface
from ...settings.pools import PLACEMENT_GROUP_SIZE, Pool
from ...state.nodes import Hop, NodeRecord
from ..api.labels import INGRESS_LABEL
from ..network.firewalls import Firewalls
from ..network.private_network import PrivateNetwork
from ..planning.plan import Plan
from ..project import Project, numeric_id
from .access import ServerAccess
from .hooks import ServerHooks
from .labelling import ServerLabels
from .power import find_outage


@dataclass(frozen=True)
class Machine:
    pool: Pool
    server: hcloud.Server
    host: Host
    bastion: Input[str] | None
    is_reached_privately: bool

    @property
    def address(self) -> Input[str]:
        """Returns the server's public address, or else its private address."""
        return self.server.ipv4_address if self.bastion is None else self.host.private_ip

    @property
    def description(self) -> dict[str, Any]:
        server, is_public = self.server, self.bastion is None
        hops = [Hop(address) for address in (self.host.private_ip, self.bastion) if address is not None]
        return NodeRecord[Input[str]](
            name=server.name,
            pool=self.pool.name,
            role=CONTROL_PLANE if self.pool.is_control_plane else WORKER,
            private_ip=self.host.private_ip,
            ipv4=server.ipv4_address if is_public else None,
            ssh=[] if is_public and not self.is_reached_privately else hops,
            ipv6=server.ipv6_address if is_public else None,
            server_id=server.id,
            server_type=server.server_type,
            location=server.location,
            urn=server.urn,
        ).to_output()


@dataclass(frozen=True)
class Servers:
    project: Project
    plan: Plan
    hooks: ServerHooks
    network: PrivateNetwork
    firewalls: Firewalls
    access: ServerAccess
    protected: Collection[str | None]  # The keys of the nodes whose own address is the cluster's.
    labels: ServerLabels
    bastion: Input[str] | None  # With a bastion, nodes have no public address.

    def of(self, pool: Pool) -> list[Machine]:
        scope = self.project.generation_scope
        groups = [
            hcloud.PlacementGroup(
                scope.name(pool.key(index)), type="spread", labels=self.project.labels(), opts=scope.options()
            )
            for index in range(math.ceil(pool.count / PLACEMENT_GROUP_SIZE))
        ]
        return [self._machine(pool, index, groups[index // PLACEMENT_GROUP_SIZE]) for index in range(pool.count)]

    def login(self, key: str, server: hcloud.Server, address: Input[str]) -> HostLogin:
        outage = functools.partial(find_outage, self.project, self.hooks, key, server)
        return dataclasses.replace(self.access.first_login(key, address), outage=outage)

    def _machine(self, pool: Pool, index: int, group: hcloud.PlacementGroup) -> Machine:
        project, network, scope, key = self.project, self.network, self.project.generation_scope, pool.key(index)
        is_private, has_private_ssh = self.bastion is not None, self.plan.settings.network.private_ssh
        protection = project.hetzner_protection if pool.is_control_plane or key in self.protected else None
        labels, ignored_labels = self.labels.of(pool, index, is_protected=bool(protection))
        postponed = self.plan.postponed.get(key)
        server = hcloud.Server(
            scope.name(key),
            server_type=postponed.inputs["serverType"] if postponed else self.plan.server_type(pool),
            image=postponed.inputs["image"] if postponed else self.plan.image(pool),
            location=pool.location(index),
            ssh_keys=[self.access.project_key],
            user_data=self.access.user_data(key),
            firewall_ids=self.firewalls.of(pool, index) or None,
            placement_group_id=numeric_id(group),
            keep_disk=True,
            labels=labels,
            delete_protection=protection,
            rebuild_protection=protection,
            # A server with no public address starts only once it has a network.
            public_nets=[{"ipv4_enabled": False, "ipv6_enabled": False}] if is_private else None,
            networks=[{"subnet_id": network.subnet.id}] if is_private else None,
            opts=scope.options(
                ignore_changes=[
                    "userData",
                    "sshKeys",
                    "placementGroupId",
                    # The provider knows this path only with a dot, and not with brackets.
                    *(f"labels.{label}" for label in ignored_labels),
                    *([] if pool.server_type else ["serverType"]),
                ],
                hooks=self.hooks.binding,
                replace_on_changes=[] if pool.resizes_in_place else ["serverType"],
                replacement_trigger=str(pool.generation),
                protect=project.protection if key in self.protected else None,
                delete_before_replace=False,
            ),
        )
        if is_private:
            private_ip, mac = _inline(server, "ip"), _inline(server, "mac_address")
        else:
            attachment = attach(scope, key, server, network)
            private_ip, mac = attachment.ip, attachment.mac_address
        status_of = functools.partial(self.plan.status_of, pool=pool, index=index)
        host = Host(
            key=key,
            name=server.name,
            machine_id=server.id,
            size=server.server_type,
            login=self.login(key, server, private_ip if is_private or has_private_ssh else server.ipv4_address),
            exposed_host_key=True,
            private_ip=private_ip,
            link=PrivateInterface(mac=mac, gateway=network.gateway, cidr=network.cidr, is_default_route=is_private),
            labels=node_labels(pool),
            taints=pool.taints,
            annotations=pool.annotations,
            status=server.id.apply(status_of) if pool.is_control_plane else None,
        )
        return Machine(pool, server, host, self.bastion, has_private_ssh)


def node_labels(pool: Pool) -> dict[str, str]:
    return {**pool.labels, **({INGRESS_LABEL: "true"} if pool.ingress else {})}


def attach(scope: Scope, key: str, server: hcloud.Server, network: PrivateNetwork) -> hcloud.ServerNetwork:
    """Attaches a server to the network. Unlike an inline attachment, this resource is tried again after a failure."""
    # Deleting a server detaches it, so that needs no action of its own.
    options = scope.options(ignore_changes=["subnetId"], deleted_with=server)
    return hcloud.ServerNetwork(
        scope.name(key), server_id=numeric_id(server), subnet_id=network.subnet.id, opts=options
    )


def _inline(server: hcloud.Server, field: str) -> Output[str]:
    """Reads a field of a private server's network. A create that failed part-way leaves the server with no network."""

    def read(known: Sequence[Any]) -> str:
        networks, urn = known
        if not (value := (networks or [{}])[0].get(field)):
            raise KubeHetznerError(f"A server did not get its network. Replace it with: pulumi up --replace '{urn}'")
        return str(value)

    return Output.all(server.networks, server.urn).apply(read)
