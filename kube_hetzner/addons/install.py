"""The add-ons together, and the order in which they start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pulumi import Input, Output, Resource, ResourceOptions
from pulumi_kubernetes.helm.v3 import Release

from ..hetzner.autoscaling import Autoscaling
from ..hetzner.infrastructure import Infrastructure
from ..hetzner.labels import INGRESS_LABEL
from ..k3s.blueprint import Blueprint
from ..k3s.installation import Members, wait_for_addons
from ..settings.kubernetes import Taint
from ..settings.model import Addons, Ingress, Settings
from ..settings.reading import as_list
from . import autoscaler
from .ccm import CCM, ccm_values
from .cert_manager import CERT_MANAGER, acme_issuer, cert_manager_values
from .chart import merge
from .cilium import CILIUM, cilium_values
from .csi import CSI, csi_values
from .installer import Installer
from .kured import KURED, kured_values
from .storage_classes import remake_changed_classes
from .traefik import TRAEFIK, traefik_values


@dataclass(frozen=True)
class AddonContext:
    """What the add-ons must know of the cluster's surroundings."""

    token: Output[str]
    network_id: Input[str]
    location: str
    volume_labels: Mapping[str, Input[str]]
    ingress_ip: Input[str]
    ingress_labels: Mapping[str, str]
    ingress_taints: Sequence[Taint] = ()
    ingress: Ingress = field(default_factory=Ingress)
    proxy: Input[str] | None = None  # The private address of the ingress load balancer.
    has_autoscaler: bool = False

    @classmethod
    def of(cls, cloud: Infrastructure, token: Output[str]) -> "AddonContext":
        settings = cloud.settings
        return cls(
            token=token if settings.addons.hcloud_token is None else Output.secret(settings.addons.hcloud_token),
            network_id=cloud.network.id,
            location=settings.location,
            volume_labels=cloud.project.ownership,
            ingress_ip=cloud.traefik_ip,
            ingress_labels={INGRESS_LABEL: "true"},
            ingress_taints=[taint for pool in cloud.pools if pool.ingress and pool.max_nodes for taint in pool.taints],
            ingress=settings.ingress,
            proxy=cloud.ingress_balancer.private_ip if cloud.ingress_balancer else None,
            has_autoscaler=bool(cloud.autoscaling.groups),
        )


@dataclass(frozen=True)
class NodeAddons:
    """The add-ons that look after the nodes themselves. Each list is empty if its add-on is off."""

    token_secret: Sequence[Resource]
    ccm: Sequence[Release]
    # No node is Ready without Cilium, and a pod that is drained may need the autoscaler to find a node.
    needed_by_nodes: Sequence[Release] = ()
    kured: Sequence[Release] = ()


def install_ccm(installer: Installer, settings: Addons, context: AddonContext) -> NodeAddons:
    """The cloud controller manager, with the Secret that it shares with the CSI driver."""
    blueprint, secret, ccm = installer.k3s.blueprint, [], []
    if settings.ccm.enabled or settings.csi.enabled:
        secret = [installer.secret("hcloud", {"token": context.token, "network": context.network_id})]
    if settings.ccm.enabled:
        values = ccm_values(
            settings.ccm,
            secret=_read_at_start(blueprint, context),
            location=context.location,
            pod_cidr=str(blueprint.settings.network.pod_cidr),
            taints=_control_plane_taints(blueprint),
        )
        ccm = [installer.release("ccm", CCM, settings.ccm, values, after=secret, wait=True)]
    return NodeAddons(secret, ccm)


