"""The one definition of the settings. `make settings` writes the types, the JSON Schema and the manual from it."""

from ipaddress import IPv4Network
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, PlainValidator, ValidationInfo, model_validator

from ..common.volume_backups import SNAPSHOTS_FOLDER
from .k3s_options import K3sConfig
from .section import Section
from .values import fields as f
from .values.files import FROM_ITS_FILE, ChartValues, FileContent, from_file
from .values.kubernetes import Annotations, HcloudLabels, Labels, Taints
from .values.manifests import Manifest, is_inline, read_inline, read_objects

EVERYONE = ["0.0.0.0/0", "::/0"]
CLOUD_MTU, VSWITCH_MTU = 1450, 1400

# A cluster keeps the defaults that it was created with, so a release may change these three. The server type is used
# only when Hetzner's prices or stock are not known.
INITIAL_DEFAULTS = {"image": "ubuntu-24.04", "k3s_version": "v1.36.6+k3s1", "server_type": "cx23"}


def _odd(count: int) -> int:
    if count % 2 == 0:
        raise ValueError(f"is {count}, but etcd needs an odd number. Use 1, or 3 to survive the loss of one.")
    return count


class File(Section):
    file: f.LocalPath | None = None
    """The path of a text file to copy to the nodes, relative to the project's folder. Set this or `content`, and not
    both."""
    secret: f.Switch = False
    """Treats the file's text as if it had been set with `--secret`. A `file` that holds a private key is always treated
    so."""
    content: FileContent = FROM_ITS_FILE
    """The text of the file, which is written exactly as it is given."""
    mode: f.FileMode = "0644"
    """The file's permissions in octal. Put them in quotes, such as `"0600"`."""


class NodeSetup(Section):
    files: dict[f.FilePath, File] = {}
    """Files to write on each node, by their absolute paths. They are written before packages are installed and commands
    run."""
    packages: f.Many[f.Package] = []
    """Packages to install with apt on each node."""
    commands: f.Many[f.Command] = []
    """Commands that bash runs as root on each node before k3s starts. They run again after any change of `node_setup`,
    so they must be safe to repeat."""
    post_commands: f.Many[f.Command] = []
    """Commands that bash runs as root on each node once it has registered with Kubernetes."""


class Nodes(Section):
    server_type: f.ServerType | None = None
    """The Hetzner server type of these nodes, x86 or Arm, such as `cx33`. Changing it replaces them, but resizes a lone
    control plane. Default: the type that they have, or at first the cheapest with 4 GB in stock."""
    image: f.Image | None = None
    """The Ubuntu or Debian image of these nodes. Changing it replaces them. Default: the cluster's `image`."""
    location: f.Location | None = None
    """The Hetzner location of these nodes, such as `fsn1`. Changing it replaces them. Default: the cluster's
    `location`."""
    locations: f.Many[f.Location] = []
    """Several Hetzner locations, over which these nodes are spread in turn. Set this or `location`, and not both."""
    labels: Labels = {}
    """Kubernetes labels for these nodes. The prefix `kube-hetzner/` is reserved."""
    taints: Taints = []
    """Kubernetes taints for these nodes, written as for kubectl: `key=value:NoSchedule`."""
    annotations: Annotations = {}
    """Kubernetes annotations for these nodes. The prefix `kube-hetzner/` is reserved."""
    k3s_config: K3sConfig = {}
    """Options of k3s's config.yaml for these nodes. They override those of the cluster, and lists are combined."""
    node_setup: NodeSetup = NodeSetup()
    """Files, packages and commands for these nodes. They are applied after those of the cluster."""
    generation: f.Count = 0
    """Change this number to replace these nodes with new servers."""


class ControlPlane(Nodes):
    count: Annotated[f.Count, AfterValidator(_odd)] = 1
    """The number of control plane nodes, which must be odd. Three survive the loss of one."""
    schedulable: f.Switch | None = None
    """Whether the control plane nodes also run your workloads. Default: yes, unless some pool has a static node and no
    taint that keeps pods off."""


class Autoscale(Section):
    min: f.Count
    """The fewest nodes that the autoscaler keeps in the pool. It may be 0."""
    max: f.Positive
    """The most nodes that the autoscaler orders for the pool. All of them count towards the network's limit of 100
    servers and load balancers."""


