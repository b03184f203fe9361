"""The cloud's records, in the API's own shapes, and the rules that hold for every kind."""

import collections
import dataclasses
import ipaddress
import itertools
import re
import secrets
import threading
import time
from datetime import UTC, datetime

from ..faults import Faults
from .allowance import Allowance
from .catalogue import CATALOGUE
from .conditions import Conditions, check_stock_pattern

KINDS = ("servers", "load_balancers", "networks", "firewalls", "placement_groups", "primary_ips", "ssh_keys", "volumes")
KINDS += ("floating_ips", "zones")
SERVER_BLOCK = "203.0.113.0/24"
STATUS = {"unauthorized": 401, "not_found": 404, "uniqueness_error": 409, "resource_unavailable": 412}
STATUS |= {"resource_limit_exceeded": 403, "conflict": 409, "locked": 423, "protected": 423}
STATUS |= {"rate_limit_exceeded": 429, "server_error": 500, "unavailable": 503}
_LABEL = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"


class Refusal(Exception):
    def __init__(self, code, message):
        self.code, self.message, self.status = code, message, STATUS.get(code, 422)


def require(condition, message, code="invalid_input"):
    if not condition:
        raise Refusal(code, message)


def check_labels(body):
    for key, value in (body.get("labels") or {}).items():
        valid = re.fullmatch(rf"(?a)([-a-z0-9.]+/)?{_LABEL}", key) and re.fullmatch(rf"(?a)({_LABEL})?", value)
        require(valid, f"invalid label {key}")


def change_protection(project, thing, body):
    wanted = thing["protection"] | body
    require(len(set(wanted.values())) == 1, "delete and rebuild must have the same value")
    require(not (wanted["delete"] and thing.get("auto_delete")), "an address with auto_delete cannot be protected")
    thing["protection"] = wanted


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


@dataclasses.dataclass
class Action:
    shown: dict
    version: int  # Of the records. The action ends when the world has caught up with it.
    due: float
    error: dict | None


class Cloud:
    def __init__(self, *, simulated=False):
        self.lock = threading.RLock()
        self.projects = {}  # By token.
        self.faults, self.requests = Faults(), collections.Counter()
        self.ids = itertools.count(2**31 + 1)
        self.actions = {}
        self._actions_on = collections.defaultdict(list)  # By the id of what they change.
        self._effects = []  # Pairs of a running action and what it does as it ends.
        self.delays = {}  # Seconds, by what takes them. Without any, all is as fast as it can be.
        self.private = {}  # By server id: what the API takes and does not show again.
        self.rrsets = collections.defaultdict(dict)  # By the zone's id, and then by their own.
        self.version, self.reached = 0, (0 if simulated else float("inf"))
        self.target_health = {}  # By a load balancer's id and a server's id or address: the status of each check.
        # What Hetzner Robot has, and this API does not show: each vSwitch's VLAN id, and the dedicated servers.
        self.vswitches, self.dedicated = {}, {}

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
        taken = {
            thing.get("ip") or public_ip(thing) for thing in self.everything(kind) + self.everything("primary_ips")
        }
        return next(str(ip) for ip in ipaddress.ip_network(block).hosts() if str(ip) not in taken)

    def start(self, command, thing, kind, seconds=None, *, error=None, effect=None):
        self.version += 1
        seconds = self.delays.get(command, self.delays.get("other_action", 0)) if seconds is None else seconds
        shown = {"id": next(self.ids), "command": command, "resources": [{"id": thing["id"], "type": kind[:-1]}]}
        action = Action(shown | {"started": now()}, self.version, time.monotonic() + seconds, error)
        self.actions[shown["id"]] = action
        self._actions_on[thing["id"]].append(action)
        self._effects += [(action, effect)] if effect else []
        self.settle()
        return self.action(shown["id"])

    def settle(self):
        """Carries out the actions that change the records only as they end."""
        for action, effect in [pair for pair in self._effects if pair[0].due <= time.monotonic()]:
            self._effects.remove((action, effect))
            effect()
            action.version = self.version = self.version + 1

    def _is_running(self, action):
        is_pending = any(action is pending for pending, _ in self._effects)
        return is_pending or self.reached < action.version or time.monotonic() < action.due

    def is_busy(self, thing):
        return any(map(self._is_running, self._actions_on[thing["id"]]))

    def action(self, number):
        require(number in self.actions, "action not found", "not_found")
        action = self.actions[number]
        if self._is_running(action):
            return action.shown | {"status": "running", "progress": 0, "finished": None, "error": None}
        status = "error" if action.error else "success"
        return action.shown | {"status": status, "progress": 100, "finished": now(), "error": action.error}


class Project:
    def __init__(self, cloud):
        self.cloud, self.records = cloud, {kind: {} for kind in KINDS}
        self.conditions, self.allowance = Conditions(), Allowance()
        self.faults = Faults()  # Those that strike requests. The cloud has those that strike servers.

    def set_conditions(self, *, requests_left=None, **changes):
        changed = dataclasses.replace(self.conditions, **changes)
        for pattern in changed.sold_out + changed.sold_out_unannounced:
            check_stock_pattern(pattern)
        self.conditions = changed
        if requests_left is not None:
            self.allowance.leave(requests_left, changed.requests_per_hour)

    def start(self, command, thing, kind, **outcome):
        return self.cloud.start(command, thing, kind, self.conditions.action_seconds.get(command), **outcome)

    def require_quota(self, *, servers=0, primary_ips=0):
        public = (server["public_net"][family] for server in self.all("servers") for family in ("ipv4", "ipv6"))
        addresses = {address["id"] for address in [*filter(None, public), *self.all("primary_ips")]}
        for what, held, more, most in [
            ("server", len(self.all("servers")), servers, self.conditions.max_servers),
            ("Primary IP", len(addresses), primary_ips, self.conditions.max_primary_ips),
        ]:
            require(most is None or not more or held + more <= most, f"{what} limit reached", "resource_limit_exceeded")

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
        check_labels(body)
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
        for held in self.all("floating_ips") + self.all("volumes"):
            held["server"] = held["server"] if held["server"] in self.records["servers"] else None
        for server in servers:
            server["volumes"] = [volume["id"] for volume in self.all("volumes") if volume["server"] == server["id"]]
            server["public_net"]["floating_ips"] = [
                address["id"] for address in self.all("floating_ips") if address["server"] == server["id"]
            ]
        for balancer in self.all("load_balancers"):
            balancer["targets"] = [
                target
                for target in balancer["targets"]
                if target["type"] != "server" or target["server"]["id"] in self.records["servers"]
            ]
            # What Hetzner does with a selector that matches too many is not documented. Here the newest are left out.
            room = balancer["load_balancer_type"]["max_targets"]
            room -= sum(target["type"] != "label_selector" for target in balancer["targets"])
            for target in (target for target in balancer["targets"] if target["type"] == "label_selector"):
                target["targets"] = [
                    {"type": "server", "server": {"id": server["id"]}, "use_private_ip": target["use_private_ip"]}
                    for server in servers
                    if selects(target["label_selector"]["selector"], server)
                ][:room]
                room -= len(target["targets"])
            for target in (each for listed in balancer["targets"] for each in listed.get("targets", [listed])):
                key = target["ip"]["ip"] if target["type"] == "ip" else target["server"]["id"]
                checked = self.cloud.target_health.get((balancer["id"], key), {})
                ports = [service["listen_port"] for service in balancer["services"]]
                target["health_status"] = [
                    {"listen_port": port, "status": checked.get(port, "unknown")} for port in ports
                ]
