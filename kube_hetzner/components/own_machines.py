"""The bootstrap and the add-ons, for machines that the user made."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Output, ResourceOptions

from ..access.connection import workload_provider
from ..addons.charts.context import AddonContext
from ..addons.helm.installer import Installer
from ..addons.install import install_addons, install_ccm_and_traefik
from ..engine.environment import check_pulumi, check_ssh_agent, has_ssh_agent, read_file
from ..engine.outputs import after, resolved
from ..engine.project_files import read_project_file
from ..engine.scope import Scope
from ..engine.state_reader import StateReader
from ..errors import Problem, refuse
from ..gate.passing import pass_addons, pass_bootstrap
from ..hetzner.api.client import HetznerClient
from ..hetzner.api.labels import CLUSTER_LABEL, OWNER_LABEL
from ..hetzner.api.token import find_token
from ..hetzner.volume_passphrase import volume_passphrase
from ..k3s.blueprint import Blueprint, Host
from ..k3s.phases.control_planes import update_control_planes
from ..k3s.phases.founding import found_cluster
from ..k3s.phases.members import reconcile_members
from ..k3s.phases.preparation import prepare_nodes
from ..k3s.phases.workers import update_workers
from ..k3s.ssh_hosts import blueprint_of, describe_host
from ..preview.settings_record import record_settings
from ..settings.args import HetznerAddonsArgs, K3sBootstrapArgs, Untyped
from ..settings.checks.features import check_issuer
from ..settings.checks.hosts import check_hosts
from ..settings.checks.routing import check_routing
from ..settings.checks.storage import check_classes
from ..settings.dns import gateway_hosts
from ..settings.model import AddonsSettings, BootstrapSettings
from ..settings.values.kubernetes import admits_coredns
from ..state.names import BOOTSTRAP_TYPE
from .base import Cluster
from .stack_clusters import Entry, stack_clusters


class K3sBootstrap(Cluster):
    """The k3s cluster of a `K3sCluster`, on any Ubuntu or Debian hosts that SSH reaches. It needs no Hetzner token."""

    def __init__(self, name: str, args: K3sBootstrapArgs | Untyped, opts: ResourceOptions | None = None) -> None:
        with stack_clusters().checking():
            reading = BootstrapSettings.read(args, read_file, project=read_project_file)
            settings = reading.settings
            refuse([*(reading.problems or check_hosts(settings, has_ssh_agent=has_ssh_agent())), *check_ssh_agent()])
        check_pulumi()

        reader = StateReader(name)
        hosts = {f"{role}.{host}": [host] for role in ("control_planes", "workers") for host in getattr(settings, role)}
        with stack_clusters().checking():
            super().__init__(BOOTSTRAP_TYPE, name, None, reader.options(opts))
            scope = Scope(name, self, stored=reader.read(self))
            blueprint = pass_bootstrap(scope, blueprint_of(settings), hosts)
        scope = dataclasses.replace(scope, stack_verdict=stack_clusters().verdict()).with_commands()

        founded = found_cluster(prepare_nodes(scope, blueprint))
        k3s = update_workers(founded, update_control_planes(founded))
        self._members = reconcile_members(k3s)
        self._publish(k3s, workload_provider(scope, k3s, after=[self._members.api_reachable]))
        stack_clusters().add(Entry(k3s.identity, scope, settings))
        record_settings(scope, settings, after=[self.provider])
        self.ingress_ip = self.ingress_ipv6 = self.egress_ip = Output.from_input(None)
        self.network_id = self.ssh_private_key = self.volume_passphrase = Output.from_input(None)
        self.volume_backup_folder = self.volume_backup_password = Output.from_input(None)
        groups = (blueprint.control_plane, *blueprint.workers)
        self.nodes = resolved({host.key: describe_host(host, group.name) for group in groups for host in group.hosts})
        self.register_outputs({})


class HetznerAddons(pulumi.ComponentResource):
    """The CCM, CSI driver and Traefik, for a `K3sBootstrap` on Hetzner servers that are named as its hosts are."""

    ingress_ip: Output[str | None]
    ready: Output[bool]
    volume_passphrase: Output[str | None]
    """Secret. An encrypted volume cannot be read without it."""

    def __init__(
        self,
        name: str,
        cluster: K3sBootstrap,
        args: HetznerAddonsArgs | Untyped,
        opts: ResourceOptions | None = None,
    ) -> None:
        with stack_clusters().checking():
            settings, k3s = AddonsSettings.parse(args, project=read_project_file), cluster._k3s
            ingress_hosts = [host for host in k3s.blueprint.hosts if not host.taints]
            refuse(_check_addons(settings, k3s.blueprint, ingress_hosts))
            needs_token = settings.ccm.enabled or settings.csi.enabled
            token = find_token(settings.hcloud_token) if needs_token else Output.from_input("")

        def is_ours(volume: Mapping[str, Any]) -> bool:
            return volume["labels"].get(CLUSTER_LABEL) == name and OWNER_LABEL not in volume["labels"]

        reader = StateReader(name)
        with stack_clusters().checking():
            super().__init__("kube-hetzner:index:HetznerAddons", name, None, reader.options(opts))
            scope = Scope(name, self, stored=reader.read(self), stack_verdict=k3s.scope.stack_verdict)
            client = HetznerClient(token, None) if needs_token else None
            is_restored = bool(k3s.blueprint.restore)
            pass_addons(scope, client, settings, is_ours, ingress_nodes=len(ingress_hosts), is_restored=is_restored)

        address = (settings.ingress_ip or ingress_hosts[0].login.address) if settings.traefik.enabled else None
        self.volume_passphrase = volume_passphrase(scope, settings.csi)
        context = AddonContext(
            token=token,
            network_id=settings.network_id or "",
            location=settings.location,
            volume_labels={CLUSTER_LABEL: name},
            volume_passphrase=self.volume_passphrase,
            ingress_ip=address or "",
            ingress_labels={},
            gateway_hosts=gateway_hosts(settings),
        )
        installer = Installer(scope, k3s)
        first = install_ccm_and_traefik(installer, settings, context)
        self._cluster = cluster
        self._installed = [*install_addons(installer, settings, context, first, cluster._members).done]
        self.ingress_ip = Output.from_input(address)
        self.ready = after(cluster.ready, *self._installed)
        self.register_outputs({})

    @property
    def resource_options(self) -> ResourceOptions:
        """Returns the cluster's resource options, for resources that must also wait for the add-ons."""
        return self._cluster.resource_options.merge(ResourceOptions(depends_on=self._installed))


def _check_addons(settings: AddonsSettings, blueprint: Blueprint, ingress_hosts: Sequence[Host]) -> Iterator[Problem]:
    if settings.ccm.enabled and not blueprint.external_cloud_provider:
        yield Problem("cloud_provider", "must be external in the K3sBootstrap, or the CCM leaves its nodes alone.")
    if settings.ccm.enabled and settings.network_id is None:
        yield Problem("network_id", "is required for the CCM. Give the id of the servers' Hetzner network.")
    yield from check_issuer(settings.cert_manager, "cert_manager")
    yield from check_routing(settings, "")
    yield from check_classes(settings.csi, "csi")
    if settings.cert_manager.dns01:
        yield Problem("cert_manager.dns01", "needs the setting dns, which only a K3sCluster has. Remove it.")
    if settings.csi.enabled and not any(admits_coredns(host.taints) for host in blueprint.hosts):
        yield Problem("csi", "needs CoreDNS, which tolerates the taints of no host. Take one host's away.")
    if settings.traefik.enabled and not ingress_hosts:
        yield Problem("traefik", "every host has a taint. Take one's away, or turn Traefik off.")
