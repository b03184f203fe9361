"""The one definition of the settings and their defaults. docs/settings.md describes each."""

from ipaddress import IPv4Network
from typing import Annotated, Any, Literal

from pulumi import Output
from pydantic import AfterValidator, ValidatorFunctionWrapHandler, WrapValidator

from . import fields as f
from .k3s_options import K3sConfig
from .kubernetes import Annotations, Labels, Taints
from .section import Section

CONTROL_PLANE = "control-plane"
EVERYONE = ["0.0.0.0/0", "::/0"]

# A cluster keeps the defaults that it was founded with, so a release may change these three.
FOUNDING_DEFAULTS = {"image": "ubuntu-24.04", "k3s_version": "v1.36.4+k3s1", "server_type": "cx23"}


def _odd(count: int) -> int:
    if count % 2 == 0:
        raise ValueError(f"is {count}, but etcd needs an odd number. Use 1, or 3 to survive the loss of one.")
    return count


def _not_reserved(name: str) -> str:
    if name == CONTROL_PLANE:
        raise ValueError("is a reserved name. Use the control_plane setting, or another name.")
    return name


def _or_output(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    return value if isinstance(value, Output) else validate(value)


class Nodes(Section):
    server_type: f.ServerType | None = None
    image: f.Image | None = None
    location: f.Location | None = None
    locations: f.Many[f.Location] = []
    labels: Labels = {}
    taints: Taints = []
    annotations: Annotations = {}
    k3s_config: K3sConfig = {}
    generation: f.Count = 0


class ControlPlane(Nodes):
    count: Annotated[f.Count, AfterValidator(_odd)] = 1
    schedulable: bool | None = None


class NodePool(Nodes):
    count: f.Count = 1
    max_unavailable: f.Positive = 1


class ClusterNetwork(Section):
    pod_cidr: f.Ipv4Range = IPv4Network("10.42.0.0/16")
    service_cidr: f.Ipv4Range = IPv4Network("10.43.0.0/16")
    cluster_domain: f.Domain = "cluster.local"


class Network(ClusterNetwork):
    cidr: f.Ipv4Range = IPv4Network("10.0.0.0/16")


class ApiNames(Section):
    hostname: f.Host | None = None
    tls_sans: f.Many[f.Host] = []
    credentials_generation: f.Count = 0


class Api(ApiNames):
    load_balancer: bool = False
    load_balancer_type: f.BalancerType = "lb11"


class Ingress(Section):
    load_balancer: bool = False
    load_balancer_type: f.BalancerType = "lb11"
    proxy_protocol: bool = False
    pools: f.Many[f.Name] | None = None


class Firewall(Section):
    ssh_sources: f.Sources = EVERYONE
    api_sources: f.Sources = EVERYONE


class Ssh(Section):
    authorized_keys: f.Many[f.PublicKey] = []


class S3(Section):
    endpoint: f.S3Endpoint
    bucket: f.Word
    access_key: f.Word
    secret_key: f.Word
    region: f.Word | None = None
    folder: f.Word | None = None


class Backups(Section):
    enabled: bool = True
    schedule: f.Cron = "0 */12 * * *"
    retention: f.Positive = 5
    s3: S3 | None = None


class Restore(Section):
    snapshot: f.Snapshot
    k3s_token: f.K3sToken
    s3: S3 | None = None


class Chart(Section):
    version: f.ChartVersion | None = None
    repository: f.RepositoryUrl | None = None
    chart: f.Text | None = None
    values: Annotated[dict[str, Any], WrapValidator(_or_output)] = {}


class Addon(Chart):
    enabled: bool = True


class Volumes(Chart):
    default_storage_class: bool = True
    reclaim_policy: Literal["Delete", "Retain"] = "Delete"


class Csi(Addon, Volumes):
    pass


class Addons(Section):
    hcloud_token: f.Token | None = None
    ccm: Addon = Addon()
    csi: Csi = Csi()
    traefik: Addon = Addon()


class K3sSettings(Section):
    """What holds for k3s on any machines."""

    k3s_version: f.K3sVersion | None = None
    k3s_download_url: f.DownloadUrl = "https://github.com/k3s-io/k3s/releases/download"
    k3s_config: K3sConfig = {}
    network: ClusterNetwork = ClusterNetwork()
    api: ApiNames = ApiNames()
    ssh: Ssh = Ssh()
    backups: Backups = Backups()
    drain_timeout: f.Seconds = 300
    drain_force: bool = False
    protect: bool = False

    @property
    def protection(self) -> bool | None:
        """As a resource option, where False would lift the protection that a parent gives."""
        return self.protect or None


class Settings(K3sSettings):
    hcloud_token: f.Token | None = None
    location: f.Location = "nbg1"
    image: f.Image | None = None
    control_plane: ControlPlane = ControlPlane()
    node_pools: dict[Annotated[f.Name, AfterValidator(_not_reserved)], NodePool] = {}
    network: Network = Network()
    api: Api = Api()
    ingress: Ingress = Ingress()
    firewall: Firewall = Firewall()
    addons: Addons = Addons()
    restore: Restore | None = None
    generation: f.Count = 0


class SshLogin(Section):
    address: f.Host
    host_key: f.HostKey
    port: f.Port = 22
    user: f.User = "root"
    private_key: f.PrivateKey | None = None
    passphrase: f.Passphrase | None = None


class SshHost(SshLogin):
    private_address: f.Ipv4
    bastion: SshLogin | None = None
    labels: Labels = {}
    taints: Taints = []
    annotations: Annotations = {}


class BootstrapSettings(K3sSettings):
    control_planes: dict[f.NodeName, SshHost]
    workers: dict[f.NodeName, SshHost] = {}
    schedulable: bool | None = None
    max_unavailable: f.Positive = 1
    cloud_provider: Literal["none", "external"] = "none"


class AddonsSettings(Addons):
    network_id: f.NetworkId | None = None
    location: f.Location = "nbg1"
    ingress_ip: f.Ipv4 | None = None