def install_node_addons(
    installer: Installer, settings: Settings, context: AddonContext, autoscaling: Autoscaling
) -> NodeAddons:
    addons, k3s = settings.addons, installer.k3s
    base, taints = install_ccm(installer, addons, context), _control_plane_taints(k3s.blueprint)
    cilium, scaler, kured = [], [], []
    if settings.network.cni == "cilium":
        values = cilium_values(encrypt=settings.network.encrypt, taints=taints)
        cilium = [installer.release("cilium", CILIUM, addons.cilium, values)]
    if autoscaling.groups:
        config = autoscaler.cluster_config(autoscaling, k3s.autoscaled)
        secrets = Output.concat(_read_at_start(k3s.blueprint, context), config)
        values = autoscaler.autoscaler_values(autoscaling, secrets=secrets, k3s_version=k3s.version, taints=taints)
        after = [installer.secret(autoscaler.SECRET, {"config": config}), *base.ccm, *cilium]
        scaler = [
            installer.release("autoscaler", autoscaler.AUTOSCALER, addons.autoscaler, values, after=after, wait=True)
        ]
    if addons.kured.enabled:
        values = kured_values(addons.kured, drain_timeout=settings.drain_timeout, drain_force=settings.drain_force)
        kured = [installer.release("kured", KURED, addons.kured, values)]
    return replace(base, needed_by_nodes=[*cilium, *scaler], kured=kured)


def install_addons(
    installer: Installer, settings: Addons, context: AddonContext, node_addons: NodeAddons, members: Members
) -> list[Resource]:
    """Installs the rest. Returns what must be done before the cluster can run workloads."""
    scope, k3s = installer.scope, installer.k3s
    # Ordinary pods wait for a cloud controller, and one that the user brings can only come after all this.
    pods_can_run = settings.ccm.enabled or not _expects_cloud_controller(k3s.blueprint)
    releases, issuers = [*node_addons.ccm, *node_addons.needed_by_nodes, *node_addons.kured], []
    if settings.csi.enabled:
        releases.append(_install_csi(installer, settings, context, after=node_addons.token_secret))
    if settings.traefik.enabled:
        releases.append(_install_traefik(installer, settings, context))
    if (certificates := settings.cert_manager).enabled:
        values = cert_manager_values(certificates, taints=_control_plane_taints(k3s.blueprint))
        after = [members.api_reachable, *node_addons.ccm]
        # This release waits for its pods, because an issuer is refused until cert-manager's webhook answers.
        release = installer.release("cert-manager", CERT_MANAGER, certificates, values, after=after, wait=pods_can_run)
        releases.append(release)
        if certificates.acme_email:
            options = installer.options.merge(ResourceOptions(depends_on=[release]))
            issuers = [acme_issuer(scope.name("issuer"), certificates, options, traefik=settings.traefik.enabled)]
    if pods_can_run and releases:
        return [wait_for_addons(scope, k3s, members, releases), *issuers]
    return [*releases, *issuers]


def _install_csi(installer: Installer, settings: Addons, context: AddonContext, after: Sequence[Resource]) -> Release:
    values = csi_values(
        settings.csi,
        token=context.token,
        volume_labels=context.volume_labels,
        taints=_control_plane_taints(installer.k3s.blueprint),
        autoscaled=context.has_autoscaler,
    )
    hooks = remake_changed_classes(installer.scope, installer.k3s, merge(values, settings.csi.values))
    return installer.release("csi", CSI, settings.csi, values, after=after, hooks=hooks)


def _install_traefik(installer: Installer, settings: Addons, context: AddonContext) -> Release:
    values = traefik_values(
        settings.traefik,
        context.ingress,
        address=context.ingress_ip,
        node_labels=context.ingress_labels,
        taints=sorted({taint for taint in context.ingress_taints if not taint.is_for_startup}),
        proxy=context.proxy,
    )
    return installer.release("traefik", TRAEFIK, settings.traefik, values)


def _control_plane_taints(blueprint: Blueprint) -> list[Taint]:
    return sorted({taint for host in blueprint.control_plane.hosts for taint in host.taints})


def _read_at_start(blueprint: Blueprint, context: AddonContext) -> Output[str]:
    """The values whose change must restart a pod.

    A pod that was restored from a snapshot has read the old network's id.
    """
    return Output.concat(context.token, context.network_id) if blueprint.restore else context.token


def _expects_cloud_controller(blueprint: Blueprint) -> bool:
    layers = [blueprint.settings.k3s_config, blueprint.control_plane.k3s_config]
    arguments = [argument for layer in layers for argument in as_list(layer.get("kubelet-arg", []))]
    return blueprint.external_cloud_provider or "cloud-provider=external" in arguments
