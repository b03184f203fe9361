"""All that a cluster holds at Hetzner, as a blueprint for the bootstrap."""

from collections.abc import Sequence

import pulumi
from pulumi import Input, Output
from pulumi_hcloud.outputs import GetServersServerResult

from ..k3s.blueprint import Blueprint, HostGroup, Link, NodeTemplate
from ..scope import REBUILD, Scope, after
from ..settings.model import CONTROL_PLANE, Settings
from ..settings.pools import Pool
from .access import ServerAccess
from .autoscaling import Autoscaling, edition, node_groups
from .balancers import api_balancer, ingress_balancer
from .exposure import check_exposure
from .firewalls import Firewalls
from .gateway import make_gateway
from .labels import POOL_LABEL
from .leftovers import name_strays
from .lineage import refuse_a_twin
from .network import Network
from .outlook import Outlook
from .project import Project
from .servers import Servers, node_labels


class Infrastructure:
    def __init__(
        self,
        scope: Scope,
        provider: pulumi.ProviderResource,
        token: Output[str],
        settings: Settings,
        pools: Sequence[Pool],
    ) -> None:
        self._settings = settings
        self.project = project = Project(scope, provider, token, settings, pools)
        project.hold_back(Output.from_input(check_exposure(settings, pools)))
        if settings.restore:
            project.hold_back(refuse_a_twin(project, settings.restore))
        self.network = network = Network(project, settings.network)
        groups = list(node_groups(project, pools))
        ingress_groups = {
            f"{group.pool.name}-{group.location}": group.selector for group in groups if group.pool.ingress
        }
        firewalls = Firewalls(project, settings)
        firewalls.open_ingress(list(ingress_groups.values()))
        self.access = ServerAccess(project)
        gateway = make_gateway(project, network, firewalls, self.access, settings) if self._is_private else None
        self.egress_ip = gateway.login.address if gateway else None
        self.autoscaling = Autoscaling(groups, self.access, None if gateway else firewalls.nodes)

        # With nothing in front, the address of the API or of ingress is that of a pool's first node.
        has_front = settings.api.load_balancer or (gateway and gateway.forwards_api)
        api_node, ingress_node = None if has_front else pools[0].key(0), None
        if settings.addons.traefik.enabled and not settings.ingress.load_balancer:
            ingress_node = next(pool.key(0) for pool in pools if pool.ingress and pool.count)
        servers = Servers(project, network, firewalls, self.access, [api_node, ingress_node], self.egress_ip)
        self.machines = [machine for pool in pools for machine in servers.of(pool)]
        ids = [machine.server.id for machine in self.machines]
        name_strays(project.existing_servers, [*ids, *([gateway.machine_id] if gateway else [])])
        if network.is_shared:
            project.leftovers.claim_balancers(project.selector(), network.id, before=[m.server for m in self.machines])

        self.ingress = ingress_balancer(project, network, settings, ingress_groups)
        self.traefik_ip: Input[str] = next(
            (m.host.login.address for m in self.machines if m.host.key == ingress_node), ""
        )
        if self.ingress:
            self.traefik_ip = after(self.ingress.ipv4, *self.ingress.parts)
        self.ingress_ip = self.traefik_ip if self.ingress or (ingress_node and not gateway) else None

        front_ip = self.egress_ip if has_front else None
        if api := api_balancer(project, network, settings):
            front_ip = after(api.private_ip if settings.api.private else api.ipv4, *api.parts)
        control_plane, *workers = map(self._host_group, pools)
        self.blueprint = Blueprint(
            settings=settings,
            control_plane=control_plane,
            workers=workers,
            external_cloud_provider=settings.addons.ccm.enabled,
            cloud_provider_path="addons.ccm.enabled",
            front_ip=front_ip,
            private_api=settings.api.private,
            gateway=gateway,
            cni=settings.network.cni,
            encrypt=settings.network.encrypt,
            os_updates=settings.os_updates,
            living_control_planes=project.existing_servers.apply(self._control_plane_ips),
            restore=settings.restore,
            way_out=REBUILD,
        )
        addresses = {"api_ip": self.blueprint.api_ip, "ingress_ip": self.ingress_ip, "egress_ip": self.egress_ip}
        Outlook(project, settings, pools, self.machines).watch_addresses(addresses)

    @property
    def _is_private(self) -> bool:
        return self._settings.network.private_nodes

    def _host_group(self, pool: Pool) -> HostGroup:
        template = None
        if pool.autoscale:
            link = Link(mac="", gateway=self.network.gateway, cidr=self.network.cidr, is_way_out=self._is_private)
            own = edition(pool, self._settings.generation)
            template = NodeTemplate(own, node_labels(pool), pool.taints, pool.annotations, link)
        hosts = [machine.host for machine in self.machines if machine.pool is pool]
        return HostGroup(pool.name, hosts, pool.k3s_config, pool.max_unavailable, pool.node_setup, template)

    def _control_plane_ips(self, servers: Sequence[GetServersServerResult]) -> list[str]:
        return [
            network.ip
            for server in servers
            if server.labels.get(POOL_LABEL) == self.project.mark(CONTROL_PLANE)
            for network in server.networks or []
        ]
