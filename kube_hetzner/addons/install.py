"""The add-ons together, and the order in which they start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pulumi import Output, Resource, ResourceOptions
from pulumi_kubernetes.helm.v3 import Release

from ..hetzner.servers.autoscaling import Autoscaling, must_delay_deletion
from ..k3s.blueprint import Blueprint
from ..k3s.installation import Members
from ..k3s.phases.settling import wait_for_addons
from ..settings.model import Addons, ClusterAddons, Settings, Traefik
from ..settings.values.kubernetes import Taint, admits_any_pod
from ..settings.values.reading import as_list
from .backups.install import VolumeBackupSetup
from .charts import autoscaler
from .charts.ccm import CCM, ccm_values
from .charts.cert_manager import CERT_MANAGER, acme_issuer, cert_manager_values
from .charts.cilium import CILIUM, cilium_values
from .charts.context import AddonContext
from .charts.csi import CSI, PASSPHRASE_KEY, PASSPHRASE_SECRET, csi_values
from .charts.kured import KURED, kured_values
from .charts.storage_classes import remake_changed_classes
from .charts.traefik import TRAEFIK, traefik_values
from .helm.chart import merge
from .helm.installer import Installer
from .monitoring.values import MONITORING, monitoring_values
from .routing import gateway, nginx
from .routing.crds import install_gateway_crds


@dataclass(frozen=True)
class NodeAddons:
    """The add-ons that are installed before any node leaves. Each list is empty if its add-on is off."""

    token_secret: Sequence[Resource]
    ccm: Sequence[Release]
    traefik: Sequence[Release]
    gateway_crds: Sequence[Resource]
    # No node is Ready without Cilium, and a pod that is drained may need the autoscaler to find a node.
    needed_by_nodes: Sequence[Release] = ()
    kured: Sequence[Release] = ()

    @property
    def needed_for_ingress(self) -> list[Release]:
        return [*self.ccm, *self.needed_by_nodes, *self.traefik]


@dataclass(frozen=True)
class InstalledAddons:
    releases: Sequence[Release]
    done: Sequence[Resource]  # What must be done before the cluster can run workloads.


def install_ccm_and_traefik(installer: Installer, settings: Addons, context: AddonContext) -> NodeAddons:
    """Installs Traefik, the CCM, and the Secret that the CCM shares with the CSI driver."""
    blueprint, secret, ccm, traefik = installer.k3s.blueprint, [], [], []
    if settings.ccm.enabled or settings.csi.enabled:
        secret = [installer.secret("hcloud", {"token": context.token, "network": context.network_id})]
    if settings.ccm.enabled:
        values = ccm_values(
            settings.ccm,
            context,
            secret=_read_at_start(blueprint, context),
            pod_cidr=str(blueprint.settings.network.pod_cidr),
            taints=_control_plane_taints(blueprint),
            nodes=_nodes_for_controllers(blueprint),
        )
        ccm = [installer.release("ccm", CCM, settings.ccm, values, after=secret, wait=True)]
    crds = install_gateway_crds(installer, settings.traefik)
    if settings.traefik.enabled:
        traefik = [_install_traefik(installer, settings.traefik, context, after=crds)]
    return NodeAddons(secret, ccm, traefik, crds)


def install_node_addons(
    installer: Installer, settings: Settings, context: AddonContext, autoscaling: Autoscaling
) -> NodeAddons:
    addons, k3s = settings.addons, installer.k3s
    base, taints = install_ccm_and_traefik(installer, addons, context), _control_plane_taints(k3s.blueprint)
    cilium, scaler, kured = [], [], []
    if settings.network.cni == "cilium":
        values = cilium_values(
            mtu=settings.network.effective_mtu,
            encrypt=settings.network.encrypt,
            taints=taints,
            floating_ips=sum(front.floating_ip is not False for front in (settings.api, settings.ingress)),
        )
        cilium = [installer.release("cilium", CILIUM, addons.cilium, values)]
    if autoscaling.groups:
        config = autoscaler.cluster_config(autoscaling, k3s.autoscaled, context.subnet)
        secrets = Output.concat(_read_at_start(k3s.blueprint, context), config)
        delays = any(must_delay_deletion(settings, group.pool) for group in autoscaling.groups)
        values = autoscaler.autoscaler_values(
            autoscaling, secrets=secrets, k3s_version=k3s.version, taints=taints, delays_deletion=delays
        )
        after = [installer.secret(autoscaler.SECRET, {"config": config}), *base.ccm, *cilium]
        scaler = [
            installer.release("autoscaler", autoscaler.AUTOSCALER, addons.autoscaler, values, after=after, wait=True)
        ]
    if addons.kured.enabled:
        values = kured_values(addons.kured, drain_timeout=settings.drain_timeout, drain_force=settings.drain_force)
        kured = [installer.release("kured", KURED, addons.kured, values)]
    return replace(base, needed_by_nodes=[*cilium, *scaler], kured=kured)


def install_addons(
    installer: Installer,
    settings: Addons,
    context: AddonContext,
    node_addons: NodeAddons,
    members: Members,
    backups: VolumeBackupSetup | None = None,
) -> InstalledAddons:
    """Installs the rest."""
    scope, k3s = installer.scope, installer.k3s
    # Ordinary pods wait for a cloud controller, and the user's own controller can only come after all this.
    pods_can_run = settings.ccm.enabled or not _expects_cloud_controller(k3s.blueprint)
    releases, issuers = [*node_addons.ccm, *node_addons.needed_by_nodes, *node_addons.kured], []
    secrets = [*node_addons.token_secret]
    if settings.csi.has_passphrase:
        secrets.append(installer.secret(PASSPHRASE_SECRET, {PASSPHRASE_KEY: context.volume_passphrase.apply(str)}))
    if settings.csi.enabled:
        releases.append(_install_csi(installer, settings, context, after=secrets))
    releases += node_addons.traefik
    if backups and backups.settings.backups.volumes.enabled:
        releases.append(backups.install(installer, _control_plane_taints(k3s.blueprint)))
    if (certificates := settings.cert_manager).enabled:
        taints, solvers = _control_plane_taints(k3s.blueprint), []
        values = cert_manager_values(certificates, taints=taints)
        values |= gateway.CERT_MANAGER_VALUES if node_addons.gateway_crds else {}  # It looks for them at its start.
        after = [members.api_reachable, *node_addons.ccm, *node_addons.gateway_crds]
        # This release waits for its pods, because an issuer is refused until cert-manager's webhook answers.
        release = installer.release("cert-manager", CERT_MANAGER, certificates, values, after=after, wait=pods_can_run)
        releases.append(release)
        if challenge := context.dns_challenge:
            releases.append(challenge.install(installer, taints, cert_manager=release))
            solvers = [challenge.solver]
        if certificates.acme_email:
            options = installer.options.merge(ResourceOptions(depends_on=[release]))
            name, has_traefik = scope.name("issuer"), settings.traefik.enabled
            issuers = [acme_issuer(name, certificates, options, traefik=has_traefik, solvers=solvers)]
    if isinstance(settings, ClusterAddons) and settings.monitoring.enabled:
        values = monitoring_values(settings, nodes=context.most_nodes, has_vswitch=context.has_vswitch)
        # The chart's hooks are pods, which need a node that is ready for them.
        after = [members.api_reachable, *releases]
        releases.append(installer.release("monitoring", MONITORING, settings.monitoring, values, after=after))
    settled = [wait_for_addons(scope, k3s, members, releases)] if pods_can_run and releases else releases
    return InstalledAddons(releases, [*settled, *issuers])


def _install_traefik(
    installer: Installer, settings: Traefik, context: AddonContext, after: Sequence[Resource]
) -> Release:
    values = traefik_values(settings, context)
    if settings.gateway_api:
        values = merge(values, gateway.gateway_values(settings, context.gateway_hosts, context.ingress_ip))
    if settings.nginx_compatibility:
        values, settings = merge(values, nginx.nginx_values(context.ingress_ip)), nginx.keeping_the_class(settings)
    return installer.release("traefik", TRAEFIK, settings, values, after=after)


def _install_csi(installer: Installer, settings: Addons, context: AddonContext, after: Sequence[Resource]) -> Release:
    blueprint = installer.k3s.blueprint
    taints, is_default = _control_plane_taints(blueprint), blueprint.local_storage.default_storage_class
    nodes = _nodes_for_controllers(blueprint)
    values = csi_values(settings.csi, context, taints=taints, nodes=nodes, local_path_is_default=is_default)
    hooks = remake_changed_classes(installer.scope, installer.k3s, merge(values, settings.csi.values))
    return installer.release("csi", CSI, settings.csi, values, after=after, hooks=hooks)


def _control_plane_taints(blueprint: Blueprint) -> list[Taint]:
    return sorted({taint for host in blueprint.control_plane.hosts for taint in host.taints})


def _nodes_for_controllers(blueprint: Blueprint) -> int:
    """Returns how many static nodes take the CCM and the CSI controller, which tolerate the control planes' taints."""
    tolerated = set(_control_plane_taints(blueprint))
    return sum(admits_any_pod(set(host.taints) - tolerated) for host in blueprint.hosts if not host.vlan)


def _read_at_start(blueprint: Blueprint, context: AddonContext) -> Output[str]:
    """Returns the values whose change must restart a pod.

    A pod that was restored from a snapshot has read the old network's id.
    """
    return Output.concat(context.token, context.network_id) if blueprint.restore else context.token


def _expects_cloud_controller(blueprint: Blueprint) -> bool:
    layers = [blueprint.settings.k3s_config, blueprint.control_plane.k3s_config]
    arguments = [argument for layer in layers for argument in as_list(layer.get("kubelet-arg", []))]
    return blueprint.external_cloud_provider or "cloud-provider=external" in arguments