class MachineLogin(Section):
    host_key: f.HostKey
    """This host's public SSH host key, which must be Ed25519 or ECDSA."""
    port: f.Port = 22
    """The port on which this host's SSH server listens."""
    user: f.User = "root"
    """The user to log in as. Any other than `root` needs sudo without a password."""
    private_key: f.PrivateKey | None = None
    """The content of the SSH private key to log in with. Default: the keys of your SSH agent."""
    passphrase: f.Verbatim | None = None
    """The passphrase of the SSH private key, if it is encrypted."""


class DedicatedHost(MachineLogin):
    address: f.Ipv4
    """The public IPv4 address at which Pulumi reaches this host over SSH."""
    private_address: f.PlainIpv4
    """The address that this host gets on the vSwitch. Choose one in `network.vswitch.cidr`, but not its first."""


class NodePool(Nodes):
    count: f.Count = 1
    """The number of nodes in the pool, which may be 0. A cluster has at most 100 servers and load balancers."""
    autoscale: Autoscale | None = None
    """Lets the cluster autoscaler add and remove the pool's nodes. Set this or `count`, and not both."""
    hosts: dict[f.NodeName, DedicatedHost] | None = None
    """Dedicated servers of your own on `network.vswitch`, by the name of their Node, in place of `count`. They are
    never deleted or wiped."""
    max_unavailable: f.Positive = 1
    """How many of the pool's nodes may be drained or restarted at the same time."""


class ClusterNetwork(Section):
    pod_cidr: f.Ipv4Range = IPv4Network("10.42.0.0/16")
    """The address range for pods, of which each node takes a /24. It is immutable."""
    service_cidr: f.Ipv4Range = IPv4Network("10.43.0.0/16")
    """The address range for Kubernetes Services. It is immutable."""
    cluster_domain: f.Domain = "cluster.local"
    """The DNS domain of the cluster's Services. It is immutable."""


class Vswitch(Section):
    id: f.Positive
    """The id of a vSwitch in Hetzner Robot, which is coupled to the cluster's network."""
    vlan: f.Vlan
    """The VLAN id of the vSwitch, from 4000 to 4091."""
    cidr: f.Ipv4Range
    """The address range of the dedicated servers, such as `10.0.1.0/24`. It must be a free part of the network's."""


class Network(ClusterNetwork):
    cidr: f.Ipv4Range = IPv4Network("10.0.0.0/16")
    """The address range of the Hetzner network, whose first /24 the nodes use. It is immutable, even in a rebuild."""
    existing_id: f.NetworkId | None = None
    """The id of a Hetzner network of yours, to use in place of a new one. The nodes take its first free /24. It is
    immutable, even in a rebuild."""
    private_nodes: f.Switch = False
    """Gives the nodes no public address, and adds a gateway server for NAT and SSH. It is immutable."""
    gateway_server_type: f.ServerType | None = None
    """The server type of the gateway in front of private nodes. Changing it resizes the gateway. Default: the cheapest
    in stock when it is ordered."""
    cni: Annotated[Literal["flannel", "cilium"], f.any_case] = "flannel"
    """The network plugin (CNI) for pods: `flannel` or `cilium`. It is immutable."""
    encrypt: f.Switch = False
    """Encrypts the pods' traffic between nodes with WireGuard. With flannel, it is immutable."""
    vswitch: Vswitch | None = None
    """The vSwitch of the dedicated servers that pools list as `hosts`."""
    mtu: f.Mtu | None = None
    """The MTU of the nodes' private interfaces, from which that of the pods follows. It is immutable. Default: 1400
    with a `vswitch`, and else 1450."""
    private_ssh: f.Switch = False
    """Closes SSH to the internet. Pulumi then logs in at the private addresses, so it must run inside the network or
    over a VPN. It needs `api.private`."""
    blocked_for_pods: f.Many[f.Ipv4Addresses] = ["169.254.169.254/32"]
    """The addresses or CIDR ranges that pods on cloud servers cannot reach, unless they use the host's network. The
    default is the metadata service, which has the user data. Your list replaces it, and `[]` blocks nothing."""

    @property
    def effective_mtu(self) -> int:
        return self.mtu or (VSWITCH_MTU if self.vswitch else CLOUD_MTU)


class ApiNames(Section):
    hostname: f.Host | None = None
    """A DNS name for the Kubernetes API, which the kubeconfig then uses. Unless it is in `dns.zone`, point it at the
    output `api_ip`; `up` waits 5 minutes for that."""
    tls_sans: f.Many[f.Host] = []
    """Further host names and addresses for the certificate of the Kubernetes API."""
    credentials_generation: f.Count = 0
    """Change this number to rotate the admin kubeconfig. All earlier ones are revoked."""


