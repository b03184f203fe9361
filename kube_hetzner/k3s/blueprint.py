"""What the bootstrap is given: machines that exist, and what k3s should be on them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network
from typing import Any, Literal

from pulumi import Input, Output, Resource

from ..engine.frozen import Frozen
from ..settings.model import K3sSettings, LocalStorage, NodeSetup, Restore
from ..settings.values.kubernetes import Taint
from .key_ring import KeyRing

# What a machine was when this `up` began. A replacement counts as new until its predecessor is gone.
HostStatus = Literal["running", "new", "down"]


@dataclass(frozen=True)
class HostLogin:
    address: Input[str]
    host_key: Input[str]
    private_key: Input[str] | None  # None leaves it to the SSH agent.
    passphrase: Input[str] | None = None
    user: str = "root"
    port: int = 22
    bastion: "HostLogin | None" = None
    # Says why the machine cannot answer, and what to do, where its owner knows the cause without dialling it.
    outage: Callable[[], Awaitable[str | None]] | None = None

    @property
    def known_hosts(self) -> list[Output[str]]:
        name = self.address if self.port == 22 else Output.format("[{}]:{}", self.address, self.port)
        return [Output.concat(name, " ", self.host_key), *(self.bastion.known_hosts if self.bastion else [])]


@dataclass(frozen=True)
class PrivateInterface:
    """A routed private network, whose interface may come late or without an address."""

    mac: Input[str]
    gateway: Input[str]
    cidr: Input[str]
    is_default_route: bool = False  # The host has no other interface.

    def line(self, address: Input[str]) -> Output[str]:
        """Returns the interface as the node's own script reads it."""
        route = " way-out" if self.is_default_route else ""
        return Output.concat(address, " ", self.mac, " ", self.gateway, " ", self.cidr, route, "\n")


@dataclass(frozen=True)
class Vlan:
    """How a host from outside the cloud reaches the private network: through its subnet's first address."""

    number: int
    subnet: IPv4Network
    network: Input[str]

    def line(self, address: Input[str]) -> Output[str]:
        """Returns the VLAN as the host's own script reads it."""
        subnet = self.subnet
        return Output.format("{} {}/{} {} {}\n", self.number, address, subnet.prefixlen, str(subnet[1]), self.network)


@dataclass(frozen=True)
class Host:
    key: str  # Names the host's resources, and outlives the machine.
    name: Input[str]  # The name of its Node in Kubernetes.
    machine_id: Input[str]  # Changes when the machine is replaced.
    login: HostLogin
    private_ip: Input[str]
    labels: Mapping[str, str]
    taints: Sequence[Taint]
    annotations: Mapping[str, str]
    link: PrivateInterface | None = None
    vlan: Vlan | None = None  # In place of `link`, for a dedicated server.
    size: Input[str] = ""  # When this changes, the machine has been restarted.
    exposed_host_key: bool = False  # The login's host key can be read by others, so the node must make its own.
    status: Output[HostStatus] | None = None  # None where the machine's owner cannot tell.


@dataclass(frozen=True)
class GatewayHost:
    """The way in to hosts with no public address, and their way out."""

    machine_id: Input[str]
    login: HostLogin  # Its host key is in user data, so the gateway must make its own.
    private_ip: Input[str]
    link: PrivateInterface
    forwards_api: bool
    route: Resource


@dataclass(frozen=True)
class NodeTemplate:
    """The pattern for hosts that an autoscaler makes, and that join by themselves."""

    template_hash: str  # Changes with what a server cannot change. Nodes with another hash are removed.
    labels: Mapping[str, str]
    taints: Sequence[Taint]
    annotations: Mapping[str, str]
    link: PrivateInterface


@dataclass(frozen=True)
class HostGroup:
    """Hosts that share a k3s configuration."""

    name: str
    hosts: Sequence[Host]
    k3s_config: Mapping[str, Any]
    max_unavailable: int = 1
    node_setup: NodeSetup = field(default_factory=NodeSetup)
    template: NodeTemplate | None = None
    path: str = ""  # Where its settings are, for messages.
    floating_ips: Sequence[Input[str]] = ()  # A host must answer on each of these addresses that it is given.
    packet_filter: Input[str] | None = None  # What dedicated servers accept from the internet, as nftables rules.
    # The IPv4 ranges that pods must not reach. None leaves what the hosts forward to their owner.
    blocked_for_pods: Sequence[str] | None = None

    @property
    def is_dedicated(self) -> bool:
        """Tells whether the hosts are the user's, which the cloud controller must leave alone."""
        return self.packet_filter is not None


@dataclass(frozen=True)
class Blueprint:
    settings: K3sSettings
    control_plane: HostGroup
    workers: Sequence[HostGroup]
    external_cloud_provider: bool
    frozen: Sequence[Frozen]  # The settings that cannot change once the cluster exists.
    front_ip: Input[str] | None = None  # The API's load balancer, gateway or Floating IP.
    has_api_load_balancer: bool = False
    private_api: bool = False
    gateway: GatewayHost | None = None
    cni: str = "flannel"
    encrypt: bool = False
    os_updates: bool | None = None  # None leaves them to the machines' owner.
    # Private addresses of control planes that run now. When all are being replaced, no new host knows the cluster.
    running_control_planes: Input[Sequence[str]] = ()
    # An SSH key that opens every host on the private network. With it, the coordinator joins and updates the workers.
    node_key: Input[str] | None = None
    key_ring: KeyRing | None = None  # Once that key has been rotated. A host's login then has the key that works.
    restore: Restore | None = None
    mtu: int | None = None  # Of the private interfaces, where it is not the network's usual MTU.
    local_storage: LocalStorage = field(default_factory=LocalStorage)
    api_was_silent: bool = False  # The cluster exists, and its API did not answer when this run began.
    has_own_machines: bool = False  # The user made the hosts, so they may have been in a cluster before.

    @property
    def hosts(self) -> list[Host]:
        return [host for group in (self.control_plane, *self.workers) for host in group.hosts]

    @property
    def api_names(self) -> list[Input[str]]:
        """Returns the names that every control plane's certificate must have."""
        api = self.settings.api
        return [name for name in (api.hostname, self.front_ip, *api.tls_sans) if name is not None]

    @property
    def api_ip(self) -> Input[str]:
        if self.front_ip is not None:
            return self.front_ip
        first = self.control_plane.hosts[0]
        return first.private_ip if self.private_api else first.login.address

    @property
    def api_host(self) -> Input[str]:
        return self.api_ip if self.settings.api.hostname is None else self.settings.api.hostname
