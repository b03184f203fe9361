"""The add-ons together: their Secret, and the order in which they start."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pulumi_kubernetes as k8s
from pulumi import Input, Output, Resource, ResourceOptions
from pulumi_kubernetes.helm.v3 import Release

from ..bootstrap import Bootstrap
from ..k3s.blueprint import Blueprint, Host
from ..scope import Scope
from ..settings.fields import as_list
from ..settings.kubernetes import Taint
from ..settings.model import Addons
from .ccm import CCM, ccm_values
from .csi import CSI, csi_values
from .helm_records import clear_records
from .traefik import TRAEFIK, traefik_values


@dataclass(frozen=True)
class Site:
    """What the add-ons must know of the cluster's surroundings."""

    token: Output[str]
    network_id: Input[str]
    location: str
    volume_labels: Mapping[str, Input[str]]
    ingress_ip: Input[str]
    ingress_labels: Mapping[str, str]
    ingress_hosts: Sequence[Host]
    proxies: Sequence[Input[str]] = ()


def install_addons(scope: Scope, bootstrap: Bootstrap, settings: Addons, site: Site) -> list[Resource]:
    """Returns what must be done before the cluster can run workloads."""
    if not (settings.ccm.enabled or settings.csi.enabled or settings.traefik.enabled):
        return []
    blueprint, k3s = bootstrap.blueprint, bootstrap.k3s
    # Nodes stay tainted until the CCM runs, so this provider waits for nothing but the API.
    provider = bootstrap.provider(scope, "early-kubernetes", adopt=True)

    in_cluster = ResourceOptions(parent=scope.parent, provider=provider, deleted_with=k3s.found)
    hooks = clear_records(scope, k3s)

    def options(*after: Resource) -> ResourceOptions:
        return in_cluster.merge(ResourceOptions(depends_on=after, hooks=hooks))

    secret = []
    if settings.ccm.enabled or settings.csi.enabled:
        metadata = k8s.meta.v1.ObjectMetaArgs(name="hcloud", namespace="kube-system")
        data = {"token": site.token, "network": site.network_id}
        secret = [k8s.core.v1.Secret(scope.name("hcloud"), metadata=metadata, string_data=data, opts=in_cluster)]

    control_plane_taints = _taints(blueprint.control_plane.hosts)
    releases: list[Release] = []
    if settings.ccm.enabled:
        pod_cidr = str(blueprint.settings.network.pod_cidr)
        # A CCM that came with a snapshot has read the old network's id.
        read = Output.concat(site.token, site.network_id) if blueprint.restore else site.token
        values = ccm_values(secret=read, location=site.location, pod_cidr=pod_cidr, taints=control_plane_taints)
        releases.append(CCM.install(scope.name("ccm"), settings.ccm, values, options(*secret)))

    # Ordinary pods wait for a cloud controller, and the user's own can only come after this.
    wait = settings.ccm.enabled or not _expects_cloud_controller(blueprint)
    usable = [k3s.api_still_answers, *releases]
    if settings.csi.enabled:
        values = csi_values(
            settings.csi, token=site.token, volume_labels=site.volume_labels, taints=control_plane_taints
        )
        releases.append(CSI.install(scope.name("csi"), settings.csi, values, options(*secret, *usable), wait=wait))
    if settings.traefik.enabled:
        taints = _taints(site.ingress_hosts)
        values = traefik_values(
            address=site.ingress_ip, node_labels=site.ingress_labels, taints=taints, proxies=site.proxies
        )
        releases.append(TRAEFIK.install(scope.name("traefik"), settings.traefik, values, options(*usable), wait=wait))
    return [k3s.settle(scope, releases)] if wait else [*releases]


def _taints(hosts: Iterable[Host]) -> list[Taint]:
    return sorted({taint for host in hosts for taint in host.taints})


def _expects_cloud_controller(blueprint: Blueprint) -> bool:
    layers = [blueprint.settings.k3s_config, blueprint.control_plane.k3s_config]
    arguments = [argument for layer in layers for argument in as_list(layer.get("kubelet-arg", []))]
    return blueprint.external_cloud_provider or "cloud-provider=external" in arguments
