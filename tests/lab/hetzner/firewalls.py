"""Firewalls, applied to single servers."""

from ipaddress import ip_network

from .records import require

MAX_RULES = 50


def create(project, body):
    require(not body.get("apply_to"), "the lab has no apply_to")
    return project.add("firewalls", body, rules=_rules(body))


def delete(project, firewall):
    require(not firewall["applied_to"], "the firewall is still in use", "resource_in_use")


def _rules(body):
    rules = [{"port": None, "source_ips": [], "destination_ips": []} | rule for rule in body.get("rules") or []]
    require(len(rules) <= MAX_RULES, "too many rules")
    for rule in rules:
        require(rule["direction"] == "in", "the lab has no outbound rules")
        require(bool(rule["port"]) == (rule["protocol"] in ("tcp", "udp")), "port goes with tcp and udp")
        require(rule["source_ips"] and all(str(ip_network(s)) == s for s in rule["source_ips"]), "invalid source_ips")
    return rules


def set_rules(project, firewall, body):
    firewall["rules"] = _rules(body)


def apply_to_resources(project, firewall, body):
    for resource in body["apply_to"]:
        server = project.get("servers", resource["server"]["id"])
        require(server not in project.firewalled(firewall), "already applied", "firewall_already_applied")
        server["public_net"]["firewalls"].append({"id": firewall["id"], "status": "applied"})


def remove_from_resources(project, firewall, body):
    for resource in body["remove_from"]:
        public = project.get("servers", resource["server"]["id"])["public_net"]
        public["firewalls"] = [applied for applied in public["firewalls"] if applied["id"] != firewall["id"]]


ACTIONS = [set_rules, apply_to_resources, remove_from_resources]