class Api(ApiNames):
    load_balancer: f.Switch = False
    """Puts a Hetzner load balancer in front of the Kubernetes API, and closes port 6443 of the nodes."""
    load_balancer_type: f.BalancerType = "lb11"
    """The Hetzner type of the API's load balancer."""
    floating_ip: f.FloatingIp = False
    """Gives the Kubernetes API a Floating IP, which outlives every server and fails over with `healing`. `true`
    orders one, and an address names one of yours, which is never deleted."""
    private: f.Switch = False
    """Makes the Kubernetes API answer only inside the private network, where Pulumi must then run."""


class TargetPorts(Section):
    http: f.Port = 80
    """The port of the nodes to which the ingress load balancer sends its port 80."""
    https: f.Port = 443
    """The port of the nodes to which the ingress load balancer sends its port 443."""


class ExtraPort(Section):
    port: f.Port
    """The TCP port to open, which is the same on the load balancer and on the nodes."""
    proxy_protocol: f.Switch = False
    """Uses the PROXY protocol between the load balancer and Traefik on this port."""


class Ingress(Section):
    load_balancer: f.Switch = False
    """Puts a Hetzner load balancer in front of the ingress nodes. Without one, Traefik answers on their ports 80 and
    443."""
    load_balancer_type: f.BalancerType = "lb11"
    """The Hetzner type of the ingress load balancer. An `lb11` takes 25 nodes and 5 ports."""
    load_balancer_id: f.BalancerId | None = None
    """The id of a load balancer of yours, to use in place of a new one. Its network, services and targets become the
    cluster's. It is never deleted or resized."""
    floating_ip: f.FloatingIp = False
    """Gives ingress a Floating IP, which outlives every server and fails over with `healing`. `true` orders one, and
    an address names one of yours, which is never deleted."""
    proxy_protocol: f.Switch = False
    """Uses the PROXY protocol between the load balancer and Traefik, so that pods see the client's address."""
    pools: f.Many[f.Name] | None = None
    """The names of the pools whose nodes receive ingress traffic. Default: every pool that no taint closes to pods, and
    a schedulable control plane."""
    target_ports: TargetPorts = TargetPorts()
    """The ports of the nodes to which the load balancer sends HTTP and HTTPS, for an ingress controller of your own."""
    extra_ports: dict[f.PortName, ExtraPort] = {}
    """Further TCP ports to open for ingress, by name. Each becomes an entry point of Traefik with that name."""

    @property
    def ports(self) -> list[int]:
        return [80, 443, *(extra.port for extra in self.extra_ports.values())]


class Dns(Section):
    zone: f.Zone
    """The name of a DNS zone that exists at Hetzner, such as `example.com`. It is never deleted. If `api.hostname` is
    in this zone, it gets its records too."""
    names: f.Many[f.RecordName] = []
    """The full DNS names to point at the ingress address, such as `example.com` and `*.example.com`."""
    hcloud_token: f.Token | None = None
    """A Hetzner API token of the project that holds the DNS zone. Default: the token that Pulumi uses."""


class FirewallRule(Section):
    protocol: Annotated[Literal["tcp", "udp", "icmp", "esp", "gre"], f.any_case] = "tcp"
    """The protocol that this rule allows: `tcp`, `udp`, `icmp`, `esp` or `gre`."""
    port: f.PortRange | None = None
    """The port or range that this rule opens, such as `5432` or `8000-8100`. Only `tcp` and `udp` take one."""
    sources: f.Sources
    """The addresses or CIDR ranges from which this rule allows traffic."""
    description: f.Description | None = None
    """A description of this rule, which the Hetzner Console shows."""


class Firewall(Section):
    ssh_sources: f.Sources = [*EVERYONE]
    """The addresses or CIDR ranges that may connect over SSH. They must include the machine that runs Pulumi."""
    api_sources: f.Sources = [*EVERYONE]
    """The addresses or CIDR ranges that may reach the Kubernetes API. They must include the machine that runs Pulumi.
    Hetzner cannot restrict a public load balancer, so that combination is refused."""
    extra_rules: f.Many[FirewallRule] = []
    """Further inbound firewall rules, which apply to every node."""


class Ssh(Section):
    authorized_keys: f.Many[f.PublicKey] = []
    """The SSH public keys of people who may log in as `root`, or the paths of their .pub files. Pulumi has a key of its
    own."""
    key_generation: f.Count = 0
    """Change this number to rotate the cluster's own SSH keys. The earlier ones then open no machine."""


