"""Networks, their subnets and routes, and attaching to them."""

from ipaddress import ip_address, ip_network

from .records import change_protection, require

MAX_ATTACHED = 100


def create(project, body):
    cidr = ip_network(body["ip_range"])
    require(cidr.version == 4 and cidr.is_private and cidr.prefixlen <= 24, "ip_range must be private, /24 or larger")
    fields = {"subnets": [], "routes": [], "protection": {"delete": False}, "expose_routes_to_vswitch": False}
    return project.add("networks", body, ip_range=str(cidr), **fields)


def delete(project, network):
    require(not project.attached_to(network), "network has attached resources", "resource_in_use")


def add_subnet(project, network, body):
    cidr, whole = ip_network(body["ip_range"]), ip_network(network["ip_range"])
    require(cidr.subnet_of(whole), "the subnet is outside the network")
    for other in network["subnets"]:
        require(not cidr.overlaps(ip_network(other["ip_range"])), "subnets overlap")
        require(other["network_zone"] == body["network_zone"], "a network cannot span network zones")
    fields = {field: body[field] for field in ("type", "ip_range", "network_zone")}
    vswitch = body.get("vswitch_id")
    require((body["type"] == "vswitch") == (vswitch is not None), "a vswitch_id goes with the type vswitch")
    if vswitch is not None:
        _require_free_vswitch(project, network, body)
    network["subnets"].append(fields | {"gateway": str((cidr if vswitch else whole)[1]), "vswitch_id": vswitch})


def _require_free_vswitch(project, network, body):
    require(body["vswitch_id"] in project.cloud.vswitches, "vSwitch not found", "not_found")
    require(body["network_zone"] == "eu-central", "vSwitches are only in eu-central")
    require(all(subnet["type"] != "vswitch" for subnet in network["subnets"]), "the network has a vSwitch")
    coupled = [subnet["vswitch_id"] for each in project.cloud.everything("networks") for subnet in each["subnets"]]
    require(body["vswitch_id"] not in coupled, "the vSwitch is in use", "vswitch_id_already_used")


def delete_subnet(project, network, body):
    in_use = any(ip_address(net["ip"]) in ip_network(body["ip_range"]) for _, net in project.attached_to(network))
    require(not in_use, "cannot remove subnet because servers are attached to it", "service_error")
    network["subnets"] = [subnet for subnet in network["subnets"] if subnet["ip_range"] != body["ip_range"]]


def add_route(project, network, body):
    require(all(route["destination"] != body["destination"] for route in network["routes"]), "routes overlap")
    network["routes"].append({"destination": body["destination"], "gateway": body["gateway"]})


def delete_route(project, network, body):
    require(body in network["routes"], "route not found", "not_found")
    network["routes"].remove(body)


def attach(project, thing, body, *, already):
    network = project.get("networks", body["network"])
    require(all(net["network"] != network["id"] for net in thing["private_net"]), "already attached", already)
    subnets = [
        subnet
        for subnet in network["subnets"]
        if subnet["network_zone"] == thing["location"]["network_zone"]
        and subnet["type"] != "vswitch"
        and body.get("ip_range") in (None, subnet["ip_range"])
    ]
    require(subnets, "no subnet in this network zone", "no_subnet_available")
    taken = {net["ip"] for _, net in project.attached_to(network)}
    require(len(taken) < MAX_ATTACHED, "too many attached resources", "resource_limit_exceeded")
    taken.add(subnets[-1]["gateway"])
    address = body.get("ip") or next(
        str(ip) for ip in ip_network(subnets[-1]["ip_range"]).hosts() if str(ip) not in taken
    )
    require(address not in taken, "the address is in use", "ip_not_available")
    thing["private_net"].append({"network": network["id"], "ip": address})
    return thing["private_net"][-1]


def detach_from_network(project, thing, body):
    others = [net for net in thing["private_net"] if net["network"] != body["network"]]
    require(others != thing["private_net"], "not attached", "not_found")
    thing["private_net"] = others


ACTIONS = [add_subnet, delete_subnet, add_route, delete_route, change_protection]
