"""What the bootstrap is given: machines that exist, and what k3s should be on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output

from ..settings.kubernetes import Taint
from ..settings.model import K3sSettings, Restore


@dataclass(frozen=True)
class Login:
    address: Input[str]
    host_key: Input[str]
    private_key: Input[str] | None  # None leaves it to the SSH agent.
    passphrase: Input[str] | None = None
    user: str = "root"
    port: int = 22
    bastion: "Login | None" = None

    @property
    def known_hosts(self) -> list[Output[str]]:
        name = self.address if self.port == 22 else Output.format("[{}]:{}", self.address, self.port)
        return [Output.concat(name, " ", self.host_key), *(self.bastion.known_hosts if self.bastion else [])]


@dataclass(frozen=True)
class Link:
    """A routed private network, whose interface may come late or without an address."""

    mac: Input[str]
    gateway: str
    cidr: str


@dataclass(frozen=True)
class Host:
    key: str  # Names the host's resources, and outlives the machine.
    name: Input[str]  # Of its Node.
    machine_id: Input[str]  # Changes when the machine is a new one.
    login: Login
    private_ip: Input[str]
    labels: Mapping[str, str]
    taints: Sequence[Taint]
    annotations: Mapping[str, str]
    link: Link | None = None
    size: Input[str] = ""  # When this changes, the machine has been restarted.
    exposed_host_key: bool = False  # The login's host key can be read by others, so the node must make its own.


@dataclass(frozen=True)
class HostGroup:
    """Hosts that share a k3s configuration."""

    name: str
    hosts: Sequence[Host]
    k3s_config: Mapping[str, Any]
    max_unavailable: int = 1


@dataclass(frozen=True)
class Blueprint:
    settings: K3sSettings
    control_plane: HostGroup
    workers: Sequence[HostGroup]
    external_cloud_provider: bool
    cloud_provider_path: str  # The setting that decides it, for messages.
    balancer_ip: Output[str] | None = None
    # Private addresses of control planes that run now. When all are being replaced, no new one knows the cluster.
    living_control_planes: Input[Sequence[str]] = ()
    restore: Restore | None = None
    way_out: str = "destroy the cluster and build a new one"  # Of a setting that is fixed at founding.

    @property
    def hosts(self) -> list[Host]:
        return [host for group in (self.control_plane, *self.workers) for host in group.hosts]

    @property
    def api_names(self) -> list[Input[str]]:
        """What every control plane's certificate must name."""
        api = self.settings.api
        return [name for name in (api.hostname, self.balancer_ip, *api.tls_sans) if name is not None]

    @property
    def api_ip(self) -> Input[str]:
        return self.control_plane.hosts[0].login.address if self.balancer_ip is None else self.balancer_ip

    @property
    def api_host(self) -> Input[str]:
        return self.api_ip if self.settings.api.hostname is None else self.settings.api.hostname
