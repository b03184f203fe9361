"""What the internet may reach, on cloud servers and on dedicated servers alike."""

from collections.abc import Sequence
from typing import NamedTuple

from pulumi import Input

from ...settings.model import EVERYONE, Settings


class Opening(NamedTuple):
    description: str | None
    port: int | str | None
    sources: Sequence[Input[str]]
    protocol: str = "tcp"


def on_every_node(settings: Settings, ssh_ports: Sequence[int] = (22,)) -> list[Opening]:
    firewall = settings.firewall
    ssh = [] if settings.network.private_ssh else [Opening("SSH", port, firewall.ssh_sources) for port in ssh_ports]
    extra = [Opening(rule.description, rule.port, rule.sources, rule.protocol) for rule in firewall.extra_rules]
    return [*ssh, Opening("Ping", None, EVERYONE, "icmp"), *extra]


def for_the_api(settings: Settings) -> list[Opening]:
    is_closed = settings.api.load_balancer or settings.api.private
    return [] if is_closed else [Opening("Kubernetes API", 6443, settings.firewall.api_sources)]


def for_ingress(settings: Settings) -> list[Opening]:
    if not settings.addons.traefik.enabled or settings.ingress.load_balancer or settings.network.private_nodes:
        return []
    ports = {"HTTP": 80, "HTTPS": 443} | {name: extra.port for name, extra in settings.ingress.extra_ports.items()}
    return [Opening(name, port, EVERYONE) for name, port in ports.items()]
