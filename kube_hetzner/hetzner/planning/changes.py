"""What Pulumi will do with each server, worked out from the state as Pulumi's own diff would."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ...common.names import GATEWAY
from ...engine.scope import Scope
from ...settings.pools import Pool
from ...state.stored import StoredResource
from ..api.labels import GENERATION_LABEL, OWNER_LABEL
from .plan import Plan


@dataclass(frozen=True)
class ServerChanges:
    """A server's key is POOL-INDEX, or `gateway`."""

    kept: Mapping[str, StoredResource]
    replaced: Mapping[str, StoredResource]
    added: Sequence[str]
    removed: Sequence[StoredResource]  # The settings no longer ask for them, or they are of another generation.
    edited_away: Sequence[StoredResource]  # Servers removed or replaced for a setting, and not as a repair.

    @classmethod
    def of(cls, scope: Scope, plan: Plan, asked_for: Collection[str] = ()) -> Self:
        """Sorts the servers by their fate. `asked_for` has the logical names of servers to replace in any case."""
        stored = {each.name: each for each in stored_servers(scope)}
        kept, replaced, added, differing = {}, {}, [], []

        def sort(key: str, server: StoredResource | None, differs: bool) -> None:
            if server is None:
                added.append(key)
            elif differs or server.is_tainted or server.name in asked_for:
                replaced[key] = server
                differing.extend([server] if differs else [])
            else:
                kept[key] = server

        for pool in plan.pools:
            for index in range(pool.count):
                server = stored.pop(scope.name(pool.key(index)), None)
                sort(pool.key(index), server, bool(server and _differs(plan, pool, index, server)))
        if plan.settings.network.private_nodes:
            server = stored.pop(scope.of_generation(0).name(GATEWAY), None)
            sort(GATEWAY, server, bool(server and server.trigger != str(plan.settings.generation)))
        return cls(kept, replaced, added, [*stored.values()], [*stored.values(), *differing])

    @property
    def ordered(self) -> list[str]:
        return [*self.replaced, *self.added]


def stored_servers(scope: Scope) -> list[StoredResource]:
    """Returns the cluster's own servers, and none that the user has made a child of the component."""
    return [server for server in scope.stored.of_kind("Server") if OWNER_LABEL in server.inputs.get("labels", {})]


def _differs(plan: Plan, pool: Pool, index: int, server: StoredResource) -> bool:
    is_due = _is_outdated(plan, pool, server) and pool.key(index) not in plan.postponed
    return is_due or _must_go(pool, index, server)


def _must_go(pool: Pool, index: int, server: StoredResource) -> bool:
    was = server.inputs
    return (was["labels"].get(GENERATION_LABEL), was["location"]) != (str(pool.generation), pool.location(index))


def _is_outdated(plan: Plan, pool: Pool, server: StoredResource) -> bool:
    has_other_type = not pool.resizes_in_place and pool.server_type not in (None, server.inputs["serverType"])
    return has_other_type or server.inputs["image"] != plan.image(pool)


def a_few_at_a_time(scope: Scope, plan: Plan, most: int) -> Plan:
    """Postpones all but the first servers whose image or type is outdated. The control planes come first."""
    stored = {each.name: each for each in stored_servers(scope)}
    outdated = [
        (pool.key(index), server)
        for pool in plan.pools
        for index in range(pool.count)
        if (server := stored.get(scope.name(pool.key(index))))
        and _is_outdated(plan, pool, server)
        and not _must_go(pool, index, server)
    ]
    return replace(plan, postponed=dict(outdated[most:]))
