"""Servers."""

import re

from . import networks
from .catalogue import RETIRED, is_retired
from .networks import detach_from_network
from .records import SERVER_BLOCK, Refusal, change_protection, offer, require

MAX_USER_DATA = 32 * 1024
MAX_GROUP = 10
MAX_FIREWALLS = 5


class ActionFails(Exception):
    """The request is taken, and its action ends in an error."""


def _sold(project, name, location):
    server_type = offer("server_types", name)
    sold = any(place["name"] == location["name"] for place in server_type["locations"])
    require(sold and server_type["name"] not in RETIRED, "unsupported location for server type")
    has_stock = project.conditions.has_stock(server_type["name"], location["name"])
    require(has_stock, "error during placement", "resource_unavailable")
    return server_type


def _addresses(project, wanted, location):
    if not wanted.get("enable_ipv4", True):
        require(not wanted.get("enable_ipv6", True), "the lab has no server with IPv6 alone")
        return {"ipv4": None, "ipv6": None}
    ipv4 = {"id": next(project.cloud.ids), "ip": project.cloud.public_address("servers", SERVER_BLOCK)}
    if wanted.get("ipv4"):
        primary = project.get("primary_ips", wanted["ipv4"])
        require(not primary["assignee_id"], "the primary IP is assigned", "primary_ip_assigned")
        require(primary["location"] == location, "the primary IP is elsewhere", "primary_ip_datacenter_mismatch")
        ipv4 = {"id": primary["id"], "ip": primary["ip"]}
    block = f"2001:db8:{ipv4['ip'].split('.')[3]}::/64"
    ipv6 = {"id": next(project.cloud.ids), "ip": block, "blocked": False, "dns_ptr": []}
    return {
        "ipv4": ipv4 | {"blocked": False, "dns_ptr": "lab.invalid"},
        "ipv6": ipv6 if wanted.get("enable_ipv6", True) else None,
    }


def create(project, body):
    cloud, name = project.cloud, body["name"]
    require("datacenter" not in body, "datacenter is no longer supported, use location")
    label = r"[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?"
    require(re.fullmatch(rf"{label}(\.{label})*", name), "name must be a valid hostname")
    require(len(body.get("user_data", "").encode()) <= MAX_USER_DATA, "user_data is too long")
    location = offer("locations", body.get("location", "fsn1"))
    server_type = _sold(project, body["server_type"], location)
    image = offer("images", body["image"], architecture=server_type["architecture"])
    retired = [each["id"] for each in project.conditions.catalogue("images") if is_retired(each)]
    require(image["id"] not in retired, "the image is no longer available")
    keys = [project.get("ssh_keys", key)["public_key"] for key in body.get("ssh_keys", [])]
    firewalls = [project.get("firewalls", item["firewall"]) for item in body.get("firewalls", [])]
    require(len(firewalls) <= MAX_FIREWALLS, "too many firewalls")
    group = project.get("placement_groups", body["placement_group"]) if body.get("placement_group") else None
    require(not group or len(group["servers"]) < MAX_GROUP, "the placement group is full", "placement_error")
    require(not cloud.faults.strikes("no-stock", name), "error during placement", "resource_unavailable")
    public = body.get("public_net", {})
    new_ipv4 = public.get("enable_ipv4", True) and not public.get("ipv4")
    project.require_quota(servers=1, primary_ips=new_ipv4 + public.get("enable_ipv6", True))

    addresses, starts = _addresses(project, public, location), body.get("start_after_create", True)
    require(addresses["ipv4"] or body.get("networks") or not starts, "a server cannot start with no interface")
    require(addresses["ipv4"] or not firewalls, "a firewall needs a public interface")
    server = project.add(
        "servers",
        body,
        status="running" if starts else "off",
        server_type=server_type,
        image=image,
        location=location,
        placement_group=group,
        public_net=addresses
        | {"floating_ips": [], "firewalls": [{"id": f["id"], "status": "applied"} for f in firewalls]},
        private_net=[],
        volumes=[],
        primary_disk_size=server_type["disk"],
        protection={"delete": False, "rebuild": False},
        locked=False,
        rescue_enabled=False,
        **dict.fromkeys(["backup_window", "iso", "included_traffic", "ingoing_traffic", "outgoing_traffic"]),
    )
    cloud.private[server["id"]] = {"user_data": body.get("user_data", ""), "keys": keys, "resets": 0}
    cloud.private[server["id"]]["is_shutting_down"] = False
    cloud.private[server["id"]]["real_pods"] = project.conditions.real_pods
    try:
        for network in body.get("networks", []):
            attach_to_network(project, server, {"network": network})
    except Refusal:
        del project.records["servers"][server["id"]]
        raise
    return server


def delete(project, server):
    require(not project.cloud.faults.strikes("delete-fails", server["name"]), "try again later", "server_error")


def attach_to_network(project, server, body):
    if project.cloud.faults.strikes("attach-fails", server["name"]):
        raise ActionFails
    attachment = networks.attach(project, server, body, already="server_already_attached")
    attachment |= {"alias_ips": [], "mac_address": "86:00:" + next(project.cloud.ids).to_bytes(4).hex(":")}


def poweron(project, server, body):
    server["status"] = "running"


def poweroff(project, server, body):
    server["status"] = "off"
    project.cloud.private[server["id"]]["is_shutting_down"] = False


def shutdown(project, server, body):
    """The action ends at once. The status changes only when the operating system has shut down."""
    project.cloud.private[server["id"]]["is_shutting_down"] = server["status"] == "running"


def reset(project, server, body):
    project.cloud.private[server["id"]]["resets"] += 1


def change_type(project, server, body):
    require(server["status"] == "off", "the server must be stopped", "server_not_stopped")
    server_type = _sold(project, body["server_type"], server["location"])
    require(server_type["architecture"] == server["server_type"]["architecture"], "another architecture")
    require(server_type["disk"] >= server["primary_disk_size"], "the disk does not fit", "invalid_server_type")
    if body.get("upgrade_disk"):
        server["primary_disk_size"] = server_type["disk"]
    server.update(server_type=server_type, status="running")


def remove_from_placement_group(project, server, body):
    require(server["placement_group"], "the server is in no placement group")
    server["placement_group"] = None


ACTIONS = [attach_to_network, detach_from_network, poweron, poweroff, reset, change_type, change_protection]
ACTIONS += [remove_from_placement_group, shutdown]
