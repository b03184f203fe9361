"""Servers of the cluster that are not in the state: a killed `up` has ordered them, or the state is out of date."""

from collections.abc import Iterator
from typing import NamedTuple

import pulumi

from ...engine.outputs import in_background
from ...engine.scope import Scope
from ...state.names import MEMBERS
from ..api.labels import POOL_LABEL
from ..api.server_actions import leave_placement_groups
from ..planning.changes import stored_servers
from ..planning.inventory import Server
from ..planning.plan import Plan, index_in
from ..project import Project


class Orphan(NamedTuple):
    server: Server
    may_await_deletion: bool


def find_orphans(scope: Scope, plan: Plan) -> Iterator[Orphan]:
    """Yields the orphans. Pulumi also hides a replaced server that awaits its deletion, which two signs reveal.

    It was a member at the end of the last `up`, and the state has a later server in its place.
    """
    stored = stored_servers(scope)
    lists = [each.name for each in scope.stored.of_kind("Stash") if each.name.endswith(f"-{MEMBERS}")]
    members = {number for name in lists for number in scope.stored.last_record(name).values()}
    for server in (each for each in plan.existing if str(each.id) not in {known.id for known in stored}):
        label = server.labels.get(POOL_LABEL, "")
        pool = label.partition(".")[0]
        has_a_successor = any(
            each.inputs["labels"].get(POOL_LABEL) == label
            and index_in(pool, each.name) == index_in(pool, server.name)
            and int(each.id) > server.id
            for each in stored
        )
        signs = [str(server.id) in members, has_a_successor]
        if not all(signs):
            yield Orphan(server, may_await_deletion=any(signs))


def set_orphans_aside(project: Project, plan: Plan) -> None:
    """Takes them out of their placement groups, which an undone edit could not otherwise delete."""
    orphans = find_orphans(project.scope, plan) if project.scope.stored else []
    ids = [server.id for server, may_await_deletion in orphans if not (may_await_deletion and server.private_ips)]
    if ids and not pulumi.runtime.is_dry_run():
        in_background(project.client.request(lambda api: leave_placement_groups(api, ids)))
