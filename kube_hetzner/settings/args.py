"""The settings as types for editors and mypy. `make settings` writes this file from `model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Never, Required, TypedDict

from pulumi import Output

Deferrable = str | Output[str]
# Settings that a type checker knows nothing of, such as a dict[str, Any]. With Any in the place of Never, it would also
# accept a misspelt key in settings that are written out.
Untyped = Mapping[str, Never]


class FileArgs(TypedDict, total=False):
    file: str
    """The path of a text file to copy to the nodes, relative to the project's folder. Set this or `content`, and not
    both."""
    secret: bool
    """Treats the file's text as if it had been set with `--secret`. A `file` that holds a private key is always treated
    so. Default: `false`."""
    content: Deferrable
    """The text of the file, which is written exactly as it is given."""
    mode: str
    """The file's permissions in octal. Put them in quotes, such as `"0600"`. Default: `0644`."""


class NodeSetupArgs(TypedDict, total=False):
    files: Mapping[str, FileArgs]
    """Files to write on each node, by their absolute paths. They are written before packages are installed and commands
    run."""
    packages: Sequence[str]
    """Packages to install with apt on each node."""
    commands: Sequence[Deferrable]
    """Commands that bash runs as root on each node before k3s starts. They run again after any change of `node_setup`,
    so they must be safe to repeat."""
    post_commands: Sequence[Deferrable]
    """Commands that bash runs as root on each node once it has registered with Kubernetes."""


class _NodesArgs(TypedDict, total=False):
    server_type: str
    """The Hetzner server type of these nodes, x86 or Arm, such as `cx33`. Changing it replaces them, but resizes a lone
    control plane. Default: the type that they have, or at first the cheapest with 4 GB in stock."""
    image: str
    """The Ubuntu or Debian image of these nodes. Changing it replaces them. Default: the cluster's `image`."""
    location: str
    """The Hetzner location of these nodes, such as `fsn1`. Changing it replaces them. Default: the cluster's
    `location`."""
    locations: Sequence[str]
    """Several Hetzner locations, over which these nodes are spread in turn. Set this or `location`, and not both."""
    labels: Mapping[str, str]
    """Kubernetes labels for these nodes. The prefix `kube-hetzner/` is reserved."""
    taints: Sequence[str]
    """Kubernetes taints for these nodes, written as for kubectl: `key=value:NoSchedule`."""
    annotations: Mapping[str, str]
    """Kubernetes annotations for these nodes. The prefix `kube-hetzner/` is reserved."""
    k3s_config: Mapping[str, Any]
    """Options of k3s's config.yaml for these nodes. They override those of the cluster, and lists are combined."""
    node_setup: NodeSetupArgs
    """Files, packages and commands for these nodes. They are applied after those of the cluster."""
    generation: int
    """Change this number to replace these nodes with new servers. Default: `0`."""


class ControlPlaneArgs(_NodesArgs, total=False):
    count: int
    """The number of control plane nodes, which must be odd. Three survive the loss of one. Default: `1`."""
    schedulable: bool
    """Whether the control plane nodes also run your workloads. Default: yes, unless some pool has a static node and no
    taint that keeps pods off."""


class AutoscaleArgs(TypedDict, total=False):
    min: Required[int]
    """The fewest nodes that the autoscaler keeps in the pool. It may be 0."""
    max: Required[int]
    """The most nodes that the autoscaler orders for the pool. All of them count towards the network's limit of 100
    servers and load balancers."""


class _MachineLoginArgs(TypedDict, total=False):
    host_key: Required[Deferrable]
    """This host's public SSH host key, which must be Ed25519 or ECDSA."""
    port: int
    """The port on which this host's SSH server listens. Default: `22`."""
    user: str
    """The user to log in as. Any other than `root` needs sudo without a password. Default: `root`."""
    private_key: Deferrable
    """The content of the SSH private key to log in with. Default: the keys of your SSH agent."""
    passphrase: Deferrable
    """The passphrase of the SSH private key, if it is encrypted."""


class DedicatedHostArgs(_MachineLoginArgs, total=False):
    address: Required[Deferrable]
    """The public IPv4 address at which Pulumi reaches this host over SSH."""
    private_address: Required[str]
    """The address that this host gets on the vSwitch. Choose one in `network.vswitch.cidr`, but not its first."""


