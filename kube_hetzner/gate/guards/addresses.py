"""Refuses a DNS zone, a Floating IP or a network of the user's that the cluster cannot use, or would damage."""

from collections.abc import Iterator
from ipaddress import IPv4Network

from ...errors import Caution, Problem
from ...hetzner.api.labels import OWNER_LABEL
from ...hetzner.network.private_network import EVERYWHERE, SUBNET_RANGE, free_subnets
from ...settings.checks.network import check_ranges
from ...settings.checks.options import server_layers
from ...settings.values.fields import NETWORK_ZONES
from ..facts import Facts

# A record of any of these types would send some of a name's visitors elsewhere.
CONFLICTING_TYPES = ("A", "AAAA", "CNAME")


def check_zone(facts: Facts) -> Iterator[Problem]:
    if not ((dns := facts.settings.dns) and (zone := facts.lookups.zone)):
        return
    if zone.mode is None:
        yield Problem(
            "dns.zone",
            f"the token sees no zone {dns.zone}. Create it in the Hetzner Console under DNS, or set dns.hcloud_token "
            "to a token of the project that has it. A zone is a whole domain, so put a subdomain in dns.names.",
        )
    elif zone.mode != "primary":
        message = f"{dns.zone} is a secondary zone, which takes no records. Set them at its primary server."
        yield Problem("dns.zone", message)
    for name, records in zone.records.items():
        for record in records:
            if record["type"] in CONFLICTING_TYPES and record["labels"].get(OWNER_LABEL) != facts.owner:
                yield Problem(
                    "dns.names" if name in dns.names else "api.hostname",
                    f"{name} has a record of the type {record['type']} that is not this cluster's, and we never "
                    "overwrite one. Delete it in the Hetzner Console, or use another name.",
                )


def check_floating_ips(facts: Facts) -> Iterator[Problem]:
    inventory, zone = facts.plan.inventory, NETWORK_ZONES[facts.settings.location]
    for path, address in facts.lookups.floating_ips.items() if inventory.is_known else []:
        found = next((each for each in inventory.floating_ips if each["ip"] == address), None)
        if not found:
            fix = "Check the address, or write true to order one."
            yield Problem(path, f"this project has no Floating IP {address}. {fix}")
        elif (its_zone := found["home_location"]["network_zone"]) != zone:
            yield Problem(path, f"{address} is in {its_zone}, and the cluster in {zone}. Use an address of that zone.")
        elif found["labels"].get(OWNER_LABEL) == facts.owner:
            message = f"{address} is one that this cluster ordered, and naming it would delete it. Write true."
            yield Problem(path, message)
        elif found["server"] not in (None, *(server.id for server in inventory.servers)):
            yield Caution(path, f"this takes {address} from the server {found['server']}, which has it now.")


def check_existing_network(facts: Facts) -> Iterator[Problem]:
    path, settings, network = "network.existing_id", facts.settings.network, facts.plan.inventory.network
    if network is None:
        return
    if "ip_range" not in network:
        yield Problem(path, f"this project has no network {network['id']}. Check the id.")
        return
    whole, zone = IPv4Network(network["ip_range"]), NETWORK_ZONES[facts.settings.location]
    # Our own subnet may since have taken the last free range.
    has_a_range = facts.scope.stored.first_value(facts.scope.of_generation(0).name(SUBNET_RANGE))
    if not (has_a_range or next(free_subnets(network, settings), None)):
        where = " within network.cidr" if "cidr" in settings.model_fields_set else ""
        yield Problem(path, f"has no free /24{where}. Free one, or extend the network's range.")
    if not facts.plan.existing:  # Once servers exist, the network has our own default route.
        yield from check_ranges(settings, 0, {"existing_id": whole}, server_layers(facts.settings))
        if others := {subnet["network_zone"] for subnet in network["subnets"]} - {zone}:
            yield Problem(path, f"is in {others.pop()}, and the cluster's location in {zone}. Change one of the two.")
        if settings.private_nodes and any(route["destination"] == EVERYWHERE for route in network["routes"]):
            yield Problem(path, f"has a route for {EVERYWHERE}, which the gateway of private nodes needs. Remove it.")
    if vswitch := settings.vswitch:
        taken = [IPv4Network(each["ip_range"]) for each in network["subnets"] if each["type"] != "vswitch"]
        if not vswitch.cidr.subnet_of(whole) or any(map(vswitch.cidr.overlaps, taken)):
            message = f"{vswitch.cidr} is no free part of the existing network's {whole}. Move it."
            yield Problem("network.vswitch.cidr", message)
