"""Describes a cluster's servers to the k3s layer, which knows nothing of Hetzner."""

from pulumi import Input

from ..common.names import CONTROL_PLANE
from ..engine.outputs import after
from ..k3s.blueprint import Blueprint, HostGroup, NodeTemplate, PrivateInterface
from ..k3s.config.immutable import frozen_in_a_cluster
from ..settings.model import CLOUD_MTU
from ..settings.pools import Pool
from .api.labels import POOL_LABEL
from .infrastructure import Infrastructure
from .servers.autoscaling import DELAY_DELETION, must_delay_deletion, template_hash
from .servers.dedicated import packet_filter
from .servers.static import node_labels


def blueprint_of(cloud: Infrastructure) -> Blueprint:
    settings, label = cloud.settings, cloud.project.with_generation(CONTROL_PLANE)
    control_planes = [server for server in cloud.plan.existing if server.labels.get(POOL_LABEL) == label]
    control_plane, *workers = (_host_group(cloud, pool) for pool in cloud.pools)
    return Blueprint(
        settings=settings,
        control_plane=control_plane,
        workers=workers,
        external_cloud_provider=settings.addons.ccm.enabled,
        frozen=frozen_in_a_cluster(settings),
        front_ip=_address_in_front_of_the_api(cloud),
        has_api_load_balancer=settings.api.load_balancer,
        private_api=settings.api.private,
        gateway=cloud.gateway,
        cni=settings.network.cni,
        encrypt=settings.network.encrypt,
        os_updates=settings.os_updates,
        running_control_planes=[address for server in control_planes for address in server.private_ips],
        node_key=cloud.access.private_key,
        key_ring=cloud.access.ring,
        restore=settings.restore,
        mtu=None if settings.network.effective_mtu == CLOUD_MTU else settings.network.effective_mtu,
        local_storage=settings.addons.local_storage,
    )


def _address_in_front_of_the_api(cloud: Infrastructure) -> Input[str] | None:
    if balancer := cloud.api.balancer:
        return after(balancer.private_ip if cloud.settings.api.private else balancer.ipv4, *balancer.parts)
    if cloud.api.floating_ip:
        return cloud.api.floating_ip.address
    return None if cloud.entry_nodes.api else cloud.egress_ip


def _host_group(cloud: Infrastructure, pool: Pool) -> HostGroup:
    template, network = None, cloud.network
    if pool.autoscale:
        template = NodeTemplate(
            template_hash=template_hash(pool, cloud.settings.generation),
            labels=node_labels(pool),
            taints=pool.taints,
            annotations={**pool.annotations, **(DELAY_DELETION if must_delay_deletion(cloud.settings, pool) else {})},
            link=PrivateInterface(
                mac="", gateway=network.gateway, cidr=network.cidr, is_default_route=bool(cloud.gateway)
            ),
        )
    hosts = [machine.host for machine in cloud.machines if machine.pool is pool]
    hosts += [each.host for each in cloud.dedicated if each.pool is pool]
    entrances = [*([cloud.api] if pool.is_control_plane else []), *([cloud.ingress] if pool.ingress else [])]
    is_static_cloud = not (pool.autoscale or pool.hosts)
    return HostGroup(
        name=pool.name,
        hosts=hosts,
        k3s_config=pool.k3s_config,
        max_unavailable=pool.max_unavailable,
        node_setup=pool.node_setup,
        template=template,
        path=pool.path,
        floating_ips=[each.floating_ip.address for each in entrances if each.floating_ip and is_static_cloud],
        packet_filter=packet_filter(cloud.settings, pool) if pool.hosts else None,
        blocked_for_pods=None if pool.hosts else cloud.settings.network.blocked_for_pods,
    )
