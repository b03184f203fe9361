"""Describes a cluster's servers to the k3s layer, which knows nothing of Hetzner."""

import functools
from collections.abc import Sequence

from pulumi import Input
from pulumi_hcloud.outputs import GetServersServerResult as Server

from ..engine.outputs import after
from ..engine.stashes import REBUILD
from ..k3s.blueprint import Blueprint, HostGroup, NodeTemplate, PrivateInterface
from ..settings.model import CONTROL_PLANE
from ..settings.pools import Pool
from .autoscaling import template_hash
from .balancers import serve_api
from .infrastructure import Infrastructure
from .labels import POOL_LABEL
from .servers import node_labels


def blueprint_of(cloud: Infrastructure) -> Blueprint:
    settings, label = cloud.settings, cloud.project.with_generation(CONTROL_PLANE)

    def control_plane_ips(servers: Sequence[Server]) -> list[str]:
        return [net.ip for server in servers if server.labels.get(POOL_LABEL) == label for net in server.networks or []]

    control_plane, *workers = (_host_group(cloud, pool) for pool in cloud.pools)
    return Blueprint(
        settings=settings,
        control_plane=control_plane,
        workers=workers,
        external_cloud_provider=settings.addons.ccm.enabled,
        cloud_provider_path="addons.ccm.enabled",
        front_ip=_address_in_front_of_the_api(cloud),
        open_load_balancer=functools.partial(serve_api, cloud.api_balancer) if cloud.api_balancer else None,
        private_api=settings.api.private,
        gateway=cloud.gateway,
        cni=settings.network.cni,
        encrypt=settings.network.encrypt,
        os_updates=settings.os_updates,
        running_control_planes=cloud.project.existing_servers.apply(control_plane_ips),
        node_key=cloud.access.private_key,
        restore=settings.restore,
        remedy=REBUILD,
    )


def _address_in_front_of_the_api(cloud: Infrastructure) -> Input[str] | None:
    if balancer := cloud.api_balancer:
        return after(balancer.private_ip if cloud.settings.api.private else balancer.ipv4, *balancer.parts)
    return None if cloud.entry_nodes.api else cloud.egress_ip


def _host_group(cloud: Infrastructure, pool: Pool) -> HostGroup:
    template, network = None, cloud.network
    if pool.autoscale:
        template = NodeTemplate(
            template_hash=template_hash(pool, cloud.settings.generation),
            labels=node_labels(pool),
            taints=pool.taints,
            annotations=pool.annotations,
            link=PrivateInterface(
                mac="", gateway=network.gateway, cidr=network.cidr, is_default_route=bool(cloud.gateway)
            ),
        )
    hosts = [machine.host for machine in cloud.machines if machine.pool is pool]
    return HostGroup(pool.name, hosts, pool.k3s_config, pool.max_unavailable, pool.node_setup, template, pool.path)