class NodePoolArgs(_NodesArgs, total=False):
    count: int
    """The number of nodes in the pool, which may be 0. A cluster has at most 100 servers and load balancers. Default:
    `1`."""
    autoscale: AutoscaleArgs
    """Lets the cluster autoscaler add and remove the pool's nodes. Set this or `count`, and not both."""
    hosts: Mapping[str, DedicatedHostArgs]
    """Dedicated servers of your own on `network.vswitch`, by the name of their Node, in place of `count`. They are
    never deleted or wiped."""
    max_unavailable: int
    """How many of the pool's nodes may be drained or restarted at the same time. Default: `1`."""


class ClusterNetworkArgs(TypedDict, total=False):
    pod_cidr: str
    """The address range for pods, of which each node takes a /24. It is immutable. Default: `10.42.0.0/16`."""
    service_cidr: str
    """The address range for Kubernetes Services. It is immutable. Default: `10.43.0.0/16`."""
    cluster_domain: str
    """The DNS domain of the cluster's Services. It is immutable. Default: `cluster.local`."""


class VswitchArgs(TypedDict, total=False):
    id: Required[int]
    """The id of a vSwitch in Hetzner Robot, which is coupled to the cluster's network."""
    vlan: Required[int]
    """The VLAN id of the vSwitch, from 4000 to 4091."""
    cidr: Required[str]
    """The address range of the dedicated servers, such as `10.0.1.0/24`. It must be a free part of the network's."""


class NetworkArgs(ClusterNetworkArgs, total=False):
    cidr: str
    """The address range of the Hetzner network, whose first /24 the nodes use. It is immutable, even in a rebuild.
    Default: `10.0.0.0/16`."""
    existing_id: Deferrable
    """The id of a Hetzner network of yours, to use in place of a new one. The nodes take its first free /24. It is
    immutable, even in a rebuild."""
    private_nodes: bool
    """Gives the nodes no public address, and adds a gateway server for NAT and SSH. It is immutable. Default:
    `false`."""
    gateway_server_type: str
    """The server type of the gateway in front of private nodes. Changing it resizes the gateway. Default: the cheapest
    in stock when it is ordered."""
    cni: Literal["flannel", "cilium"]
    """The network plugin (CNI) for pods: `flannel` or `cilium`. It is immutable. Default: `flannel`."""
    encrypt: bool
    """Encrypts the pods' traffic between nodes with WireGuard. With flannel, it is immutable. Default: `false`."""
    vswitch: VswitchArgs
    """The vSwitch of the dedicated servers that pools list as `hosts`."""
    mtu: int
    """The MTU of the nodes' private interfaces, from which that of the pods follows. It is immutable. Default: 1400
    with a `vswitch`, and else 1450."""
    private_ssh: bool
    """Closes SSH to the internet. Pulumi then logs in at the private addresses, so it must run inside the network or
    over a VPN. It needs `api.private`. Default: `false`."""
    blocked_for_pods: Sequence[str]
    """The addresses or CIDR ranges that pods on cloud servers cannot reach, unless they use the host's network. The
    default is the metadata service, which has the user data. Your list replaces it, and `[]` blocks nothing. Default:
    `["169.254.169.254/32"]`."""


class ApiNamesArgs(TypedDict, total=False):
    hostname: Deferrable
    """A DNS name for the Kubernetes API, which the kubeconfig then uses. Unless it is in `dns.zone`, point it at the
    output `api_ip`; `up` waits 5 minutes for that."""
    tls_sans: Sequence[Deferrable]
    """Further host names and addresses for the certificate of the Kubernetes API."""
    credentials_generation: int
    """Change this number to rotate the admin kubeconfig. All earlier ones are revoked. Default: `0`."""


class ApiArgs(ApiNamesArgs, total=False):
    load_balancer: bool
    """Puts a Hetzner load balancer in front of the Kubernetes API, and closes port 6443 of the nodes. Default:
    `false`."""
    load_balancer_type: str
    """The Hetzner type of the API's load balancer. Default: `lb11`."""
    floating_ip: bool | Deferrable
    """Gives the Kubernetes API a Floating IP, which outlives every server and fails over with `healing`. `true` orders
    one, and an address names one of yours, which is never deleted. Default: `false`."""
    private: bool
    """Makes the Kubernetes API answer only inside the private network, where Pulumi must then run. Default: `false`."""


