"""The firewalls, as nftables rules on the internet's side of each server's public cable."""

from ..hetzner.records import selects
from .wiring import public_port


def _covers(firewall, server):
    return any(
        selects(target["label_selector"]["selector"], server)
        if "label_selector" in target
        else target["server"]["id"] == server["id"]
        for target in firewall["applied_to"]
    )


def ruleset(servers, balancers, firewalls):
    rules = ["ct state established,related accept"]
    rules += [f'oifname "{public_port(each)}" drop' for each in balancers.values() if not each["public_net"]["enabled"]]
    for server in servers.values():
        applied = [firewall for firewall in firewalls.values() if _covers(firewall, server)]
        port = f'oifname "{public_port(server)}"'
        for rule in (rule for firewall in applied for rule in firewall["rules"]):
            match = f"{rule['protocol']} dport {rule['port']}" if rule["port"] else f"ip protocol {rule['protocol']}"
            rules += [f"{port} ip saddr {source} {match} accept" for source in rule["source_ips"] if ":" not in source]
        if applied:
            rules.append(f"{port} drop")
    chains = (
        "\n".join([f"chain {hook} {{", f"type filter hook {hook} priority 0", *rules, "}"])
        for hook in ("output", "forward")
    )
    return "\n".join(["flush ruleset", "table inet hetzner {", *chains, "}", ""])
