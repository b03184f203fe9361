"""The firewalls, as nftables rules on the internet's side of each server's public cable."""

from .wiring import public_port


def ruleset(servers, firewalls):
    rules = ["ct state established,related accept"]
    for server in servers.values():
        applied = [firewalls[item["id"]] for item in server["public_net"]["firewalls"]]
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
