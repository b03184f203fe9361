"""Dedicated servers and their vSwitches, which are ordered in Hetzner Robot. The Cloud API never shows them."""

from ipaddress import ip_network

BLOCK = ip_network("198.19.0.0/24")


def add_vswitch(cloud, vlan):
    number = next(cloud.ids) % 10**6
    cloud.vswitches[number] = vlan
    return number


def add_server(project, name, user_data, vswitch):
    """It has the fields of a cloud server that the datacenter needs to run it."""
    cloud, number = project.cloud, next(project.cloud.ids)
    taken = {server["public_net"]["ipv4"]["ip"] for server in cloud.dedicated.values()}
    address = next(str(ip) for ip in BLOCK.hosts() if str(ip) not in taken)
    cloud.private[number] = {"user_data": user_data, "keys": [], "resets": 0, "is_shutting_down": False}
    cloud.private[number]["real_pods"] = project.conditions.real_pods
    cloud.dedicated[number] = {
        "id": number,
        "name": name,
        "status": "running",
        "labels": {},
        "server_type": {"architecture": "x86"},
        "public_net": {"ipv4": {"ip": address}},
        "private_net": [],
        "vswitch": {"id": vswitch, "vlan": cloud.vswitches[vswitch]},
    }
    return cloud.dedicated[number]
