"""What the internet may reach. Hetzner's firewalls do not filter the private network, which load balancers use."""

from collections.abc import Sequence
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Input, Output

from ..settings.model import EVERYONE, Settings
from ..settings.pools import Pool
from .project import Project, numeric_id


class Firewalls:
    def __init__(self, project: Project, settings: Settings, autoscaled_ingress: Sequence[Output[str]]) -> None:
        """`autoscaled_ingress` are the selectors of the autoscaler's servers that take ingress traffic."""
        self._project, self._is_private, firewall = project, settings.network.private_nodes, settings.firewall
        extra = [_rule(rule.description, rule.port, rule.sources, rule.protocol) for rule in firewall.extra_rules]
        rules = [_rule("SSH", 22, firewall.ssh_sources), _rule("Ping", None, EVERYONE, "icmp"), *extra]
        self.nodes = self._firewall("nodes", rules)
        self._api: list[Output[int]] = []
        if not (settings.api.load_balancer or settings.api.private):
            self._api = [self._firewall("api", [_rule("Kubernetes API", 6443, firewall.api_sources)])]
        ports = {"HTTP": 80, "HTTPS": 443} | {name: extra.port for name, extra in settings.ingress.extra_ports.items()}
        is_open = settings.addons.traefik.enabled and not (settings.ingress.load_balancer or self._is_private)
        rules = [_rule(name, port, EVERYONE) for name, port in ports.items()]
        self._ingress = [self._firewall("ingress", rules)] if is_open else []
        if is_open and autoscaled_ingress:  # The provider cannot mix selectors and single servers on one firewall.
            targets = [hcloud.FirewallApplyToArgs(label_selector=selector) for selector in autoscaled_ingress]
            self._firewall("autoscaled-ingress", rules, apply_tos=targets)

    def of(self, pool: Pool) -> list[Output[int]]:
        if self._is_private:  # A firewall needs a public interface.
            return []
        return [self.nodes, *(self._api if pool.is_control_plane else []), *(self._ingress if pool.ingress else [])]

    @property
    def of_gateway(self) -> list[Output[int]]:
        return [self.nodes, *self._api]

    def _firewall(self, name: str, rules: Sequence[hcloud.FirewallRuleArgs], **more: Any) -> Output[int]:
        scope, labels = self._project.scope, self._project.labels()
        return numeric_id(hcloud.Firewall(scope.name(name), rules=rules, labels=labels, opts=scope.options(), **more))


def _rule(
    description: str | None, port: int | str | None, sources: Sequence[Input[str]], protocol: str = "tcp"
) -> hcloud.FirewallRuleArgs:
    return hcloud.FirewallRuleArgs(
        description=description, direction="in", protocol=protocol, port=str(port) if port else None, source_ips=sources
    )
