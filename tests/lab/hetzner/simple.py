"""The kinds that have few rules: SSH keys, placement groups and primary IPs."""

import base64
import hashlib
from types import SimpleNamespace

from .records import SERVER_BLOCK, change_protection, offer, require

MAX_GROUPS = 50


def _create_ssh_key(project, body):
    fingerprint = hashlib.md5(base64.b64decode(body["public_key"].split()[1])).digest().hex(":")
    unique = all(key["fingerprint"] != fingerprint for key in project.all("ssh_keys"))
    require(unique, "SSH key with the same fingerprint already exists", "uniqueness_error")
    return project.add("ssh_keys", body, public_key=body["public_key"], fingerprint=fingerprint)


def _create_group(project, body):
    require(body["type"] == "spread", "type must be spread")
    require(
        len(project.all("placement_groups")) < MAX_GROUPS, "placement group limit reached", "resource_limit_exceeded"
    )
    return project.add("placement_groups", body, type="spread", servers=[])


def _delete_group(project, group):
    require(not group["servers"], "the placement group is still in use", "resource_in_use")


def _create_primary_ip(project, body):
    require(body["type"] == "ipv4" and body.get("location"), "the lab has only IPv4 ones, with a location")
    project.require_quota(primary_ips=1)
    fields = {
        "type": "ipv4",
        "assignee_id": None,
        "assignee_type": "server",
        "auto_delete": body.get("auto_delete", False),
    }
    fields |= {"blocked": False, "dns_ptr": [], "protection": {"delete": False}}
    ip, location = project.cloud.public_address("servers", SERVER_BLOCK), offer("locations", body["location"])
    return project.add("primary_ips", body, ip=ip, location=location, **fields)


def _delete_primary_ip(project, address):
    require(not address["assignee_id"], "the primary IP is assigned", "must_be_unassigned")


ssh_keys = SimpleNamespace(create=_create_ssh_key)
placement_groups = SimpleNamespace(create=_create_group, delete=_delete_group)
primary_ips = SimpleNamespace(create=_create_primary_ip, delete=_delete_primary_ip, ACTIONS=[change_protection])
