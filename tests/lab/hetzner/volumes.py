"""Volumes."""

import re

from .records import change_protection, offer, require

SIZES_GB = range(10, 10241)
MAX_PER_SERVER = 16


def create(project, body):
    require(re.fullmatch(r"(?a)[A-Za-z0-9]([-\w.]{0,62}[A-Za-z0-9])?", body["name"]), "invalid name")
    require(body["size"] in SIZES_GB, "size must be from 10 to 10240")
    require(body.get("location") and "server" not in body, "the lab makes a volume only in a location")
    fields = {"server": None, "format": None, "status": "available", "protection": {"delete": False}}
    volume = project.add("volumes", body, size=body["size"], location=offer("locations", body["location"]), **fields)
    volume["linux_device"] = f"/dev/disk/by-id/scsi-0HC_Volume_{volume['id']}"
    return volume


def delete(project, volume):
    require(not volume["server"], "the volume is attached to a server", "resource_in_use")


def attach(project, volume, body):
    server = project.get("servers", body["server"])
    require(not volume["server"], "the volume is already attached", "volume_already_attached")
    require(volume["location"] == server["location"], "the server is in another location")
    require(len(server["volumes"]) < MAX_PER_SERVER, "the server has too many volumes", "limit_exceeded_error")
    volume["server"] = server["id"]


def detach(project, volume, body):
    require(volume["server"], "the volume is not attached")
    volume["server"] = None


def resize(project, volume, body):
    require(body["size"] in SIZES_GB and body["size"] > volume["size"], "volume size is too small or too large")
    volume["size"] = body["size"]


ACTIONS = [attach, detach, resize, change_protection]
