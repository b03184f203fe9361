"""Reads from a stack's state what there should be, for the diagnosis to compare with."""

from collections.abc import Iterable
from dataclasses import replace
from ipaddress import ip_network

from ...diagnosis.recorded import Balancer, BalancerPort, HeldFirewall, HeldServer, Holdings, Recorded, Rule
from ...state.names import DEFAULT_HARDENING
from ..stack.cluster import StoredCluster
from ..stack.pulumi_cli import Resource


def recorded_of(cluster: StoredCluster) -> Recorded:
    return replace(
        Recorded.of_k3s(cluster.k3s_config),
        is_at_hetzner=cluster.is_at_hetzner,
        is_unfinished=cluster.is_unfinished,
        is_protected=cluster.is_protected,
        api_endpoint=cluster.stack.optional_output("api_endpoint"),
        ingress_address=None if cluster.is_unfinished else cluster.stack.optional_output("ingress_ip"),
        volume_backups=cluster.volume_backups,
        releases=cluster.releases,
        holdings=_holdings(cluster),
        has_alerts=bool(cluster.watch.get("alerts")),
        has_healing=bool(cluster.watch.get("healing")),
        lacks_hardening=_lacks_hardening(cluster),
        stand_ins={int(each["id"]): each["nodes"] for each in cluster.watch.get("floating_ips", [])},
    )


def _lacks_hardening(cluster: StoredCluster) -> bool:
    default = cluster.child(DEFAULT_HARDENING)
    return (default is None or default.inputs["input"] == "none") and "hardening" not in cluster.settings


def rule_of(direction: str, protocol: str, port: str | None, addresses: Iterable[str]) -> Rule:
    """Spells a rule one way, as the provider and Hetzner each complete what they are given."""
    networks = sorted({str(ip_network(each, strict=False)) for each in addresses})
    return Rule(direction, protocol, port or "", tuple(networks))


def _holdings(cluster: StoredCluster) -> Holdings:
    def of_kind(kind: str, resources: Iterable[Resource] = cluster.hetzner_resources) -> list[Resource]:
        return [each for each in resources if each.type.startswith("hcloud:") and each.kind == kind and each.id]

    def parts(kind: str, balancer: int) -> list[Resource]:
        """Returns a load balancer's parts of one kind, including the parts that the user's program has added."""
        found = of_kind(kind, cluster.stack.resources)
        return [each for each in found if int(each.inputs["loadBalancerId"]) == balancer]

    def balancer(number: int, name: str) -> Balancer:
        services = dict(map(_service, parts("LoadBalancerService", number)))
        return Balancer(name, services, frozenset(map(_target, parts("LoadBalancerTarget", number))))

    # Of a load balancer of the user's, the state has only the parts.
    attached = [int(each.inputs["loadBalancerId"]) for each in of_kind("LoadBalancerNetwork")]
    names = {number: f"with the id {number}" for number in attached}
    names |= {int(each.id): each.outputs["name"] for each in of_kind("LoadBalancer")}
    holders = {
        int(each.inputs["floatingIpId"]): int(each.inputs["serverId"]) for each in of_kind("FloatingIpAssignment")
    }
    return Holdings(
        servers={int(each.id): _server(each) for each in of_kind("Server")},
        firewalls={int(each.id): _firewall(each) for each in of_kind("Firewall")},
        balancers={number: balancer(number, name) for number, name in names.items()},
        floating_ips={int(each.id): None for each in of_kind("FloatingIp")} | holders,
    )


def _server(resource: Resource) -> HeldServer:
    firewalls = frozenset(map(int, resource.inputs.get("firewallIds") or []))
    return HeldServer(resource.outputs["name"], resource.outputs["serverType"], firewalls)


def _firewall(resource: Resource) -> HeldFirewall:
    rules = (
        rule_of(
            each["direction"],
            each["protocol"],
            each.get("port"),
            each.get("sourceIps") or each.get("destinationIps") or [],
        )
        for each in resource.inputs.get("rules") or []
    )
    return HeldFirewall(resource.outputs["name"], frozenset(rules))


def _service(service: Resource) -> tuple[int, BalancerPort]:
    """Returns a service by its port, which the provider fills in where a user's own service for HTTP leaves it out."""
    given = service.outputs | service.inputs
    return int(given["listenPort"]), BalancerPort(int(given["destinationPort"]), bool(given.get("proxyprotocol")))


def _target(target: Resource) -> str:
    given = target.inputs
    return str(given.get("labelSelector") or given.get("ip") or f"server {int(given['serverId'])}")
