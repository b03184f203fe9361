"""DNS zones, and their RRSets: all records of one name and type."""

import ipaddress
import re

from flask import request

from .records import Refusal, check_labels, require

NAME = r"@|(\*|[a-z0-9_]([-a-z0-9_]*[a-z0-9])?)(\.[a-z0-9_]([-a-z0-9_]*[a-z0-9])?)*"
ADDRESSES = {"A": ipaddress.IPv4Address, "AAAA": ipaddress.IPv6Address}
MIN_TTL = 60


def create(project, body):
    servers = {"assigned": [], "delegated": [], "delegation_last_check": None, "delegation_status": "valid"}
    fields = {"status": "ok", "ttl": 3600, "record_count": 0, "registrar": "other", "protection": {"delete": False}}
    return project.add("zones", body, mode=body["mode"], authoritative_nameservers=servers, **fields)


def rrsets_of(project, zone):
    zone = project.get("zones", zone)
    require(zone["mode"] == "primary", "the zone is a secondary one", "incorrect_zone_mode")
    return project.cloud.rrsets[zone["id"]]


def get_zone(project, zone):
    return {"zone": project.get("zones", zone)}


def get_rrset(project, zone, name, kind):
    require(found := rrsets_of(project, zone).get(f"{name}/{kind}"), "RRSet not found", "not_found")
    return {"rrset": found}


def create_rrset(project, zone):
    body, rrsets = request.json, rrsets_of(project, zone)
    name, kind = body["name"], body["type"]
    require(re.fullmatch(NAME, name), "the name must be in lower case, and must not end with a dot")
    require(not f".{name}".endswith(f".{project.get('zones', zone)['name']}"), "the name must not end with the zone's")
    require(f"{name}/{kind}" not in rrsets, "the RRSet exists", "uniqueness_error")
    kinds = {kind, *(each["type"] for each in rrsets.values() if each["name"] == name)}
    require("CNAME" not in kinds or len(kinds) == 1, "a CNAME allows no other record of its name")
    require((body.get("ttl") or MIN_TTL) >= MIN_TTL, "the TTL is too low")
    check_labels(body)
    rrset = {"id": f"{name}/{kind}", "name": name, "type": kind, "zone": project.get("zones", zone)["id"]}
    rrset |= {"ttl": body.get("ttl"), "labels": body.get("labels") or {}, "protection": {"change": False}}
    rrsets[rrset["id"]] = rrset | {"records": _records(kind, body)}
    return {"rrset": rrsets[rrset["id"]], **_action(project, zone, "create_rrset")}


def update_rrset(project, **path):
    check_labels(request.json)
    reply = get_rrset(project, **path)
    reply["rrset"].update({field: request.json[field] for field in ["labels"] if request.json.get(field) is not None})
    return reply


def set_records(project, **path):
    get_rrset(project, **path)["rrset"]["records"] = _records(path["kind"], request.json)
    return _action(project, path["zone"], "set_rrset_records")


def delete_rrset(project, **path):
    del rrsets_of(project, path["zone"])[get_rrset(project, **path)["rrset"]["id"]]
    return _action(project, path["zone"], "delete_rrset")


def _records(kind, body):
    require(body["records"], "an RRSet needs a record")
    for record in body["records"]:
        try:
            ADDRESSES.get(kind, str)(record["value"])
        except ValueError:
            raise Refusal("invalid_input", f"{record['value']} is no value for the type {kind}") from None
    return [{"comment": ""} | record for record in body["records"]]


def _action(project, zone, command):
    return {"action": project.start(command, project.get("zones", zone), "zones")}