class Mirror(Section):
    endpoint: f.Many[f.DownloadUrl] = []
    """The URLs of this registry's mirrors. They are tried in order, before the registry itself."""
    rewrite: dict[f.Text, f.Text] = {}
    """Renames images for the mirror. Each key is a regular expression, and its value is the replacement."""


class RegistryAuth(Section):
    username: f.Word | None = None
    """The user name with which nodes log in to this registry."""
    password: f.Password | None = None
    """The password or token with which nodes log in to this registry. It is kept secret."""
    auth: f.BasicAuth | None = None
    """The login for this registry as `username:password` in base64, in place of those two settings."""


class RegistryTls(Section):
    ca_file: f.FilePath | None = None
    """The path on the node of the CA certificate to trust for this registry. `node_setup.files` can put it there."""
    cert_file: f.FilePath | None = None
    """The path on the node of a client certificate for this registry."""
    key_file: f.FilePath | None = None
    """The path on the node of the private key for this registry's client certificate."""
    insecure_skip_verify: f.Switch = False
    """Accepts any certificate from this registry, without verifying it."""


class Registry(Section):
    auth: RegistryAuth | None = None
    """The credentials with which nodes log in to this registry."""
    tls: RegistryTls | None = None
    """The TLS certificates that nodes use with this registry."""


class Registries(Section):
    embedded_mirror: f.Switch = False
    """Lets nodes pull images from each other, for the registries in `mirrors`, or for all if that is empty. It is
    immutable."""
    mirrors: dict[f.RegistryName, Mirror] = {}
    """Mirrors to pull images from, by the registry's name, as in k3s's registries.yaml."""
    configs: dict[f.RegistryName, Registry] = {}
    """Credentials and TLS settings, by the registry's name, as in k3s's registries.yaml."""


class S3(Section):
    endpoint: f.S3Endpoint
    """The host name of the S3 service, such as `fsn1.your-objectstorage.com`. Start it with `http://` to use no TLS."""
    bucket: f.Word
    """The name of the S3 bucket, which must already exist."""
    access_key: f.Word
    """The access key for the S3 bucket. It is kept secret."""
    secret_key: f.Word
    """The secret key for the S3 bucket. It is kept secret."""
    region: f.Word | None = None
    """The region of the S3 bucket. Default: the endpoint's at Hetzner and AWS, and `us-east-1` elsewhere."""
    folder: f.Word | None = None
    """The folder in the bucket that holds the snapshots. Several clusters may share one. Default: none, or `etcd` once
    `backups.volumes.enabled` is set."""


class EtcdBackups(Section):
    enabled: f.Switch = True
    """Whether to take snapshots of etcd, on a schedule and before each upgrade."""
    schedule: f.Cron = "0 */12 * * *"
    """When snapshots of etcd are taken: five cron fields or a name such as `@daily`, after an optional
    `CRON_TZ=Zone`."""
    retention: f.Positive = 5
    """How many scheduled snapshots each control plane node keeps, on its disk and in the bucket."""
    s3: S3 | None = None
    """An S3 bucket to upload the snapshots to. Without one, they are only on the control plane nodes' disks."""


class BackupSource(Section):
    folder: f.BackupFolder
    """The other cluster's folder in the bucket, which is its output `volume_backup_folder`."""
    s3: S3 | None = None
    """The S3 bucket that holds that folder. Its keys must also write to `restores/` there. Default: `backups.s3`."""


class VolumeBackups(Section):
    enabled: f.Switch = False
    """Whether Velero copies the namespaces, with the data of their claims, to the bucket of `backups.s3`."""
    schedule: f.VeleroCron = "0 3 * * *"
    """When the volumes are copied, in UTC: five cron fields or a name such as `@daily`, after an optional
    `CRON_TZ=Zone`."""
    keep_days: f.Days = 14
    """For how many days each backup is kept. A change holds for the backups that are taken after it."""
    namespaces: f.Many[f.Name] = []
    """The only namespaces to back up. Default: all."""
    exclude_namespaces: f.Many[f.Name] = []
    """Namespaces to leave out of the backups."""
    include_secrets: f.Switch = True
    """Whether the backups hold Secrets. That needs a bucket which encrypts with a customer's key (SSE-C). Changing it
    starts a new folder."""
    password: f.BackupPassword | None = None
    """The password of the backups, which cannot change while there is one. Default: the one that the cluster has, or a
    random one at first."""
    restore_from: BackupSource | None = None
    """The backups of another cluster or generation, which this cluster only reads. While it is set, a new claim gets no
    volume until its namespace is restored."""


