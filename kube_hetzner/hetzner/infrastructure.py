"""All that a cluster holds at Hetzner, as a blueprint for the bootstrap."""

from collections.abc import Sequence

import pulumi
from pulumi import Output
from pulumi_hcloud.outputs import GetServersServerResult

from ..k3s.blueprint import Blueprint, HostGroup
from ..scope import Scope, after
from ..settings.model import CONTROL_PLANE, Settings
from ..settings.pools import Pool
from .balancers import api_balancer, ingress_balancer
from .firewalls import Firewalls
from .labels import POOL_LABEL
from .leftovers import name_strays
from .lineage import refuse_a_twin
from .network import Network
from .project import Project
from .servers import Servers


class Infrastructure:
    def __init__(
        self,
        scope: Scope,
        provider: pulumi.ProviderResource,
        token: Output[str],
        settings: Settings,
        pools: Sequence[Pool],
    ) -> None:
        self.project = Project(scope, provider, token, settings, pools)
        if settings.restore:
            self.project.hold_back(refuse_a_twin(self.project, settings.restore))
        self.network = Network(self.project, settings.network.cidr)
        # Without a balancer, the address of the API or of ingress is that of a pool's first node.
        api_node = None if settings.api.load_balancer else pools[0].key(0)
        ingress_node = None
        if settings.addons.traefik.enabled and not settings.ingress.load_balancer:
            ingress_node = next(pool.key(0) for pool in pools if pool.ingress and pool.count)
        firewalls = Firewalls(self.project, settings)
        self.servers = Servers(self.project, self.network, firewalls, pools, [*filter(None, [api_node, ingress_node])])
        self.ingress = ingress_balancer(self.project, self.network, settings)
        api = api_balancer(self.project, self.network, settings)

        machines = self.servers.machines
        name_strays(self.project.existing_servers, [machine.server.id for machine in machines])
        control_plane, *workers = (
            HostGroup(pool.name, [m.host for m in machines if m.pool is pool], pool.k3s_config, pool.max_unavailable)
            for pool in pools
        )
        self.blueprint = Blueprint(
            settings=settings,
            control_plane=control_plane,
            workers=workers,
            external_cloud_provider=settings.addons.ccm.enabled,
            cloud_provider_path="addons.ccm.enabled",
            balancer_ip=after(api.ipv4, *api.parts) if api else None,
            living_control_planes=self.project.existing_servers.apply(self._control_plane_ips),
            restore=settings.restore,
            way_out="raise generation as well, which rebuilds the cluster from nothing",
        )

        # Pods have no IPv6 address, so only a balancer can answer on one.
        self.ingress_ip: Output[str] | None = None
        self.ingress_ipv6 = self.ingress.ipv6 if self.ingress else None
        if self.ingress:
            self.ingress_ip = after(self.ingress.ipv4, *self.ingress.parts)
        elif ingress_node:
            self.ingress_ip = next(m.server.ipv4_address for m in machines if m.host.key == ingress_node)

    def _control_plane_ips(self, servers: Sequence[GetServersServerResult]) -> list[str]:
        return [
            network.ip
            for server in servers
            if server.labels.get(POOL_LABEL) == self.project.mark(CONTROL_PLANE)
            for network in server.networks or []
        ]
