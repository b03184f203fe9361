"""Hetzner's firewalls for the cloud servers. They do not filter the private network, which load balancers use."""

from collections.abc import Sequence
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Output

from ...settings.model import Settings
from ...settings.pools import Pool
from ...state.stored import StoredResource
from ..api.labels import INGRESS_LABEL
from ..planning.plan import stays
from ..project import Project, numeric_id
from .open_ports import Opening, for_ingress, for_the_api, on_every_node


class Firewalls:
    def __init__(self, project: Project, settings: Settings, autoscaled_ingress: Sequence[Output[str]]) -> None:
        """Makes the firewalls. `autoscaled_ingress` selects the autoscaler's servers that take ingress traffic."""
        self._project, self._is_private = project, settings.network.private_nodes
        api, ingress = for_the_api(settings), for_ingress(settings)
        self.nodes = self._firewall("nodes", on_every_node(settings))
        self._api = [self._firewall("api", api)] if api else []
        self._ingress = [self._firewall("ingress", ingress)] if ingress else []
        if ingress and autoscaled_ingress:  # The provider cannot mix selectors and single servers on one firewall.
            targets = [hcloud.FirewallApplyToArgs(label_selector=selector) for selector in autoscaled_ingress]
            self._firewall("autoscaled-ingress", ingress, apply_tos=targets)

    def of(self, pool: Pool, index: int) -> list[Output[int]]:
        if self._is_private:  # A firewall needs a public interface.
            return []
        takes_ingress = pool.ingress or self._stays_open(pool, index)
        return [self.nodes, *(self._api if pool.is_control_plane else []), *(self._ingress if takes_ingress else [])]

    @property
    def of_gateway(self) -> list[Output[int]]:
        return [self.nodes, *self._api]

    def _stays_open(self, pool: Pool, index: int) -> bool:
        """Returns whether a server has had a Floating IP's or a DNS name's traffic, and its pool has left ingress.

        Pulumi updates a server long before that traffic moves. Closing it in the next `up` would make that a change.
        """
        scope = self._project.generation_scope
        stored, firewall = scope.stored.get("Server", scope.name(pool.key(index))), self._stored("Firewall", "ingress")
        server = next((each for each in self._project.inventory.servers if stored and str(each.id) == stored.id), None)
        if not (stored and firewall and server and stays(pool, server, pool.image)):
            return False
        named = [record["value"] for each in scope.stored.of_kind("ZoneRrset") for record in each.inputs["records"]]
        holder = self._project.holder_of("ingress-address")
        has_the_traffic = stored.outputs.get("ipv4Address") in named or holder == server.id
        is_open = int(firewall.id) in stored.inputs.get("firewallIds", [])
        return is_open and (has_the_traffic or INGRESS_LABEL not in server.labels)

    def _stored(self, kind: str, child: str) -> StoredResource | None:
        return self._project.scope.stored.get(kind, self._project.scope.name(child))

    def _firewall(self, name: str, openings: Sequence[Opening], **more: Any) -> Output[int]:
        scope, labels, rules = self._project.scope, self._project.labels(), [*map(_rule, openings)]
        return numeric_id(hcloud.Firewall(scope.name(name), rules=rules, labels=labels, opts=scope.options(), **more))


def _rule(opening: Opening) -> hcloud.FirewallRuleArgs:
    description, port, sources, protocol = opening
    return hcloud.FirewallRuleArgs(
        description=description, direction="in", protocol=protocol, port=str(port) if port else None, source_ips=sources
    )
