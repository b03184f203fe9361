"""Load balancers."""

from ipaddress import ip_address, ip_network

from . import networks
from .records import change_protection, offer, require


def _sold(project, name):
    kind = offer("load_balancer_types", name)
    require(kind["name"] not in project.conditions.retired_balancer_types, "the type is no longer available")
    return kind


def create(project, body):
    require(("location" in body) != ("network_zone" in body), "give one of location and network_zone")
    ipv4 = project.cloud.public_address("load_balancers", "198.51.100.0/24")
    balancer = project.add(
        "load_balancers",
        body,
        load_balancer_type=_sold(project, body["load_balancer_type"]),
        location=offer("locations", body.get("location", "fsn1")),
        algorithm=body.get("algorithm", {"type": "round_robin"}),
        public_net={"enabled": True, "ipv4": {"ip": ipv4}, "ipv6": {"ip": f"2001:db8:ffff::{ipv4.split('.')[3]}"}},
        private_net=[],
        services=[],
        targets=[],
        protection={"delete": False},
        included_traffic=0,
        ingoing_traffic=None,
        outgoing_traffic=None,
    )
    if "network" in body:
        attach_to_network(project, balancer, {"network": body["network"]})
    return balancer


def attach_to_network(project, balancer, body):
    require(not balancer["private_net"], "it can be in one network only", "load_balancer_already_attached")
    networks.attach(project, balancer, body, already="load_balancer_already_attached")


def detach_from_network(project, balancer, body):
    """The targets that it reached through the network go too, as Hetzner's CCM expects."""
    networks.detach_from_network(project, balancer, body)
    balancer["targets"] = [target for target in balancer["targets"] if not target["use_private_ip"]]


def enable_public_interface(project, balancer, body):
    balancer["public_net"]["enabled"] = True


def disable_public_interface(project, balancer, body):
    require(balancer["private_net"], "the balancer has no network", "load_balancer_not_attached_to_network")
    balancer["public_net"]["enabled"] = False


def change_type(project, balancer, body):
    wanted = _sold(project, body["load_balancer_type"])
    fits = _count_targets(balancer) <= wanted["max_targets"] and len(balancer["services"]) <= wanted["max_services"]
    require(fits, "the type does not fit the balancer", "invalid_load_balancer_type")
    balancer["load_balancer_type"] = wanted


def _count_targets(balancer):
    return sum(len(target.get("targets", [target])) for target in balancer["targets"])


def _service(balancer, body):
    return next((service for service in balancer["services"] if service["listen_port"] == body["listen_port"]), None)


def add_service(project, balancer, body):
    require(not _service(balancer, body), "the port is in use", "source_port_already_used")
    require(len(balancer["services"]) < balancer["load_balancer_type"]["max_services"], "too many services")
    check = {"protocol": "tcp", "port": body["destination_port"], "interval": 15, "timeout": 10, "retries": 3}
    balancer["services"].append({"listen_port": body["listen_port"], "proxyprotocol": False, "health_check": check})
    update_service(project, balancer, body)


def update_service(project, balancer, body):
    service = _service(balancer, body)
    require(service, "service not found", "not_found")
    check = service["health_check"] | body.get("health_check", {})
    require(3 <= check["interval"] <= 60 and check["timeout"] <= check["interval"], "invalid health check")
    if "http" in check:
        check["http"] = {"domain": "", "response": ""} | check["http"]
    service.update(body, health_check=check)


def delete_service(project, balancer, body):
    require(_service(balancer, body), "service not found", "not_found")
    balancer["services"].remove(_service(balancer, body))


def _target(balancer, body):
    return next((target for target in balancer["targets"] if target.get(body["type"]) == body[body["type"]]), None)


def add_target(project, balancer, body):
    require(not _target(balancer, body), "the target exists", "target_already_defined")
    has_room = _count_targets(balancer) < balancer["load_balancer_type"]["max_targets"]
    require(has_room, "target limit reached", "resource_limit_exceeded")
    if body["type"] == "ip":
        require(not body.get("use_private_ip"), "use_private_ip is not for an address")
        subnets = [s for net in balancer["private_net"] for s in project.get("networks", net["network"])["subnets"]]
        ranges = [ip_network(subnet["ip_range"]) for subnet in subnets if subnet["type"] == "vswitch"]
        require(any(ip_address(body["ip"]["ip"]) in each for each in ranges), "not your address", "ip_not_owned")
    if body.get("use_private_ip"):
        require(balancer["private_net"], "the balancer has no network", "load_balancer_not_attached_to_network")
    balancer["targets"].append({"use_private_ip": False} | body)


def remove_target(project, balancer, body):
    require(_target(balancer, body), "target not found", "not_found")
    balancer["targets"].remove(_target(balancer, body))


ACTIONS = [attach_to_network, detach_from_network, enable_public_interface, change_type, change_protection]
ACTIONS += [disable_public_interface, add_service, update_service, delete_service, add_target, remove_target]
