"""All that a cluster has at Hetzner, in the order in which it is created."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource

from ..common.names import GATEWAY
from ..engine.outputs import after, known_or_unknown, resolved
from ..engine.stack_traces import short_stack_traces
from ..engine.stashes import record
from ..k3s.blueprint import GatewayHost
from ..settings.ingress_health import health_port
from ..settings.model import Settings
from ..settings.pools import Pool
from ..state.names import MEMBERS
from .network.firewalls import Firewalls
from .network.private_network import PrivateNetwork, make_network
from .planning.plan import Plan
from .planning.planner import keep_defaults
from .project import Project
from .servers.access import ServerAccess
from .servers.autoscaling import Autoscaling, node_groups, sweep_pool
from .servers.dedicated import DedicatedServer, dedicated_servers, frozen_hosts
from .servers.gateway import gateway_address, make_gateway
from .servers.hooks import ReviewOrder, ServerHooks
from .servers.labelling import ServerLabels
from .servers.orphans import set_orphans_aside
from .servers.protection import release_leaving_servers
from .servers.static import Machine, Servers
from .traffic.balancers import LoadBalancer, api_load_balancer, ingress_load_balancer
from .traffic.dns import DnsZone, open_zone
from .traffic.entry_nodes import EntryNodes
from .traffic.floating_ips import FloatingIp, floating_ip
from .traffic.targets import Targets, api_targets, ingress_targets
from .volume_passphrase import volume_passphrase


@dataclass(frozen=True)
class Entrance:
    """What stands in front of the nodes, for the API or for ingress. It is a balancer, a Floating IP or neither."""

    balancer: LoadBalancer | None
    floating_ip: FloatingIp | None
    targets: Targets


@dataclass(frozen=True)
class Infrastructure:
    settings: Settings
    pools: Sequence[Pool]
    project: Project  # What is made with it is deleted before the clean-up steps run.
    plan: Plan
    network: PrivateNetwork
    access: ServerAccess
    autoscaling: Autoscaling
    machines: Sequence[Machine]  # The static nodes in Hetzner Cloud.
    dedicated: Sequence[DedicatedServer]
    servers: Mapping[str, hcloud.Server]  # The static nodes' servers and the gateway, by their keys.
    gateway: GatewayHost | None
    egress_ip: Output[str] | None
    entry_nodes: EntryNodes
    api: Entrance
    ingress: Entrance
    dns: DnsZone | None
    volume_passphrase: Output[str | None]

    @property
    def api_servers(self) -> dict[str, hcloud.Server]:
        return {each.host.key: each.server for each in self.machines if each.pool.is_control_plane}

    @property
    def ingress_servers(self) -> dict[str, hcloud.Server]:
        """Returns the static servers in the cloud that take ingress traffic. The first is the entry node."""
        return {each.host.key: each.server for each in self.machines if each.pool.ingress}

    @cached_property
    def ingress_health_port(self) -> Output[int | None]:
        """Returns the port on which the load balancer checks our Traefik, or None if it does not."""
        ingress, traefik = self.settings.ingress, self.settings.addons.traefik
        if not (ingress.load_balancer and traefik.enabled):
            return Output.from_input(None)
        return Output.unsecret(resolved(traefik.values).apply(lambda values: health_port(ingress, values)))

    @property
    def traefik_ip(self) -> Input[str]:
        """Returns the address that Ingresses show. For private nodes with no load balancer, it is a private address."""
        if balancer := self.ingress.balancer:
            return after(balancer.ipv4, *balancer.parts)
        if self.ingress.floating_ip:
            return self.ingress.floating_ip.address
        addresses = {each.host.key: each.address for each in self.machines}
        addresses |= {each.host.key: each.host.login.address for each in self.dedicated}
        return addresses.get(self.entry_nodes.ingress or "", "")

    @property
    def ingress_ip(self) -> Input[str] | None:
        is_public = self.ingress.balancer or (self.entry_nodes.ingress and not self.gateway)
        return self.traefik_ip if is_public else None

    @property
    def ingress_ipv6(self) -> Output[str] | None:
        return self.ingress.balancer.ipv6 if self.ingress.balancer else None


@short_stack_traces()
def make_infrastructure(project: Project, plan: Plan, review_order: ReviewOrder) -> Infrastructure:
    settings, pools = plan.settings, plan.pools
    keep_defaults(project.generation_scope, plan)
    passphrase = volume_passphrase(project.scope, settings.addons.csi)

    # Pulumi deletes in the reverse order, so each clean-up step is created before what must be gone when it runs.
    network = make_network(project, settings.network)
    with_network = project.after(network.sweep)
    autoscaled = [pool for pool in pools if pool.autoscale]
    ready = with_network.after(*(sweep_pool(with_network, pool) for pool in autoscaled))

    groups = [group for pool in autoscaled for group in node_groups(ready, plan, pool)]
    ingress_groups = {f"{group.pool.name}-{group.location}": group.selector for group in groups if group.pool.ingress}
    firewalls = Firewalls(ready, settings, list(ingress_groups.values()))
    access, entry_nodes = ServerAccess(ready, settings.ssh.key_generation), EntryNodes.of(settings, pools)
    address = gateway_address(ready, settings) if settings.network.private_nodes else None
    egress_ip = address.ip_address if address else None

    for_api, for_ingress = api_targets(ready, settings, pools), ingress_targets(ready, settings, pools)
    api = Entrance(
        api_load_balancer(ready, network, settings, for_api),
        floating_ip(ready, "api", settings.api.floating_ip, settings.location),
        for_api,
    )
    ingress = Entrance(
        ingress_load_balancer(ready, network, settings, for_ingress, ingress_groups),
        floating_ip(ready, "ingress", settings.ingress.floating_ip, settings.location),
        for_ingress,
    )

    factory = Servers(
        project=ready,
        plan=plan,
        hooks=ServerHooks(ready, review_order),
        network=network,
        firewalls=firewalls,
        access=access,
        protected=entry_nodes.without_floating_ips(settings),
        labels=ServerLabels(ready, [for_api, for_ingress], settings.network.effective_mtu),
        bastion=egress_ip,
    )
    machines = [machine for pool in pools for machine in factory.of(pool)]
    servers, gateway = {machine.host.key: machine.server for machine in machines}, None
    nodes = list(servers.values())
    if address:
        servers[GATEWAY], gateway = make_gateway(factory, address, settings, nodes)
    set_orphans_aside(project, plan)
    if network.is_shared:
        project.cleanup.claim_balancers(project.selector(), network.id, before=nodes)

    return Infrastructure(
        settings=settings,
        pools=pools,
        project=ready,
        plan=plan,
        network=network,
        access=access,
        autoscaling=Autoscaling(groups, access, None if address else firewalls.nodes, settings.hcloud_labels),
        machines=machines,
        dedicated=dedicated_servers(settings, pools, network),
        servers=servers,
        gateway=gateway,
        egress_ip=egress_ip,
        entry_nodes=entry_nodes,
        api=api,
        ingress=ingress,
        dns=open_zone(ready, settings),
        volume_passphrase=passphrase,
    )


def finish_members(cloud: Infrastructure, members: Resource) -> None:
    """Releases the servers that leave and records the rest, once the step `members` has removed unwanted nodes."""
    release_leaving_servers(cloud.project, [server.id for server in cloud.servers.values()], after=members)
    for frozen in frozen_hosts(cloud.settings, cloud.pools):
        frozen.store(cloud.project.scope, once=members)
    ids = {key: known_or_unknown(server.id) for key, server in cloud.servers.items()}
    record(cloud.project.generation_scope, MEMBERS, ids, after=[members])