class TargetPortsArgs(TypedDict, total=False):
    http: int
    """The port of the nodes to which the ingress load balancer sends its port 80. Default: `80`."""
    https: int
    """The port of the nodes to which the ingress load balancer sends its port 443. Default: `443`."""


class ExtraPortArgs(TypedDict, total=False):
    port: Required[int]
    """The TCP port to open, which is the same on the load balancer and on the nodes."""
    proxy_protocol: bool
    """Uses the PROXY protocol between the load balancer and Traefik on this port. Default: `false`."""


class IngressArgs(TypedDict, total=False):
    load_balancer: bool
    """Puts a Hetzner load balancer in front of the ingress nodes. Without one, Traefik answers on their ports 80 and
    443. Default: `false`."""
    load_balancer_type: str
    """The Hetzner type of the ingress load balancer. An `lb11` takes 25 nodes and 5 ports. Default: `lb11`."""
    load_balancer_id: Deferrable
    """The id of a load balancer of yours, to use in place of a new one. Its network, services and targets become the
    cluster's. It is never deleted or resized."""
    floating_ip: bool | Deferrable
    """Gives ingress a Floating IP, which outlives every server and fails over with `healing`. `true` orders one, and an
    address names one of yours, which is never deleted. Default: `false`."""
    proxy_protocol: bool
    """Uses the PROXY protocol between the load balancer and Traefik, so that pods see the client's address. Default:
    `false`."""
    pools: Sequence[str]
    """The names of the pools whose nodes receive ingress traffic. Default: every pool that no taint closes to pods, and
    a schedulable control plane."""
    target_ports: TargetPortsArgs
    """The ports of the nodes to which the load balancer sends HTTP and HTTPS, for an ingress controller of your own."""
    extra_ports: Mapping[str, ExtraPortArgs]
    """Further TCP ports to open for ingress, by name. Each becomes an entry point of Traefik with that name."""


class DnsArgs(TypedDict, total=False):
    zone: Required[str]
    """The name of a DNS zone that exists at Hetzner, such as `example.com`. It is never deleted. If `api.hostname` is
    in this zone, it gets its records too."""
    names: Sequence[str]
    """The full DNS names to point at the ingress address, such as `example.com` and `*.example.com`."""
    hcloud_token: Deferrable
    """A Hetzner API token of the project that holds the DNS zone. Default: the token that Pulumi uses."""


class FirewallRuleArgs(TypedDict, total=False):
    protocol: Literal["tcp", "udp", "icmp", "esp", "gre"]
    """The protocol that this rule allows: `tcp`, `udp`, `icmp`, `esp` or `gre`. Default: `tcp`."""
    port: str
    """The port or range that this rule opens, such as `5432` or `8000-8100`. Only `tcp` and `udp` take one."""
    sources: Required[Sequence[Deferrable]]
    """The addresses or CIDR ranges from which this rule allows traffic."""
    description: str
    """A description of this rule, which the Hetzner Console shows."""


class FirewallArgs(TypedDict, total=False):
    ssh_sources: Sequence[Deferrable]
    """The addresses or CIDR ranges that may connect over SSH. They must include the machine that runs Pulumi. Default:
    `["0.0.0.0/0", "::/0"]`."""
    api_sources: Sequence[Deferrable]
    """The addresses or CIDR ranges that may reach the Kubernetes API. They must include the machine that runs Pulumi.
    Hetzner cannot restrict a public load balancer, so that combination is refused. Default: `["0.0.0.0/0", "::/0"]`."""
    extra_rules: Sequence[FirewallRuleArgs]
    """Further inbound firewall rules, which apply to every node."""


class SshArgs(TypedDict, total=False):
    authorized_keys: Sequence[Deferrable]
    """The SSH public keys of people who may log in as `root`, or the paths of their .pub files. Pulumi has a key of its
    own."""
    key_generation: int
    """Change this number to rotate the cluster's own SSH keys. The earlier ones then open no machine. Default: `0`."""


