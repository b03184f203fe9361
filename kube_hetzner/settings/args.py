"""The settings as types for editors and mypy. A test holds them to the definition in `model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from pulumi import Output

Deferrable = str | Output[str]


class NodesArgs(TypedDict, total=False):
    server_type: str
    image: str
    location: str
    locations: Sequence[str]
    labels: Mapping[str, str]
    taints: Sequence[str]
    annotations: Mapping[str, str]
    k3s_config: Mapping[str, Any]
    generation: int


class ControlPlaneArgs(NodesArgs, total=False):
    count: int
    schedulable: bool


class NodePoolArgs(NodesArgs, total=False):
    count: int
    max_unavailable: int


class ClusterNetworkArgs(TypedDict, total=False):
    pod_cidr: str
    service_cidr: str
    cluster_domain: str


class NetworkArgs(ClusterNetworkArgs, total=False):
    cidr: str


class ApiNamesArgs(TypedDict, total=False):
    hostname: Deferrable
    tls_sans: Sequence[Deferrable]
    credentials_generation: int


class ApiArgs(ApiNamesArgs, total=False):
    load_balancer: bool
    load_balancer_type: str


class IngressArgs(TypedDict, total=False):
    load_balancer: bool
    load_balancer_type: str
    proxy_protocol: bool
    pools: Sequence[str]


class FirewallArgs(TypedDict, total=False):
    ssh_sources: Sequence[str]
    api_sources: Sequence[str]


class SshArgs(TypedDict, total=False):
    authorized_keys: Sequence[Deferrable]


class S3Args(TypedDict, total=False):
    endpoint: Required[Deferrable]
    bucket: Required[Deferrable]
    access_key: Required[Deferrable]
    secret_key: Required[Deferrable]
    region: Deferrable
    folder: Deferrable


class BackupsArgs(TypedDict, total=False):
    enabled: bool
    schedule: str
    retention: int
    s3: S3Args


class RestoreArgs(TypedDict, total=False):
    snapshot: Required[str]
    k3s_token: Required[Deferrable]
    s3: S3Args


class ChartArgs(TypedDict, total=False):
    version: str
    repository: str
    chart: str
    values: Mapping[str, Any] | Output[Mapping[str, Any]]


class AddonArgs(ChartArgs, total=False):
    enabled: bool


class VolumesArgs(ChartArgs, total=False):
    default_storage_class: bool
    reclaim_policy: Literal["Delete", "Retain"]


class CsiArgs(AddonArgs, VolumesArgs, total=False):
    pass


class AddonsArgs(TypedDict, total=False):
    hcloud_token: Deferrable
    ccm: AddonArgs
    csi: CsiArgs
    traefik: AddonArgs


class K3sArgs(TypedDict, total=False):
    k3s_version: str
    k3s_download_url: str
    k3s_config: Mapping[str, Any]
    ssh: SshArgs
    backups: BackupsArgs
    drain_timeout: str
    drain_force: bool
    protect: bool


class K3sClusterArgs(K3sArgs, total=False):
    """The settings of a `K3sCluster`. All are optional; docs/settings.md gives their meaning and defaults."""

    hcloud_token: Deferrable
    location: str
    image: str
    control_plane: ControlPlaneArgs
    node_pools: Mapping[str, NodePoolArgs]
    network: NetworkArgs
    api: ApiArgs
    ingress: IngressArgs
    firewall: FirewallArgs
    addons: AddonsArgs
    restore: RestoreArgs
    generation: int


class SshLoginArgs(TypedDict, total=False):
    address: Required[Deferrable]
    host_key: Required[Deferrable]
    port: int
    user: str
    private_key: Deferrable
    passphrase: Deferrable


class SshHostArgs(SshLoginArgs, total=False):
    private_address: Required[Deferrable]
    bastion: SshLoginArgs
    labels: Mapping[str, str]
    taints: Sequence[str]
    annotations: Mapping[str, str]


class K3sBootstrapArgs(K3sArgs, total=False):
    """The settings of a `K3sBootstrap`. Hosts go by the names that their Nodes will have."""

    control_planes: Required[Mapping[str, SshHostArgs]]
    workers: Mapping[str, SshHostArgs]
    schedulable: bool
    max_unavailable: int
    cloud_provider: Literal["none", "external"]
    network: ClusterNetworkArgs
    api: ApiNamesArgs


class HetznerAddonsArgs(AddonsArgs, total=False):
    """The settings of `HetznerAddons`."""

    network_id: Deferrable
    location: str
    ingress_ip: Deferrable
