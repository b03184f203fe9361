"""Joins new workers to the cluster, and rolls a change of their pool's settings out to the others."""

from collections.abc import Sequence

from pulumi import Input, Output, Resource

from ...engine.sdk import has_engine
from .. import steps
from .coordinator import Coordinator
from .membership import Membership
from .node import Node, data_for_peers, roll_in_turn


def update_directly(pools: Sequence[Sequence[Node]], joining: steps.Data, after: Sequence[Resource]) -> list[Resource]:
    """Each worker has steps of its own. It is for hosts whose SSH port may be closed on the private network."""
    joins = [node.join(joining, after) for pool in pools for node in pool]
    return [*joins, *(roll for pool in pools for roll in roll_in_turn(pool, after))]


def update_from_coordinator(
    coordinator: Coordinator,
    pools: Sequence[Sequence[Node]],
    joining: steps.Data,
    *,
    membership: Membership,
    access: steps.Data,
    after: Sequence[Resource],
) -> list[Resource]:
    """One step serves all workers, so the state holds their scripts and their pool's files only once."""
    groups = {pool[0].group: pool for pool in pools if pool}
    workers = [node for pool in pools for node in pool]
    if not workers:
        return []
    desired = {**membership.revision, **{f"pools/{group.name}/revision": group.revision for group in groups}}
    context = {
        **access,
        **data_for_peers(workers, as_server={}, as_agent=joining),
        **membership.max_unavailable,
        **{f"order/{group.name}": steps.lines([node.host.name for node in pool]) for group, pool in groups.items()},
        **{f"hosts/{node.host.key}/outage": _outage(node) for node in workers},
    }
    return [coordinator.run("rollout", desired, context=context, after=[*after, *(node.prepared for node in workers)])]


def _outage(node: Node) -> Input[str]:
    """Why the node cannot answer, if its owner knows that. The step then does not wait for it."""
    find_outage = node.login.outage
    if not (find_outage and has_engine()):
        return ""

    async def describe(_: str) -> str:
        return await find_outage() or ""

    return Output.from_input(node.host.machine_id).apply(describe)
