"""The one server with a public address, in front of private nodes."""

import pulumi_hcloud as hcloud

from ..k3s.blueprint import GatewayHost, Link
from ..settings.model import Settings
from .access import ServerAccess
from .firewalls import Firewalls
from .network import EVERYWHERE, Network
from .project import Project, number
from .servers import attach

KEY = "gateway"


def make_gateway(
    project: Project, network: Network, firewalls: Firewalls, access: ServerAccess, settings: Settings
) -> GatewayHost:
    scope = project.scope
    address = hcloud.PrimaryIp(
        scope.name(KEY),
        type="ipv4",
        location=settings.location,
        auto_delete=False,
        labels=project.labels(),
        opts=scope.options(ignore_changes=["location"], protect=project.protection),
    )
    server = hcloud.Server(
        scope.name(KEY),
        server_type=project.small_type,
        image=project.default_image,
        location=address.location,
        ssh_keys=[access.project_key],
        user_data=access.user_data(KEY),
        firewall_ids=firewalls.of_gateway,
        public_nets=[{"ipv4_enabled": True, "ipv4": number(address), "ipv6_enabled": False}],
        labels=project.labels(),
        opts=scope.options(
            ignore_changes=["userData", "sshKeys", "serverType", "image"],
            replacement_trigger=str(settings.generation),  # A rebuilt cluster has new keys.
            delete_before_replace=True,  # Its successor needs its address.
        ),
    )
    attachment = attach(scope, KEY, server, network)
    route = hcloud.NetworkRoute(
        scope.name(KEY),
        network_id=network.id.apply(int),
        destination=EVERYWHERE,
        gateway=attachment.ip,
        opts=scope.options(delete_before_replace=True, hooks=project.leftovers.clear_route(KEY)),
    )
    return GatewayHost(
        machine_id=server.id,
        login=access.first_login(KEY, address.ip_address),
        private_ip=attachment.ip,
        link=Link(mac=attachment.mac_address, gateway=network.gateway, cidr=network.cidr),
        forwards_api=not (settings.api.load_balancer or settings.api.private),
        route=route,
    )
