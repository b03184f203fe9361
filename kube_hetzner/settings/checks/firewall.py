"""The firewall: whether it admits Pulumi, keeps closed what should be, and fits Hetzner's limits."""

from collections.abc import Iterator, Sequence
from ipaddress import IPv4Network

from pulumi import Output

from ...errors import Problem
from ..dns import api_record_name
from ..model import EVERYONE, Settings
from ..pools import Pool
from .network import PRIVATE_RANGES

MAX_EXTRA_RULES = 48  # A firewall holds 50, and SSH and ping take two.
MAX_SOURCES, MAX_EFFECTIVE_RULES = 100, 500  # A rule counts once for each of its sources.
ALL_OF_IPV4 = EVERYONE[0]
SSH_PORT, API_PORT = 22, 6443
# No packet from the internet has such a source. The first range is for carriers' NAT, and for VPNs like Tailscale.
_NEVER_PUBLIC = [*map(IPv4Network, ["100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"]), *PRIVATE_RANGES]


def api_behind_balancer(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if settings.api.load_balancer and not settings.api.private and ALL_OF_IPV4 not in settings.firewall.api_sources:
        yield Problem(
            "firewall.api_sources",
            "cannot restrict a load balancer: Hetzner's firewalls do not cover them. "
            "Turn api.load_balancer off or api.private on, or remove api_sources.",
        )


def sources_admit_pulumi(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    api, network, firewall = settings.api, settings.network, settings.firewall
    if not network.private_ssh:
        instead = None if network.private_nodes else "network.private_ssh and api.private"
        yield from _check_sources("firewall.ssh_sources", firewall.ssh_sources, instead)
    # A host name whose records are the user's own may lead to another address of the API.
    if not (api.private or api.load_balancer or (api.hostname and not api_record_name(settings))):
        yield from _check_sources("firewall.api_sources", firewall.api_sources, "api.private")


def _check_sources(
    path: str, sources: Sequence[str | Output[str]], for_private_access: str | None
) -> Iterator[Problem]:
    if any(isinstance(source, Output) for source in sources):
        return
    ranges = [IPv4Network(source) for source in map(str, sources) if ":" not in source]
    if not ranges:
        yield Problem(
            path, "has only IPv6 addresses, and Pulumi connects by IPv4. Add the IPv4 address of where it runs."
        )
    elif all(any(map(each.subnet_of, _NEVER_PUBLIC)) for each in ranges):
        instead = f" To work from inside the network, remove it and set {for_private_access}."
        yield Problem(
            path,
            "has no public IPv4 address, and Pulumi connects over the internet, so it would be locked out. Add the "
            f"public address of where it runs.{instead if for_private_access else ''}",
        )


def closed_ports(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Finds a rule for everyone that undoes another setting's limit, as rules only add up."""
    firewall, limits = settings.firewall, {}
    if settings.network.private_ssh or ALL_OF_IPV4 not in firewall.ssh_sources:
        limits[SSH_PORT] = "network.private_ssh" if settings.network.private_ssh else "firewall.ssh_sources"
    if settings.api.private or ALL_OF_IPV4 not in firewall.api_sources:
        limits[API_PORT] = "api.private" if settings.api.private else "firewall.api_sources"
    for index, rule in enumerate(firewall.extra_rules):
        if rule.protocol == "tcp" and rule.port and ALL_OF_IPV4 in rule.sources:
            first, _, last = rule.port.partition("-")
            for port in (port for port in limits if int(first) <= port <= int(last or first)):
                message = f"opens port {port} to everyone, which undoes {limits[port]}."
                yield Problem(
                    f"firewall.extra_rules[{index}]", f"{message} Leave that port out, or narrow the sources."
                )


def extra_rules(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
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
    count = len(firewall.ssh_sources) + len(EVERYONE) + sum(len(rule.sources) for rule in rules)
    if count > MAX_EFFECTIVE_RULES:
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