class MirrorArgs(TypedDict, total=False):
    endpoint: Sequence[Deferrable]
    """The URLs of this registry's mirrors. They are tried in order, before the registry itself."""
    rewrite: Mapping[str, str]
    """Renames images for the mirror. Each key is a regular expression, and its value is the replacement."""


class RegistryAuthArgs(TypedDict, total=False):
    username: Deferrable
    """The user name with which nodes log in to this registry."""
    password: Deferrable
    """The password or token with which nodes log in to this registry. It is kept secret."""
    auth: Deferrable
    """The login for this registry as `username:password` in base64, in place of those two settings."""


class RegistryTlsArgs(TypedDict, total=False):
    ca_file: str
    """The path on the node of the CA certificate to trust for this registry. `node_setup.files` can put it there."""
    cert_file: str
    """The path on the node of a client certificate for this registry."""
    key_file: str
    """The path on the node of the private key for this registry's client certificate."""
    insecure_skip_verify: bool
    """Accepts any certificate from this registry, without verifying it. Default: `false`."""


class RegistryArgs(TypedDict, total=False):
    auth: RegistryAuthArgs
    """The credentials with which nodes log in to this registry."""
    tls: RegistryTlsArgs
    """The TLS certificates that nodes use with this registry."""


class RegistriesArgs(TypedDict, total=False):
    embedded_mirror: bool
    """Lets nodes pull images from each other, for the registries in `mirrors`, or for all if that is empty. It is
    immutable. Default: `false`."""
    mirrors: Mapping[str, MirrorArgs]
    """Mirrors to pull images from, by the registry's name, as in k3s's registries.yaml."""
    configs: Mapping[str, RegistryArgs]
    """Credentials and TLS settings, by the registry's name, as in k3s's registries.yaml."""


class S3Args(TypedDict, total=False):
    endpoint: Required[Deferrable]
    """The host name of the S3 service, such as `fsn1.your-objectstorage.com`. Start it with `http://` to use no TLS."""
    bucket: Required[Deferrable]
    """The name of the S3 bucket, which must already exist."""
    access_key: Required[Deferrable]
    """The access key for the S3 bucket. It is kept secret."""
    secret_key: Required[Deferrable]
    """The secret key for the S3 bucket. It is kept secret."""
    region: Deferrable
    """The region of the S3 bucket. Default: the endpoint's at Hetzner and AWS, and `us-east-1` elsewhere."""
    folder: Deferrable
    """The folder in the bucket that holds the snapshots. Several clusters may share one. Default: none, or `etcd` once
    `backups.volumes.enabled` is set."""


class EtcdBackupsArgs(TypedDict, total=False):
    enabled: bool
    """Whether to take snapshots of etcd, on a schedule and before each upgrade. Default: `true`."""
    schedule: str
    """When snapshots of etcd are taken: five cron fields or a name such as `@daily`, after an optional `CRON_TZ=Zone`.
    Default: `0 */12 * * *`."""
    retention: int
    """How many scheduled snapshots each control plane node keeps, on its disk and in the bucket. Default: `5`."""
    s3: S3Args
    """An S3 bucket to upload the snapshots to. Without one, they are only on the control plane nodes' disks."""


class BackupSourceArgs(TypedDict, total=False):
    folder: Required[Deferrable]
    """The other cluster's folder in the bucket, which is its output `volume_backup_folder`."""
    s3: S3Args
    """The S3 bucket that holds that folder. Its keys must also write to `restores/` there. Default: `backups.s3`."""


class VolumeBackupsArgs(TypedDict, total=False):
    enabled: bool
    """Whether Velero copies the namespaces, with the data of their claims, to the bucket of `backups.s3`. Default:
    `false`."""
    schedule: str
    """When the volumes are copied, in UTC: five cron fields or a name such as `@daily`, after an optional
    `CRON_TZ=Zone`. Default: `0 3 * * *`."""
    keep_days: int
    """For how many days each backup is kept. A change holds for the backups that are taken after it. Default: `14`."""
    namespaces: Sequence[str]
    """The only namespaces to back up. Default: all."""
    exclude_namespaces: Sequence[str]
    """Namespaces to leave out of the backups."""
    include_secrets: bool
    """Whether the backups hold Secrets. That needs a bucket which encrypts with a customer's key (SSE-C). Changing it
    starts a new folder. Default: `true`."""
    password: Deferrable
    """The password of the backups, which cannot change while there is one. Default: the one that the cluster has, or a
    random one at first."""
    restore_from: BackupSourceArgs
    """The backups of another cluster or generation, which this cluster only reads. While it is set, a new claim gets no
    volume until its namespace is restored."""


