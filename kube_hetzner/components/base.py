"""What every kind of cluster gives its user: the outputs, and a Kubernetes provider."""

from collections.abc import Sequence

import pulumi
import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from ..access.base import Access
from ..access.connection import admin_kubeconfig, in_cluster
from ..engine.outputs import after
from ..k3s.installation import StartedCluster
from ..k3s.steps import distinct_lines
from ..state.nodes import NodeDetails

EXPORTS = (
    "kubeconfig",
    "api_endpoint",
    "api_ip",
    "cluster_ca_certificate",
    "client_certificate",
    "client_key",
    "cluster_id",
    "ready",
    "control_plane_ips",
    "ingress_ip",
    "ingress_ipv6",
    "egress_ip",
    "network_id",
    "nodes",
    "ssh_private_key",
    "known_hosts",
    "k3s_token",
    "volume_passphrase",
    "volume_backup_folder",
    "volume_backup_password",
)


class Cluster(Access):
    """The outputs of any cluster."""

    api_endpoint: Output[str]
    """The URL of the Kubernetes API, as the kubeconfig has it."""
    api_ip: Output[str]
    """Where a DNS record for `api.hostname` must point."""
    cluster_ca_certificate: Output[str]
    """The certificate of the cluster's CA, as PEM."""
    client_certificate: Output[str]
    """The administrator's certificate, as PEM."""
    client_key: Output[str]
    """Secret. The administrator's key, as PEM."""
    ready: Output[bool]
    """Resolves when the API answers, the nodes that joined are Ready and the add-ons are up."""
    control_plane_ips: Output[list[str]]
    """The addresses at which Pulumi reaches the control planes."""
    nodes: Output[dict[str, NodeDetails]]
    """The static nodes, by `POOL-INDEX`, and the user's own machines by their names."""
    ingress_ip: Output[str | None]
    """The public IPv4 address of ingress, if it has one."""
    ingress_ipv6: Output[str | None]
    """The IPv6 address of the ingress load balancer, if there is one."""
    egress_ip: Output[str | None]
    """Where the traffic of private nodes comes from."""
    network_id: Output[str | None]
    """The id of the Hetzner network."""
    ssh_private_key: Output[str | None]
    """Secret. Logs in to every node that we made, as root."""
    known_hosts: Output[str]
    """The nodes' SSH host keys, as lines of a known_hosts file."""
    k3s_token: Output[str]
    """Secret. A snapshot cannot be restored without it."""
    volume_passphrase: Output[str | None]
    """Secret. An encrypted volume cannot be read without it."""
    volume_backup_folder: Output[str | None]
    """The folder in the bucket that holds the backups of volumes."""
    volume_backup_password: Output[str | None]
    """Secret. A backup of volumes cannot be read without it."""

    @property
    def resource_options(self) -> ResourceOptions:
        """Returns the options for your own Kubernetes resources.

        They set the cluster's provider. They also skip a resource's deletion when the cluster is deleted too, so that a
        dead cluster blocks no destroy.
        """
        return in_cluster(self.provider, self._k3s)

    def export(self, prefix: str = "") -> None:
        """Exports each output under its own name, where `ClusterAccess` and the `kube-hetzner` command look."""
        for output in EXPORTS:
            pulumi.export(prefix + output, getattr(self, output))

    def _publish(self, k3s: StartedCluster, provider: k8s.Provider, *, ready_after: Sequence[Resource] = ()) -> None:
        """Sets the outputs that a `K3sCluster` and a `K3sBootstrap` have in common."""
        self._k3s, self.provider = k3s, provider
        # The credentials resolve only after our provider, so that a provider which a user builds from them waits as
        # long.
        self.kubeconfig = after(admin_kubeconfig(k3s), provider)
        self.client_certificate = after(k3s.admin.certificate, provider)
        self.client_key = after(k3s.admin.key, provider)
        self.ready = after(Output.from_input(True), provider, *ready_after)
        self.cluster_ca_certificate = k3s.admin.ca_certificate
        self.api_endpoint = k3s.endpoint
        self.api_ip = Output.from_input(k3s.blueprint.api_ip)
        self.cluster_id = k3s.cluster_id
        self.k3s_token = k3s.token
        self.control_plane_ips = Output.all(*(host.login.address for host in k3s.blueprint.control_plane.hosts))
        self.known_hosts = distinct_lines(*(node.known_hosts for node in k3s.nodes))