class Backups(EtcdBackups):
    volumes: VolumeBackups = VolumeBackups()
    """Backups of the data on volumes."""

    @model_validator(mode="after")
    def _keep_snapshots_apart(self) -> Self:
        """Gives the snapshots a folder. k3s takes all that lies below its folder for snapshots, and asks about each."""
        if self.s3 and self.s3.folder is None and "enabled" in self.volumes.model_fields_set:
            return self.model_copy(update={"s3": self.s3.model_copy(update={"folder": SNAPSHOTS_FOLDER})})
        return self


class Restore(Section):
    snapshot: f.Snapshot | None = None
    """The name of the snapshot to restore, as it is in the bucket, without its folder. Set this or `file`, and not
    both."""
    file: f.LocalPath | None = None
    """The path of a snapshot to restore, on the machine that runs Pulumi and relative to the project's folder. It is
    needed only until the cluster exists."""
    k3s_token: f.K3sToken
    """The output `k3s_token` of the stack that took the snapshot, which cannot be opened without it."""
    s3: S3 | None = None
    """The S3 bucket that holds the snapshot to restore. Default: `backups.s3`."""


class Chart(Section):
    version: f.ChartVersion | None = None
    """The exact version of this add-on's Helm chart. Default: the one that this library pins."""
    repository: f.RepositoryUrl | None = None
    """The URL of the Helm repository to get this add-on's chart from. It may start with `oci://`. Default: the upstream
    project's."""
    chart: f.ChartName | None = None
    """The name of this add-on's Helm chart in its repository. Default: the upstream project's."""
    values_file: f.LocalPath | None = None
    """The path of a file with Helm values for this add-on, relative to the project's folder. They are kept secret, and
    `values` overrides them."""
    values: ChartValues = {}
    """Helm values for this add-on, which override ours. Mappings are merged key by key, and a list replaces ours."""


class Addon(Chart):
    enabled: f.Switch = True
    """Whether to install this add-on. For `ccm`, it is immutable."""


class StorageClass(Section):
    encrypted: f.Switch = False
    """Encrypts this class's new volumes with LUKS."""
    reclaim_policy: f.ReclaimPolicy = "Delete"
    """What happens to a volume of this class when its claim is deleted: `Delete` or `Retain`."""
    default: f.Switch = False
    """Makes this the cluster's default StorageClass, in place of `hcloud-volumes`."""
    file_system: Annotated[Literal["ext4", "xfs"], f.any_case] = "ext4"
    """The file system of this class's new volumes: `ext4` or `xfs`."""


class Volumes(Chart):
    default_storage_class: f.Switch = True
    """Whether `hcloud-volumes` is the cluster's default StorageClass. Default: yes, unless you make another class the
    default."""
    reclaim_policy: f.ReclaimPolicy = "Delete"
    """What happens to a Hetzner volume when its PersistentVolumeClaim is deleted: `Delete` or `Retain`."""
    storage_classes: dict[f.ClassName, StorageClass] = {}
    """Further StorageClasses of Hetzner volumes, by name."""
    encryption_passphrase: f.VolumePassphrase | None = None
    """The passphrase of all encrypted volumes, which cannot change while there is one. Default: the one that the
    cluster has, or a random one at first."""

    @property
    def has_passphrase(self) -> bool:
        return self.encryption_passphrase is not None or any(each.encrypted for each in self.storage_classes.values())


class Csi(Addon, Volumes):
    pass


class LocalStorage(Section):
    enabled: f.Switch = False
    """Whether k3s runs its provisioner of volumes on the nodes' own disks, whose StorageClass is `local-path`."""
    default_storage_class: f.Switch = False
    """Makes `local-path` the cluster's default StorageClass, in place of `hcloud-volumes`."""
    disposable_claims: f.Many[f.ClaimPattern] = []
    """The claims that may be deleted with their node, as `NAMESPACE/NAME`, where `*` stands for any text. A node that
    holds the local volume of any other claim is not removed."""