class BackupsArgs(EtcdBackupsArgs, total=False):
    volumes: VolumeBackupsArgs
    """Backups of the data on volumes."""


class RestoreArgs(TypedDict, total=False):
    snapshot: str
    """The name of the snapshot to restore, as it is in the bucket, without its folder. Set this or `file`, and not
    both."""
    file: str
    """The path of a snapshot to restore, on the machine that runs Pulumi and relative to the project's folder. It is
    needed only until the cluster exists."""
    k3s_token: Required[Deferrable]
    """The output `k3s_token` of the stack that took the snapshot, which cannot be opened without it."""
    s3: S3Args
    """The S3 bucket that holds the snapshot to restore. Default: `backups.s3`."""


class ChartArgs(TypedDict, total=False):
    version: str
    """The exact version of this add-on's Helm chart. Default: the one that this library pins."""
    repository: Deferrable
    """The URL of the Helm repository to get this add-on's chart from. It may start with `oci://`. Default: the upstream
    project's."""
    chart: Deferrable
    """The name of this add-on's Helm chart in its repository. Default: the upstream project's."""
    values_file: str
    """The path of a file with Helm values for this add-on, relative to the project's folder. They are kept secret, and
    `values` overrides them."""
    values: Mapping[str, Any] | Output[Mapping[str, Any]]
    """Helm values for this add-on, which override ours. Mappings are merged key by key, and a list replaces ours."""


class AddonArgs(ChartArgs, total=False):
    enabled: bool
    """Whether to install this add-on. For `ccm`, it is immutable. Default: `true`."""


class StorageClassArgs(TypedDict, total=False):
    encrypted: bool
    """Encrypts this class's new volumes with LUKS. Default: `false`."""
    reclaim_policy: Literal["Delete", "Retain"]
    """What happens to a volume of this class when its claim is deleted: `Delete` or `Retain`. Default: `Delete`."""
    default: bool
    """Makes this the cluster's default StorageClass, in place of `hcloud-volumes`. Default: `false`."""
    file_system: Literal["ext4", "xfs"]
    """The file system of this class's new volumes: `ext4` or `xfs`. Default: `ext4`."""


class CsiArgs(AddonArgs, total=False):
    default_storage_class: bool
    """Whether `hcloud-volumes` is the cluster's default StorageClass. Default: yes, unless you make another class the
    default."""
    reclaim_policy: Literal["Delete", "Retain"]
    """What happens to a Hetzner volume when its PersistentVolumeClaim is deleted: `Delete` or `Retain`. Default:
    `Delete`."""
    storage_classes: Mapping[str, StorageClassArgs]
    """Further StorageClasses of Hetzner volumes, by name."""
    encryption_passphrase: Deferrable
    """The passphrase of all encrypted volumes, which cannot change while there is one. Default: the one that the
    cluster has, or a random one at first."""


class LocalStorageArgs(TypedDict, total=False):
    enabled: bool
    """Whether k3s runs its provisioner of volumes on the nodes' own disks, whose StorageClass is `local-path`. Default:
    `false`."""
    default_storage_class: bool
    """Makes `local-path` the cluster's default StorageClass, in place of `hcloud-volumes`. Default: `false`."""
    disposable_claims: Sequence[str]
    """The claims that may be deleted with their node, as `NAMESPACE/NAME`, where `*` stands for any text. A node that
    holds the local volume of any other claim is not removed."""


