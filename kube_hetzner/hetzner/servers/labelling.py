"""The labels of a static node's server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pulumi import Output

from ...engine.outputs import fingerprint
from ...settings.model import CLOUD_MTU
from ...settings.pools import Pool
from ..api.labels import GENERATION_LABEL, MTU_LABEL, POOL_LABEL, PROTECTED_LABEL, TARGET_LABELS, USERS_LABELS_LABEL
from ..planning.plan import index_in, servers_of, stays
from ..project import Project
from ..traffic.targets import Targets


class Labelling(NamedTuple):
    labels: Output[Any]
    ignored: Sequence[str]  # The keys that Pulumi must leave as they are.


@dataclass(frozen=True)
class ServerLabels:
    project: Project
    targets: Sequence[Targets]
    mtu: int
    # The labels by the pool's name. A pool's servers share one output, as the SDK is slow with many.
    _orders: dict[str, Output[Any]] = field(default_factory=dict)

    def of(self, pool: Pool, index: int, *, is_protected: bool) -> Labelling:
        """Returns a server's labels. Hetzner replaces them all at once, and Pulumi does not know what `Targets` adds.

        So when other labels change, the target labels are given as they are, and the server keeps its load balancer.
        """
        users = self.project.users_labels
        changeable = {PROTECTED_LABEL: "true"} if is_protected else {}
        changeable |= {USERS_LABELS_LABEL: fingerprint(users)[:10]} if users else {}
        now = self._labels_now(pool, index)
        if now and any(now.get(key) != changeable.get(key) for key in (PROTECTED_LABEL, USERS_LABELS_LABEL)):
            kept = {key: now[key] for key in TARGET_LABELS if key in now}
            return Labelling(self.project.labels(self._fixed(pool) | changeable | kept), ())
        order = self._for_an_order(pool)
        return Labelling(order.apply(lambda labels: labels | changeable) if changeable else order, TARGET_LABELS)

    def _fixed(self, pool: Pool) -> dict[str, str]:
        labels = {POOL_LABEL: self.project.with_generation(pool.name), GENERATION_LABEL: str(pool.generation)}
        return labels | ({MTU_LABEL: str(self.mtu)} if self.mtu != CLOUD_MTU else {})

    def _for_an_order(self, pool: Pool) -> Output[Any]:
        if pool.name not in self._orders:
            labels = self._fixed(pool)
            for targets in self.targets:
                labels |= targets.labels_for_an_order(pool)
            self._orders[pool.name] = self.project.labels(labels)
        return self._orders[pool.name]

    def _labels_now(self, pool: Pool, index: int) -> Mapping[str, str] | None:
        """Returns the labels of the node's server, or None if it is replaced or if no label is ever added late."""
        if not any(targets.is_added_late for targets in self.targets):
            return None
        servers = servers_of(pool, self.project.inventory.servers, self.project.generation_scope.generation)
        own = [each for each in servers if index_in(pool.name, each.name) == index and stays(pool, each, pool.image)]
        return own[-1].labels if own else None
