"""The cloud's records, in the API's own shapes, and the rules that hold for every kind."""

import collections
import ipaddress
import itertools
import re
import secrets
import threading
import time
from datetime import UTC, datetime

from ..faults import Faults
from .catalogue import CATALOGUE

KINDS = ("servers", "load_balancers", "networks", "firewalls", "placement_groups", "primary_ips", "ssh_keys", "volumes")
SERVER_BLOCK = "203.0.113.0/24"
STATUS = {"unauthorized": 401, "not_found": 404, "uniqueness_error": 409, "resource_unavailable": 412}
_LABEL = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"


class Refusal(Exception):
    def __init__(self, code, message):
        self.code, self.message, self.status = code, message, STATUS.get(code, 422)


def require(condition, message, code="invalid_input"):
    if not condition:
        raise Refusal(code, message)


def now():
    return datetime.now(UTC).isoformat(timespec="seconds")


def public_ip(thing):
    return (thing["public_net"]["ipv4"] or {}).get("ip")


def selects(selector, thing):
    terms = (term.strip().partition("=") for term in selector.split(","))
    labels = thing["labels"]
    return all(key in labels and (not sign or labels[key] == value.removeprefix("=")) for key, sign, value in terms)


def offer(kind, wanted, **properties):
    found = (item for item in CATALOGUE[kind] if str(wanted) in (item["name"], str(item["id"])))
    item = next((item for item in found if properties.items() <= item.items()), None)
    require(item, f"{kind[:-1]} {wanted} does not exist")
    return item


class Cloud:
    def __init__(self, *, simulated=False):
        self.lock = threading.RLock()
        self.projects = {}  # By token.
        self.faults, self.requests = Faults(), collections.Counter()
        self.ids = itertools.count(2**31 + 1)
        self.actions = {}
        self.delays = {}  # Seconds, by what takes them. Without any, all is as fast as it can be.
        self.private = {}  # By server id: what the API takes and does not show again.
        # An action ends when the world has caught up with the version of the records in which it began.
        self.version, self.reached = 0, (0 if simulated else float("inf"))

    def new_token(self, like=None):
        token = secrets.token_hex(32)
        self.projects[token] = self.projects[like] if like else Project(self)
        return token

    def everything(self, kind):
        return [thing for project in dict.fromkeys(self.projects.values()) for thing in project.all(kind)]

    def name_at(self, address):
        with self.lock:
            return next((s["name"] for s in self.everything("servers") if public_ip(s) == address), "")

    def public_address(self, kind, block):
        """The lowest that is free, so a new machine often gets the address of an old one."""
        taken = {*map(public_ip, self.everything(kind)), *(address["ip"] for address in self.everything("primary_ips"))}
        return next(str(ip) for ip in ipaddress.ip_network(block).hosts() if str(ip) not in taken)

    def start(self, command, thing, kind, error=None):
        self.version += 1
        due = time.monotonic() + self.delays.get(command, self.delays.get("other_action", 0))
        action = {"id": next(self.ids), "command": command, "resources": [{"id": thing["id"], "type": kind[:-1]}]}
        self.actions[action["id"]] = (action | {"started": now()}, self.version, due, error)
        return self.action(action["id"])

    def action(self, number):
        require(number in self.actions, "action not found", "not_found")
        action, version, due, error = self.actions[number]
        if self.reached < version or time.monotonic() < due:
            return action | {"status": "running", "progress": 0, "finished": None, "error": None}
        return action | {"status": "error" if error else "success", "progress": 100, "finished": now(), "error": error}


class Project:
    def __init__(self, cloud):
        self.cloud, self.records = cloud, {kind: {} for kind in KINDS}

    def all(self, kind):
        return list(self.records[kind].values())

    def get(self, kind, wanted):
        found = next((thing for thing in self.all(kind) if str(wanted) in (str(thing["id"]), thing["name"])), None)
        require(found, f"{kind[:-1]} {wanted} not found", "not_found")
        return found

    def add(self, kind, body, **fields):
        thing = {"id": next(self.cloud.ids), "created": now(), "labels": {}, **fields}
        self.edit(kind, thing, body)
        require("name" in thing, "name is required")
        self.records[kind][thing["id"]] = thing
        return thing

    def edit(self, kind, thing, body):
        if name := body.get("name"):
            others = (other for other in self.all(kind) if other is not thing)
            require(all(other["name"] != name for other in others), "name is already used", "uniqueness_error")
        for key, value in (body.get("labels") or {}).items():
            valid = re.fullmatch(rf"(?a)([-a-z0-9.]+/)?{_LABEL}", key) and re.fullmatch(rf"(?a)({_LABEL})?", value)
            require(valid, f"invalid label {key}")
        thing.update({field: body[field] for field in ("name", "labels") if body.get(field) is not None})

    def attached_to(self, network, kinds=("servers", "load_balancers")):
        """Pairs of a server or balancer and its attachment."""
        things = (thing for kind in kinds for thing in self.all(kind))
        return [(thing, net) for thing in things for net in thing["private_net"] if net["network"] == network["id"]]

    def firewalled(self, firewall):
        servers = self.all("servers")
        return [s for s in servers if any(applied["id"] == firewall["id"] for applied in s["public_net"]["firewalls"])]

    def cross_reference(self):
        """Fills in the fields that repeat what other records say."""
        servers = self.all("servers")
        for network in self.all("networks"):
            for kind in ("servers", "load_balancers"):
                network[kind] = [thing["id"] for thing, _ in self.attached_to(network, [kind])]
        for group in self.all("placement_groups"):
            group["servers"] = [server["id"] for server in servers if server["placement_group"] is group]
        for firewall in self.all("firewalls"):
            selectors = [target for target in firewall.get("applied_to", []) if target["type"] == "label_selector"]
            singles = [{"type": "server", "server": {"id": s["id"]}} for s in self.firewalled(firewall)]
            firewall["applied_to"] = selectors + singles
        for address in self.all("primary_ips"):
            address["assignee_id"] = next((s["id"] for s in servers if public_ip(s) == address["ip"]), None)
        for balancer in self.all("load_balancers"):
            balancer["targets"] = [
                target
                for target in balancer["targets"]
                if target["type"] != "server" or target["server"]["id"] in self.records["servers"]
            ]
            for target in (target for target in balancer["targets"] if target["type"] == "label_selector"):
                target["targets"] = [
                    {"type": "server", "server": {"id": server["id"]}, "use_private_ip": target["use_private_ip"]}
                    for server in servers
                    if selects(target["label_selector"]["selector"], server)
                ]