class TraefikArgs(AddonArgs, total=False):
    redirect_to_https: bool
    """Answers every HTTP request with a permanent redirect to HTTPS. Default: `false`."""
    gateway_api: bool
    """Adds the Gateway `traefik/traefik`, which serves HTTPRoutes from any namespace. The CRDs that this installs are
    never deleted. Default: `false`."""
    gateway_hosts: Sequence[str]
    """The DNS names that the Gateway serves over HTTPS, each with a certificate from the issuer `letsencrypt`. Default:
    those of `dns.names` that the issuer can prove."""
    gateway_download_url: Deferrable
    """Where a control plane downloads the CRDs of the Gateway API. A mirror needs the files
    `VERSION/config/crd/standard/*.yaml`. Default: `https://raw.githubusercontent.com/kubernetes-sigs/gateway-api`."""
    nginx_compatibility: bool
    """Has Traefik also serve the Ingresses of the class `nginx`, with most annotations of ingress-nginx. Default:
    `false`."""


class CertManagerArgs(ChartArgs, total=False):
    enabled: bool
    """Whether to install cert-manager, with its CRDs. Default: `false`."""
    acme_email: str
    """Your e-mail address for Let's Encrypt. Setting it creates the ClusterIssuer `letsencrypt`."""
    acme_staging: bool
    """Gets certificates from Let's Encrypt's staging server, which is for tests and which browsers do not trust.
    Default: `false`."""
    dns01: bool
    """Has the issuer prove names in `dns.zone` by DNS-01, which wildcard certificates need. This stores a token for the
    zone's project in the cluster. Default: `false`."""


class KuredArgs(ChartArgs, total=False):
    enabled: bool
    """Whether to install kured, which drains and reboots the nodes whose updates need it, one at a time. Default:
    `false`."""
    days: Sequence[str]
    """The days of the week on which kured may reboot nodes, such as `sat`. Default: every day."""
    start_time: str
    """The time of day from which kured may reboot nodes. Put it in quotes, such as `"02:00"`."""
    end_time: str
    """The time of day after which kured starts no reboot. Put it in quotes, such as `"05:00"`."""
    time_zone: str
    """The time zone of kured's reboot window, such as `Europe/Berlin`. Default: `UTC`."""


class MonitoringArgs(ChartArgs, total=False):
    enabled: bool
    """Whether to install kube-prometheus-stack, with Prometheus and Grafana. Its volume of 20 GB bills. Default:
    `false`."""


class _AddonsArgs(TypedDict, total=False):
    hcloud_token: Deferrable
    """A separate Hetzner API token for the add-ons, which is stored in the cluster. Default: the token that Pulumi
    uses."""
    ccm: AddonArgs
    """Hetzner's cloud controller manager, which initializes nodes and creates load balancers for Services."""
    csi: CsiArgs
    """Hetzner's CSI driver, which provides persistent volumes."""
    traefik: TraefikArgs
    """Traefik, the ingress controller that routes HTTP and HTTPS to your Services."""
    cert_manager: CertManagerArgs
    """cert-manager, which gets TLS certificates from Let's Encrypt and other issuers."""


class ClusterAddonsArgs(_AddonsArgs, total=False):
    local_storage: LocalStorageArgs
    """Volumes on the nodes' own disks, which are fast and free, and are lost with their node."""
    dns_webhook: ChartArgs
    """The Helm chart of Hetzner's webhook for cert-manager, which is installed when `cert_manager.dns01` is on."""
    kured: KuredArgs
    """kured, which reboots nodes after the updates that need it."""
    autoscaler: ChartArgs
    """The Helm chart of the cluster autoscaler, which is installed when a pool has `autoscale`."""
    cilium: ChartArgs
    """The Helm chart of Cilium, which is installed when `network.cni` is `cilium`."""
    velero: ChartArgs
    """The Helm chart of Velero, which is installed when `backups.volumes.enabled` is on."""
    monitoring: MonitoringArgs
    """Prometheus and Grafana, for graphs and further alerts."""


class AlertsArgs(TypedDict, total=False):
    webhook: Deferrable
    """The URL to which the control planes send each problem when it starts, daily, and when it ends. It is kept secret,
    and may start with `http://`."""
    format: Literal["slack", "discord", "ntfy", "json"]
    """The form that the webhook takes: `slack`, `discord`, `ntfy` or `json`. Default: that of the service whose public
    host name the URL has, and else `json`."""
    heartbeat: Deferrable
    """A URL that is called each minute while the cluster can be checked, for a service that reports when the calls
    stop. It is kept secret."""


