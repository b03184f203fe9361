"""Checks of how the cluster is reached: the API, ingress and the firewall."""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..kubernetes import API_HEALTH_PORT
from ..model import EVERYONE, Settings, TargetPorts
from ..pools import Pool

BALANCER_LIMITS = {"lb11": (25, 5), "lb21": (75, 15), "lb31": (150, 30)}  # Targets and ports.
MAX_EXTRA_RULES = 48  # A firewall holds 50, and SSH and ping take two.
MAX_SOURCES, MAX_EFFECTIVE_RULES = 100, 500  # A rule counts once for each of its sources.
NODE_PORTS = {22: "SSH", 2379: "etcd", 2380: "etcd", 6443: "the API", 10250: "the kubelet"}
ENTRY_POINTS = ("http", "https", "web", "websecure", "traefik", "metrics")


def api(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if settings.api.load_balancer and not settings.api.private and "0.0.0.0/0" not in settings.firewall.api_sources:
        yield Problem(
            "firewall.api_sources",
            "cannot restrict a load balancer: Hetzner's firewalls do not cover them. "
            "Turn api.load_balancer off or api.private on, or remove api_sources.",
        )


def ipv4_sources(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    api, firewall = settings.api, settings.firewall
    needed = {"ssh_sources": firewall.ssh_sources}
    if not (api.private or api.load_balancer or api.hostname):
        needed["api_sources"] = firewall.api_sources
    for name, sources in needed.items():
        if all(isinstance(source, str) and ":" in source for source in sources):
            message = "has only IPv6 addresses, and Pulumi connects by IPv4. Add the IPv4 address of where it runs."
            yield Problem(f"firewall.{name}", message)


def ingress_nodes(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress, names = settings.ingress, [pool.name for pool in pools]
    unknown = [name for name in ingress.pools or [] if name not in names]
    for name in unknown:
        yield Problem("ingress.pools", f"there is no pool {name!r}. Use some of: {', '.join(names)}.")
    # Without a load balancer, the address is that of a node, so the node must be a static one.
    nodes = sum(pool.max_nodes if ingress.load_balancer else pool.static_nodes for pool in pools if pool.ingress)
    if not nodes and not unknown and (ingress.load_balancer or settings.addons.traefik.enabled):
        yield Problem(
            "ingress.pools", "no node would take ingress traffic. Name a pool with static nodes, or control-plane."
        )


def balancer_size(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress, kind = settings.ingress, settings.ingress.load_balancer_type
    if not (ingress.load_balancer and kind in BALANCER_LIMITS):
        return
    (targets, services), nodes = BALANCER_LIMITS[kind], sum(pool.max_nodes for pool in pools if pool.ingress)
    if nodes > targets:
        yield Problem(
            "ingress.load_balancer_type",
            f"{kind} takes {targets} targets, but {nodes} nodes take ingress traffic. "
            "Use a larger type, or name fewer pools in ingress.pools.",
        )
    if (ports := 2 + len(ingress.extra_ports)) > services:
        yield Problem("ingress.load_balancer_type", f"{kind} takes {services} ports, not {ports}. Use a larger type.")


def ingress_ports(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress = settings.ingress
    for_a_balancer = {
        "proxy_protocol": ingress.proxy_protocol,
        "target_ports": dict(ingress.target_ports) != dict(TargetPorts()),
        "extra_ports": ingress.extra_ports and not settings.addons.traefik.enabled,
        **{f"extra_ports.{name}.proxy_protocol": extra.proxy_protocol for name, extra in ingress.extra_ports.items()},
    }
    for path, is_set in for_a_balancer.items():
        if is_set and not ingress.load_balancer:
            yield Problem(f"ingress.{path}", "needs a load balancer. Turn ingress.load_balancer on, or remove this.")
    taken = dict(NODE_PORTS)
    if settings.api.load_balancer and pools[0].ingress:
        taken[API_HEALTH_PORT] = "the API's health check on the control planes"
    for name, port in ingress.target_ports:
        if (owner := taken.setdefault(port, name)) != name:
            yield Problem(f"ingress.target_ports.{name}", f"{port} is the port of {owner}. Use another.")
    taken |= {80: "http", 443: "https"}
    for name, extra in ingress.extra_ports.items():
        if name in ENTRY_POINTS:
            yield Problem(f"ingress.extra_ports.{name}", "is a reserved name. Use another.")
        elif (owner := taken.setdefault(extra.port, name)) != name:
            yield Problem(f"ingress.extra_ports.{name}.port", f"{extra.port} is the port of {owner}. Use another.")


def host_ports(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Cilium ignores a host port in the range of node ports, and Traefik listens on host ports."""
    if not (settings.network.cni == "cilium" and settings.addons.traefik.enabled):
        return
    ports = {f"target_ports.{name}": port for name, port in settings.ingress.target_ports}
    ports |= {f"extra_ports.{name}.port": extra.port for name, extra in settings.ingress.extra_ports.items()}
    for path, port in ports.items():
        if 30000 <= port <= 32767:
            message = f"Cilium ignores host ports from 30000 to 32767, so Traefik would not answer on {port}."
            yield Problem(f"ingress.{path}", f"{message} Use a port outside that range.")


def firewall_rules(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    rules, path = settings.firewall.extra_rules, "firewall.extra_rules"
    if rules and settings.network.private_nodes:
        yield Problem(path, "opens nothing, as private nodes have no public address. Use ingress.extra_ports.")
    if len(rules) > MAX_EXTRA_RULES:
        yield Problem(path, f"has {len(rules)} rules, but there is room for {MAX_EXTRA_RULES}. Use ranges of ports.")
    firewall = settings.firewall
    sources = {"firewall.ssh_sources": firewall.ssh_sources, "firewall.api_sources": firewall.api_sources}
    for setting, listed in (sources | {f"{path}[{n}].sources": rule.sources for n, rule in enumerate(rules)}).items():
        if len(listed) > MAX_SOURCES:
            yield Problem(setting, f"has {len(listed)} sources, but a rule takes {MAX_SOURCES}. Use wider ranges.")
    if (
        count := len(firewall.ssh_sources) + len(EVERYONE) + sum(len(rule.sources) for rule in rules)
    ) > MAX_EFFECTIVE_RULES:
        yield Problem(
            path,
            f"makes {count} sources with those of SSH and ping, but a firewall takes {MAX_EFFECTIVE_RULES}. "
            "Use wider ranges.",
        )
    for index, rule in enumerate(rules):
        if rule.protocol in ("tcp", "udp") and not rule.port:
            yield Problem(f"{path}[{index}].port", f"is required for {rule.protocol}. For all, write 1-65535.")
        elif rule.protocol not in ("tcp", "udp") and rule.port:
            yield Problem(f"{path}[{index}].port", f"means nothing for {rule.protocol}. Remove it.")
