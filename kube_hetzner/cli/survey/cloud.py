"""Asks Hetzner what it has of a cluster, and what that costs."""

import os
from collections.abc import Mapping, Sequence
from decimal import Decimal

from ...common.background import in_background
from ...common.names import CONTROL_PLANE
from ...diagnosis.facts import Cloud, Extra
from ...diagnosis.recorded import Balancer, BalancerPort, HeldFirewall, HeldServer, Holdings
from ...hetzner.api.labels import GROUP_LABEL, OWNER_LABEL, POOL_LABEL, with_generation
from ...hetzner.api.prices import monthly_prices
from ...hetzner.api.rest import TRIES, ApiError, HetznerApi
from ...hetzner.api.sweep import CCM_LABEL
from ...inspection.answers import Record
from ..stack.cluster import StoredCluster
from .recording import rule_of

# Each collection that bills: the type of its resources in the state, and its name in a sentence.
_BILLED = {
    "servers": ("Server", "server"),
    "load_balancers": ("LoadBalancer", "load balancer"),
    "floating_ips": ("FloatingIp", "Floating IP"),
    "primary_ips": ("PrimaryIp", "Primary IP"),
}


def hetzner_api(cluster: StoredCluster, tries: int = TRIES) -> HetznerApi:
    """Returns a client with the state's token, which is surely of the cluster's project, and which a refresh uses."""
    provider = cluster.hetzner_provider
    return HetznerApi(provider.get("token") or os.environ.get("HCLOUD_TOKEN", ""), provider.get("endpoint"), tries)


def read_cloud(cluster: StoredCluster, api: HetznerApi) -> Cloud:
    """Asks Hetzner what it has of the cluster. Every failure is an OSError."""
    owner, network = cluster.owner, cluster.network_id
    static = {machine.server_id for machine in cluster.machines}

    def is_attached(thing: Record) -> bool:
        return any(attachment["network"] == network for attachment in thing["private_net"])

    def has_our_label(thing: Record) -> bool:
        return bool(thing["labels"].get(OWNER_LABEL) == owner)

    def is_a_machine(server: Record) -> bool:
        # Several clusters may share a network. A node group's name starts with its cluster's name.
        is_autoscaled = server["labels"].get(GROUP_LABEL, "").startswith(f"{cluster.name}-") and is_attached(server)
        return server["id"] in static or is_autoscaled

    def is_unlisted_control_plane(server: Record) -> bool:
        # An unfinished rebuild's servers have another generation. They are another cluster, and never had this etcd.
        wanted = {OWNER_LABEL: owner, POOL_LABEL: with_generation(CONTROL_PLANE, cluster.generation)}
        return server["id"] not in static and wanted.items() <= server["labels"].items()

    asked = {kind: in_background(api.all, kind) for kind in (*_BILLED, "firewalls")}
    asked["volumes"] = in_background(api.all, "volumes", f"{OWNER_LABEL}={owner}")
    try:
        pricing = api.call("GET", "pricing")["pricing"]
    except ApiError as error:
        if error.code == "unauthorized":
            raise OSError("it does not know the token in the state. Set a valid one, and run `pulumi up`") from None
        raise
    project = {kind: answer.result() for kind, answer in asked.items()}

    machines = {each["id"]: each for each in project["servers"] if is_a_machine(each)}
    billed: dict[str, Sequence[Record]] = {
        "servers": [each for each in project["servers"] if each["id"] in machines or has_our_label(each)],
        "load_balancers": [
            each
            for each in project["load_balancers"]
            if has_our_label(each) or (OWNER_LABEL not in each["labels"] and is_attached(each))
        ],
        "floating_ips": [*filter(has_our_label, project["floating_ips"])],
        # The address of a server is in that server's price.
        "primary_ips": [each for each in project["primary_ips"] if has_our_label(each) and not each["assignee_id"]],
        "volumes": project["volumes"],
    }
    return Cloud(
        servers=machines,
        balancers=billed["load_balancers"],
        holdings=_holdings(project),
        extras=_extras(cluster, billed, machines, pricing),
        detached_volumes=[
            Extra("volume", each["name"], each["id"], monthly_cost("volumes", each, pricing))
            for each in project["volumes"]
            if not each["server"]
        ],
        monthly_cost=sum((monthly_cost(kind, each, pricing) for kind in billed for each in billed[kind]), Decimal()),
        currency=pricing["currency"],
        unlisted_control_planes=[*filter(is_unlisted_control_plane, project["servers"])],
    )