class HealingArgs(TypedDict, total=False):
    enabled: bool
    """Whether the control planes move the pods, volumes and Floating IPs of a dead node, and switch a server that hangs
    off and on again. Default: `false`."""


class UserChartArgs(TypedDict, total=False):
    chart: Required[Deferrable]
    """The name of the Helm chart in its repository, or its `oci://` address."""
    version: Required[str]
    """The exact version of the Helm chart to install."""
    repository: Deferrable
    """The URL of the Helm repository that has the chart. It may start with `oci://`."""
    namespace: str
    """The namespace to install the release in, which is created if it is missing. Default: the release's name."""
    values_file: str
    """The path of a file with Helm values for this release, relative to the project's folder. They are kept secret, and
    `values` overrides them."""
    values: Mapping[str, Any] | Output[Mapping[str, Any]]
    """The Helm values for this release, as they would stand in a values.yaml."""
    depends_on: Sequence[str]
    """The names of other releases in `charts` that must be installed before this one."""


class ManifestFileArgs(TypedDict, total=False):
    file: Required[str]
    """The path of a YAML or JSON file with Kubernetes objects, relative to the project's folder."""
    namespace: str
    """The namespace for the file's objects that name none. It is not created. Default: `default`."""
    secret: bool
    """Keeps every object of the file secret in the state and the preview. A Secret is always kept so. Default:
    `false`."""


class _K3sSettingsArgs(TypedDict, total=False):
    k3s_version: str
    """The exact k3s release to run, best from 1.33 to 1.37. Raising it upgrades the cluster. Default: the one that the
    cluster runs, or `v1.36.6+k3s1` at first."""
    ignore_removed: Sequence[str]
    """The names of flags, feature gates and APIs that need not stop an upgrade to a version which has removed them."""
    hardening: Literal["standard", "cis", "none"]
    """The hardening profile: `standard`, `cis` or `none`. Changing it restarts k3s, one node at a time. Default:
    `standard`, or `none` for a cluster that is older than this setting."""
    k3s_download_url: Deferrable
    """Where nodes download k3s. A mirror needs the layout and the checksum files of k3s's GitHub releases. Default:
    `https://github.com/k3s-io/k3s/releases/download`."""
    k3s_config: Mapping[str, Any]
    """Options of k3s's config.yaml, for all nodes. Changing them restarts k3s, one node at a time."""
    ssh: SshArgs
    """Who may log in to the nodes over SSH."""
    node_setup: NodeSetupArgs
    """Files, packages and commands for all nodes. All of it is applied again when any of it changes."""
    registries: RegistriesArgs
    """Mirrors and credentials for container image registries. Changing them restarts k3s, one node at a time."""
    drain_timeout: str
    """How long to wait for the pods of each node that is removed. After that, `up` stops and keeps the server. Default:
    `5m`."""
    drain_force: bool
    """Removes a node even if its pods have not been evicted within `drain_timeout`. Default: `false`."""
    protect: bool
    """Deletion protection: refuses to destroy or rebuild the cluster, to delete what holds one of its addresses, or to
    shrink it by a key that is lost. Default: `false`."""