class Traefik(Addon):
    redirect_to_https: f.Switch = False
    """Answers every HTTP request with a permanent redirect to HTTPS."""
    gateway_api: f.Switch = False
    """Adds the Gateway `traefik/traefik`, which serves HTTPRoutes from any namespace. The CRDs that this installs are
    never deleted."""
    gateway_hosts: f.Many[f.RecordName] | None = None
    """The DNS names that the Gateway serves over HTTPS, each with a certificate from the issuer `letsencrypt`. Default:
    those of `dns.names` that the issuer can prove."""
    gateway_download_url: f.DownloadUrl = "https://raw.githubusercontent.com/kubernetes-sigs/gateway-api"
    """Where a control plane downloads the CRDs of the Gateway API. A mirror needs the files
    `VERSION/config/crd/standard/*.yaml`."""
    nginx_compatibility: f.Switch = False
    """Has Traefik also serve the Ingresses of the class `nginx`, with most annotations of ingress-nginx."""

    @property
    def has_gateway(self) -> bool:
        return self.enabled and self.gateway_api


class CertManager(Chart):
    enabled: f.Switch = False
    """Whether to install cert-manager, with its CRDs."""
    acme_email: f.Email | None = None
    """Your e-mail address for Let's Encrypt. Setting it creates the ClusterIssuer `letsencrypt`."""
    acme_staging: f.Switch = False
    """Gets certificates from Let's Encrypt's staging server, which is for tests and which browsers do not trust."""
    dns01: f.Switch = False
    """Has the issuer prove names in `dns.zone` by DNS-01, which wildcard certificates need. This stores a token for the
    zone's project in the cluster."""


class Kured(Chart):
    enabled: f.Switch = False
    """Whether to install kured, which drains and reboots the nodes whose updates need it, one at a time."""
    days: f.Many[f.Weekday] = []
    """The days of the week on which kured may reboot nodes, such as `sat`. Default: every day."""
    start_time: f.TimeOfDay | None = None
    """The time of day from which kured may reboot nodes. Put it in quotes, such as `"02:00"`."""
    end_time: f.TimeOfDay | None = None
    """The time of day after which kured starts no reboot. Put it in quotes, such as `"05:00"`."""
    time_zone: f.TimeZone = "UTC"
    """The time zone of kured's reboot window, such as `Europe/Berlin`."""


class Monitoring(Chart):
    enabled: f.Switch = False
    """Whether to install kube-prometheus-stack, with Prometheus and Grafana. Its volume of 20 GB bills."""


class Addons(Section):
    hcloud_token: f.Token | None = None
    """A separate Hetzner API token for the add-ons, which is stored in the cluster. Default: the token that Pulumi
    uses."""
    ccm: Addon = Addon()
    """Hetzner's cloud controller manager, which initializes nodes and creates load balancers for Services."""
    csi: Csi = Csi()
    """Hetzner's CSI driver, which provides persistent volumes."""
    traefik: Traefik = Traefik()
    """Traefik, the ingress controller that routes HTTP and HTTPS to your Services."""
    cert_manager: CertManager = CertManager()
    """cert-manager, which gets TLS certificates from Let's Encrypt and other issuers."""


class ClusterAddons(Addons):
    local_storage: LocalStorage = LocalStorage()
    """Volumes on the nodes' own disks, which are fast and free, and are lost with their node."""
    dns_webhook: Chart = Chart()
    """The Helm chart of Hetzner's webhook for cert-manager, which is installed when `cert_manager.dns01` is on."""
    kured: Kured = Kured()
    """kured, which reboots nodes after the updates that need it."""
    autoscaler: Chart = Chart()
    """The Helm chart of the cluster autoscaler, which is installed when a pool has `autoscale`."""
    cilium: Chart = Chart()
    """The Helm chart of Cilium, which is installed when `network.cni` is `cilium`."""
    velero: Chart = Chart()
    """The Helm chart of Velero, which is installed when `backups.volumes.enabled` is on."""
    monitoring: Monitoring = Monitoring()
    """Prometheus and Grafana, for graphs and further alerts."""


class Alerts(Section):
    webhook: f.SecretUrl | None = None
    """The URL to which the control planes send each problem when it starts, daily, and when it ends. It is kept secret,
    and may start with `http://`."""
    format: Annotated[Literal["slack", "discord", "ntfy", "json"], f.any_case] | None = None
    """The form that the webhook takes: `slack`, `discord`, `ntfy` or `json`. Default: that of the service whose public
    host name the URL has, and else `json`."""
    heartbeat: f.SecretUrl | None = None
    """A URL that is called each minute while the cluster can be checked, for a service that reports when the calls
    stop. It is kept secret."""

    @property
    def is_on(self) -> bool:
        return self.webhook is not None or self.heartbeat is not None


