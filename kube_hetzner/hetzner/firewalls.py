"""Hetzner's firewalls for the cloud servers. They do not filter the private network, which load balancers use."""

from collections.abc import Sequence
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Output

from ..settings.model import Settings
from ..settings.pools import Pool
from .open_ports import Opening, for_ingress, for_the_api, on_every_node
from .project import Project, numeric_id


class Firewalls:
    def __init__(self, project: Project, settings: Settings, autoscaled_ingress: Sequence[Output[str]]) -> None:
        """`autoscaled_ingress` are the selectors of the autoscaler's servers that take ingress traffic."""
        self._project, self._is_private = project, settings.network.private_nodes
        api, ingress = for_the_api(settings), for_ingress(settings)
        self.nodes = self._firewall("nodes", on_every_node(settings))
        self._api = [self._firewall("api", api)] if api else []
        self._ingress = [self._firewall("ingress", ingress)] if ingress else []
        if ingress and autoscaled_ingress:  # The provider cannot mix selectors and single servers on one firewall.
            targets = [hcloud.FirewallApplyToArgs(label_selector=selector) for selector in autoscaled_ingress]
            self._firewall("autoscaled-ingress", ingress, apply_tos=targets)

    def of(self, pool: Pool) -> list[Output[int]]:
        if self._is_private:  # A firewall needs a public interface.
            return []
        return [self.nodes, *(self._api if pool.is_control_plane else []), *(self._ingress if pool.ingress else [])]

    @property
    def of_gateway(self) -> list[Output[int]]:
        return [self.nodes, *self._api]

    def _firewall(self, name: str, openings: Sequence[Opening], **more: Any) -> Output[int]:
        scope, labels, rules = self._project.scope, self._project.labels(), [*map(_rule, openings)]
        return numeric_id(hcloud.Firewall(scope.name(name), rules=rules, labels=labels, opts=scope.options(), **more))


def _rule(opening: Opening) -> hcloud.FirewallRuleArgs:
    description, port, sources, protocol = opening
    return hcloud.FirewallRuleArgs(
        description=description, direction="in", protocol=protocol, port=str(port) if port else None, source_ips=sources
    )
