"""The one server with a public address, in front of private nodes."""

from collections.abc import Sequence

import pulumi_hcloud as hcloud
from pulumi import Resource

from ...common.names import GATEWAY
from ...k3s.blueprint import GatewayHost, PrivateInterface
from ...settings.model import Settings
from ..network.private_network import EVERYWHERE
from ..project import Project, numeric_id
from .static import Servers, attach


def gateway_address(project: Project, settings: Settings) -> hcloud.PrimaryIp:
    return hcloud.PrimaryIp(
        project.scope.name(GATEWAY),
        type="ipv4",
        location=settings.location,
        auto_delete=False,
        delete_protection=project.hetzner_protection,
        labels=project.labels(),
        opts=project.scope.options(ignore_changes=["location"], protect=project.protection),
    )


def make_gateway(
    servers: Servers, address: hcloud.PrimaryIp, settings: Settings, nodes: Sequence[Resource]
) -> tuple[hcloud.Server, GatewayHost]:
    project, network, access, scope = servers.project, servers.network, servers.access, servers.project.scope
    kept = ["image", *([] if settings.network.gateway_server_type else ["serverType"])]
    server = hcloud.Server(
        scope.name(GATEWAY),
        server_type=servers.plan.gateway_type,
        image=servers.plan.default_image,
        location=address.location,
        ssh_keys=[access.project_key],
        user_data=access.user_data(GATEWAY),
        firewall_ids=servers.firewalls.of_gateway,
        public_nets=[{"ipv4_enabled": True, "ipv4": numeric_id(address), "ipv6_enabled": False}],
        labels=project.labels(),
        opts=scope.options(
            ignore_changes=["userData", "sshKeys", *kept],
            replacement_trigger=str(settings.generation),  # A rebuilt cluster has new keys.
            delete_before_replace=True,  # Its successor needs its address.
            # The gateway waits, so that the old cluster keeps its gateway if Hetzner refuses a rebuild's nodes.
            depends_on=list(nodes) if settings.generation else [],
            hooks=servers.hooks.binding,
        ),
    )
    attachment = attach(scope, GATEWAY, server, network)
    route = hcloud.NetworkRoute(
        scope.name(GATEWAY),
        network_id=network.id.apply(int),
        destination=EVERYWHERE,
        gateway=attachment.ip,
        opts=scope.options(delete_before_replace=True, hooks=project.cleanup.clear_route(GATEWAY)),
    )
    return server, GatewayHost(
        machine_id=server.id,
        login=servers.login(GATEWAY, server, address.ip_address),
        private_ip=attachment.ip,
        link=PrivateInterface(mac=attachment.mac_address, gateway=network.gateway, cidr=network.cidr),
        forwards_api=not (settings.api.load_balancer or settings.api.private),
        route=route,
    )