class Healing(Section):
    enabled: f.Switch = False
    """Whether the control planes move the pods, volumes and Floating IPs of a dead node, and switch a server that hangs
    off and on again."""


class UserChart(Section):
    chart: f.ChartName
    """The name of the Helm chart in its repository, or its `oci://` address."""
    version: f.ChartVersion
    """The exact version of the Helm chart to install."""
    repository: f.RepositoryUrl | None = None
    """The URL of the Helm repository that has the chart. It may start with `oci://`."""
    namespace: f.Name | None = None
    """The namespace to install the release in, which is created if it is missing. Default: the release's name."""
    values_file: f.LocalPath | None = None
    """The path of a file with Helm values for this release, relative to the project's folder. They are kept secret, and
    `values` overrides them."""
    values: ChartValues = {}
    """The Helm values for this release, as they would stand in a values.yaml."""
    depends_on: f.Many[f.Name] = []
    """The names of other releases in `charts` that must be installed before this one."""


class ManifestFile(Section):
    file: f.LocalPath
    """The path of a YAML or JSON file with Kubernetes objects, relative to the project's folder."""
    namespace: f.Name | None = None
    """The namespace for the file's objects that name none. It is not created. Default: `default`."""
    secret: f.Switch = False
    """Keeps every object of the file secret in the state and the preview. A Secret is always kept so."""


def _manifest(value: object, info: ValidationInfo) -> Manifest:
    if is_inline(value):
        return read_inline(value)
    given = ManifestFile.model_validate(value)
    objects = from_file(given.file, info, lambda content: read_objects(content, given.namespace))
    return Manifest(objects or [], given.secret, file=given.file)


class K3sSettings(Section):
    """What holds for k3s on any machines."""

    k3s_version: f.K3sVersion | None = None
    """The exact k3s release to run, best from 1.33 to 1.37. Raising it upgrades the cluster. Default: the one that the
    cluster runs, or `v1.36.6+k3s1` at first."""
    ignore_removed: f.Many[f.RemovedName] = []
    """The names of flags, feature gates and APIs that need not stop an upgrade to a version which has removed them."""
    hardening: Annotated[Literal["standard", "cis", "none"], f.any_case] | None = None
    """The hardening profile: `standard`, `cis` or `none`. Changing it restarts k3s, one node at a time. Default:
    `standard`, or `none` for a cluster that is older than this setting."""
    k3s_download_url: f.DownloadUrl = "https://github.com/k3s-io/k3s/releases/download"
    """Where nodes download k3s. A mirror needs the layout and the checksum files of k3s's GitHub releases."""
    k3s_config: K3sConfig = {}
    """Options of k3s's config.yaml, for all nodes. Changing them restarts k3s, one node at a time."""
    network: ClusterNetwork = ClusterNetwork()
    """The address ranges and the DNS domain inside the cluster."""
    api: ApiNames = ApiNames()
    """The host names of the Kubernetes API, and its admin credentials."""
    ssh: Ssh = Ssh()
    """Who may log in to the nodes over SSH."""
    node_setup: NodeSetup = NodeSetup()
    """Files, packages and commands for all nodes. All of it is applied again when any of it changes."""
    registries: Registries = Registries()
    """Mirrors and credentials for container image registries. Changing them restarts k3s, one node at a time."""
    backups: EtcdBackups = EtcdBackups()
    """When snapshots of etcd are taken, and where they are kept."""
    drain_timeout: f.Seconds = 300
    """How long to wait for the pods of each node that is removed. After that, `up` stops and keeps the server. Default:
    `5m`."""
    drain_force: f.Switch = False
    """Removes a node even if its pods have not been evicted within `drain_timeout`."""
    protect: f.Switch = False
    """Deletion protection: refuses to destroy or rebuild the cluster, to delete what holds one of its addresses, or to
    shrink it by a key that is lost."""

    @property
    def protection(self) -> bool | None:
        """Returns `protect` as a resource option, where False would lift the protection that a parent gives."""
        return self.protect or None