class K3sClusterArgs(_K3sSettingsArgs, total=False):
    network: NetworkArgs
    """The Hetzner network, the address ranges inside the cluster, and the network plugin for pods."""
    api: ApiArgs
    """How the Kubernetes API is reached, and its admin credentials."""
    backups: BackupsArgs
    """When snapshots of etcd and backups of volumes are taken, and where they are kept."""
    hcloud_token: Deferrable
    """The Hetzner API token, with Read & Write access. Default: the token of an hcloud provider in the options, else
    `hcloud:token`, else `HCLOUD_TOKEN`."""
    location: str
    """The Hetzner location for nodes, and for a new load balancer or gateway. All nodes must be in its network zone,
    which is immutable. Default: `nbg1`."""
    image: str
    """The Ubuntu or Debian image of the nodes, or the id of a snapshot of one. Changing it replaces them. Default:
    `ubuntu-24.04`."""
    control_plane: ControlPlaneArgs
    """The nodes that run etcd and the Kubernetes API."""
    node_pools: Mapping[str, NodePoolArgs]
    """The pools of worker nodes, by name. The name `control-plane` is reserved."""
    ingress: IngressArgs
    """How traffic from the internet reaches Traefik, or an ingress controller of your own."""
    dns: DnsArgs
    """DNS records for ingress and for the Kubernetes API, in a zone at Hetzner."""
    firewall: FirewallArgs
    """Which addresses may reach the nodes from the internet, and on which ports."""
    addons: ClusterAddonsArgs
    """The Helm charts that come with the cluster, such as Traefik and the CSI driver."""
    alerts: AlertsArgs
    """Where the cluster reports its problems."""
    healing: HealingArgs
    """What the cluster does by itself when a node dies."""
    charts: Mapping[str, UserChartArgs]
    """Helm charts of your own to install, by the name of their release."""
    manifests: Mapping[str, str | ManifestFileArgs]
    """Kubernetes objects to apply after the charts, under any name: as YAML text, or as `{file: PATH}`. An object that
    you take out is deleted."""
    hcloud_labels: Mapping[str, str]
    """Labels of your own for all that the cluster creates at Hetzner, such as for cost reports."""
    protect_at_hetzner: bool
    """Also has Hetzner refuse to delete or rebuild the control planes, the network and what holds an address, even in
    its Console. It needs `protect`. Default: `false`."""
    os_updates: bool
    """Whether nodes install security updates daily, with unattended-upgrades. They are not rebooted for that. Default:
    `true`."""
    restore: RestoreArgs
    """Creates the cluster from a snapshot of etcd. It has no effect on a cluster that exists, unless you also raise
    `generation`."""
    generation: int
    """Raise this number to rebuild the cluster, which deletes all that is in Kubernetes. Lowering it, or taking it out
    afterwards, is refused. Default: `0`."""


class SshLoginArgs(_MachineLoginArgs, total=False):
    address: Required[Deferrable]
    """The host name or IP address at which Pulumi reaches this host over SSH."""


class SshHostArgs(SshLoginArgs, total=False):
    private_address: Required[Deferrable]
    """The IPv4 address at which the other nodes reach this host."""
    bastion: SshLoginArgs
    """A jump host through which Pulumi connects to this one."""
    labels: Mapping[str, str]
    """Kubernetes labels for this node. The prefix `kube-hetzner/` is reserved."""
    taints: Sequence[str]
    """Kubernetes taints for this node, written as for kubectl: `key=value:NoSchedule`."""
    annotations: Mapping[str, str]
    """Kubernetes annotations for this node. The prefix `kube-hetzner/` is reserved."""


class K3sBootstrapArgs(_K3sSettingsArgs, total=False):
    network: ClusterNetworkArgs
    """The address ranges and the DNS domain inside the cluster."""
    api: ApiNamesArgs
    """The host names of the Kubernetes API, and its admin credentials."""
    backups: EtcdBackupsArgs
    """When snapshots of etcd are taken, and where they are kept."""
    control_planes: Required[Mapping[str, SshHostArgs]]
    """The hosts that run etcd and the Kubernetes API, by the name of their Node. Their number must be odd."""
    workers: Mapping[str, SshHostArgs]
    """The hosts that run only workloads, by the name of their Node."""
    schedulable: bool
    """Whether the control plane nodes also run your workloads. Default: yes, unless some worker has no taint."""
    max_unavailable: int
    """How many workers may be drained or restarted at the same time. Default: `1`."""
    cloud_provider: Literal["none", "external"]
    """Set this to `external` if you install a cloud controller manager, for which nodes then wait. It is immutable.
    Default: `none`."""
    restore: RestoreArgs
    """Creates the cluster from a snapshot of etcd, on freshly installed hosts. It has no effect on a cluster that
    exists."""


class HetznerAddonsArgs(_AddonsArgs, total=False):
    network_id: Deferrable
    """The id of the Hetzner network that the servers are in. The cloud controller manager needs it."""
    location: str
    """The Hetzner location in which the load balancers of Services are created. Default: `nbg1`."""
    ingress_ip: Deferrable
    """The IP address that Ingresses show in their status. Default: that of the first host with no taint."""
