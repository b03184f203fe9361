"""The labels of a static node's server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pulumi import Output
from pulumi_hcloud.outputs import GetServersServerResult as Server

from ..engine.outputs import fingerprint, in_background, wait_for
from ..settings.model import CLOUD_MTU
from ..settings.pools import Pool
from .labels import GENERATION_LABEL, MTU_LABEL, POOL_LABEL, PROTECTED_LABEL, TARGET_LABELS, USERS_LABELS_LABEL
from .plan import index_in, servers_of, stays
from .project import Project
from .targets import Targets


class Labelling(NamedTuple):
    labels: Output[Any]
    ignored: Sequence[str]  # The keys that Pulumi must leave as they are.


@dataclass(frozen=True)
class ServerLabels:
    project: Project
    targets: Sequence[Targets]
    mtu: int

    def of(self, pool: Pool, index: int, *, is_protected: bool) -> Labelling:
        """Hetzner replaces all of a server's labels at once, and Pulumi does not know those that `Targets` has added.

        So when the others change, those are given as they are now. Otherwise the server would leave its load balancer.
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
        async def read() -> dict[str, str]:
            labels = self._fixed(pool)
            for targets in self.targets:
                labels |= await targets.labels_for_an_order(pool)
            return labels

        if pool.name not in self._orders:
            self._orders[pool.name] = in_background(read()).apply(lambda own: self.project.labels(own))
        return self._orders[pool.name]

    @cached_property
    def _orders(self) -> dict[str, Output[Any]]:
        """By the pool's name. Its servers share one output, as the SDK is slow with many."""
        return {}

    @cached_property
    def _existing(self) -> Sequence[Server]:
        """Waiting for them holds the program up, so it is done only where labels are added late."""
        is_needed = any(targets.is_added_late for targets in self.targets)
        return (wait_for(self.project.existing_servers) or []) if is_needed else []

    def _labels_now(self, pool: Pool, index: int) -> Mapping[str, str] | None:
        """Those of the node's server, unless the settings replace that."""
        servers = servers_of(pool, self._existing, self.project.generation_scope.generation)
        own = [each for each in servers if index_in(pool.name, each.name) == index and stays(pool, each, pool.image)]
        return own[-1].labels if own else None