def autoscaled_servers(cloud: Cloud) -> list[Record]:
    return [server for server in cloud.servers.values() if GROUP_LABEL in server["labels"]]


def monthly_cost(kind: str, thing: Record, pricing: Record) -> Decimal:
    """Returns the price of a resource in one of Hetzner's collections, without VAT and extra traffic."""
    if kind == "volumes":
        return Decimal(thing["size"]) * Decimal(pricing["volume"]["price_per_gb_month"]["net"])
    if kind == "servers":
        address = [("primary_ips", "ipv4")] if thing["public_net"]["ipv4"] else []
        items = [("server_types", thing["server_type"]["name"]), *address]
    elif kind == "load_balancers":
        items = [("load_balancer_types", thing["load_balancer_type"]["name"])]
    else:
        items = [(kind, thing["type"])]
    place = thing["home_location" if kind == "floating_ips" else "location"]["name"]
    prices = monthly_prices(pricing, {price_list for price_list, _ in items})
    return sum((prices.get((*item, place), Decimal()) for item in items), Decimal())


def _extras(
    cluster: StoredCluster, billed: Mapping[str, Sequence[Record]], machines: Mapping[int, Record], pricing: Record
) -> list[Extra]:
    stack, found = cluster.stack, []
    for kind, (type_name, words) in _BILLED.items():
        current, replaced = (
            {each.id for each in resources if each.type.startswith("hcloud:") and each.kind == type_name}
            for resources in (stack.resources, stack.awaiting_deletion)
        )
        for thing in billed[kind]:
            number = thing["id"]
            is_accounted_for = number in machines if kind == "servers" else str(number) in current
            if not is_accounted_for and OWNER_LABEL in thing["labels"] and CCM_LABEL not in thing["labels"]:
                cost = monthly_cost(kind, thing, pricing)
                found.append(Extra(words, thing["name"], number, cost, str(number) in current | replaced))
    return found


def _holdings(project: Mapping[str, Sequence[Record]]) -> Holdings:
    return Holdings(
        servers={each["id"]: _server(each) for each in project["servers"]},
        firewalls={each["id"]: _firewall(each) for each in project["firewalls"]},
        balancers={each["id"]: _balancer(each) for each in project["load_balancers"]},
        floating_ips={each["id"]: each["server"] for each in project["floating_ips"]},
    )


def _server(server: Record) -> HeldServer:
    firewalls = frozenset(each["id"] for each in server["public_net"].get("firewalls") or [])
    return HeldServer(server["name"], server["server_type"]["name"], firewalls)


def _firewall(firewall: Record) -> HeldFirewall:
    rules = (
        rule_of(each["direction"], each["protocol"], each.get("port"), [*each["source_ips"], *each["destination_ips"]])
        for each in firewall["rules"]
    )
    return HeldFirewall(firewall["name"], frozenset(rules))


def _balancer(balancer: Record) -> Balancer:
    def target(each: Record) -> str:
        if each["type"] == "label_selector":
            return str(each["label_selector"]["selector"])
        return str(each["ip"]["ip"]) if each["type"] == "ip" else f"server {each['server']['id']}"

    services = {
        each["listen_port"]: BalancerPort(each["destination_port"], each["proxyprotocol"])
        for each in balancer["services"]
    }
    return Balancer(balancer["name"], services, frozenset(map(target, balancer["targets"])))