class Settings(K3sSettings):
    """The settings of a `K3sCluster`."""

    hcloud_token: f.Token | None = None
    """The Hetzner API token, with Read & Write access. Default: the token of an hcloud provider in the options, else
    `hcloud:token`, else `HCLOUD_TOKEN`."""
    location: f.Location = "nbg1"
    """The Hetzner location for nodes, and for a new load balancer or gateway. All nodes must be in its network zone,
    which is immutable."""
    image: f.Image | None = None
    """The Ubuntu or Debian image of the nodes, or the id of a snapshot of one. Changing it replaces them. Default:
    `ubuntu-24.04`."""
    control_plane: ControlPlane = ControlPlane()
    """The nodes that run etcd and the Kubernetes API."""
    node_pools: dict[f.Text, NodePool] = {}
    """The pools of worker nodes, by name. The name `control-plane` is reserved."""
    network: Network = Network()
    """The Hetzner network, the address ranges inside the cluster, and the network plugin for pods."""
    api: Api = Api()
    """How the Kubernetes API is reached, and its admin credentials."""
    ingress: Ingress = Ingress()
    """How traffic from the internet reaches Traefik, or an ingress controller of your own."""
    dns: Dns | None = None
    """DNS records for ingress and for the Kubernetes API, in a zone at Hetzner."""
    firewall: Firewall = Firewall()
    """Which addresses may reach the nodes from the internet, and on which ports."""
    addons: ClusterAddons = ClusterAddons()
    """The Helm charts that come with the cluster, such as Traefik and the CSI driver."""
    backups: Backups = Backups()
    """When snapshots of etcd and backups of volumes are taken, and where they are kept."""
    alerts: Alerts = Alerts()
    """Where the cluster reports its problems."""
    healing: Healing = Healing()
    """What the cluster does by itself when a node dies."""
    charts: dict[f.ReleaseName, UserChart] = {}
    """Helm charts of your own to install, by the name of their release."""
    manifests: dict[f.Name, Annotated[Manifest, PlainValidator(_manifest)]] = {}
    """Kubernetes objects to apply after the charts, under any name: as YAML text, or as `{file: PATH}`. An object that
    you take out is deleted."""
    hcloud_labels: HcloudLabels = {}
    """Labels of your own for all that the cluster creates at Hetzner, such as for cost reports."""
    protect_at_hetzner: f.Switch = False
    """Also has Hetzner refuse to delete or rebuild the control planes, the network and what holds an address, even in
    its Console. It needs `protect`."""
    os_updates: f.Switch = True
    """Whether nodes install security updates daily, with unattended-upgrades. They are not rebooted for that."""
    restore: Restore | None = None
    """Creates the cluster from a snapshot of etcd. It has no effect on a cluster that exists, unless you also raise
    `generation`."""
    generation: f.Count = 0
    """Raise this number to rebuild the cluster, which deletes all that is in Kubernetes. Lowering it, or taking it out
    afterwards, is refused."""


class SshLogin(MachineLogin):
    address: f.Host
    """The host name or IP address at which Pulumi reaches this host over SSH."""


class SshHost(SshLogin):
    private_address: f.Ipv4
    """The IPv4 address at which the other nodes reach this host."""
    bastion: SshLogin | None = None
    """A jump host through which Pulumi connects to this one."""
    labels: Labels = {}
    """Kubernetes labels for this node. The prefix `kube-hetzner/` is reserved."""
    taints: Taints = []
    """Kubernetes taints for this node, written as for kubectl: `key=value:NoSchedule`."""
    annotations: Annotations = {}
    """Kubernetes annotations for this node. The prefix `kube-hetzner/` is reserved."""


class BootstrapSettings(K3sSettings):
    """The settings of a `K3sBootstrap`."""

    control_planes: dict[f.NodeName, SshHost]
    """The hosts that run etcd and the Kubernetes API, by the name of their Node. Their number must be odd."""
    workers: dict[f.NodeName, SshHost] = {}
    """The hosts that run only workloads, by the name of their Node."""
    schedulable: f.Switch | None = None
    """Whether the control plane nodes also run your workloads. Default: yes, unless some worker has no taint."""
    max_unavailable: f.Positive = 1
    """How many workers may be drained or restarted at the same time."""
    cloud_provider: Annotated[Literal["none", "external"], f.any_case] = "none"
    """Set this to `external` if you install a cloud controller manager, for which nodes then wait. It is immutable."""
    restore: Restore | None = None
    """Creates the cluster from a snapshot of etcd, on freshly installed hosts. It has no effect on a cluster that
    exists."""


class AddonsSettings(Addons):
    """The settings of `HetznerAddons`."""

    network_id: f.NetworkId | None = None
    """The id of the Hetzner network that the servers are in. The cloud controller manager needs it."""
    location: f.Location = "nbg1"
    """The Hetzner location in which the load balancers of Services are created."""
    ingress_ip: f.Ipv4 | None = None
    """The IP address that Ingresses show in their status. Default: that of the first host with no taint."""
