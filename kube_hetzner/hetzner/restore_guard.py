"""Refuses a restore that cannot work, before a server is ordered for it.

The clusters of a project that come from the same snapshots are those with the same k3s token.
"""

from collections.abc import Sequence

import pulumi_hcloud as hcloud
from pulumi import Output
from pulumi_hcloud.outputs import GetPlacementGroupsPlacementGroupResult as Marker

from ..common import keys
from ..engine.sdk import value_of
from ..errors import Problem, SettingsError
from ..k3s.snapshot_upload import refuse_an_unusable_file
from ..settings.model import Restore
from .labels import LINEAGE_LABEL, OWNER_LABEL
from .plan import Plan
from .project import Project


def mark_snapshot_source(project: Project, token: Output[str]) -> None:
    """Labels the cluster with a hash of its k3s token.

    The token is certain only after the servers are created, so the label goes on an empty placement group, which is
    free.
    """
    labels = Output.all(project.labels(), _lineage(token)).apply(lambda known: {**known[0], LINEAGE_LABEL: known[1]})
    options = project.scope.options(protect=project.protection)
    hcloud.PlacementGroup(project.generation_scope.name("lineage"), type="spread", labels=labels, opts=options)


def check_restore(project: Project, plan: Output[Plan], restore: Restore | None) -> list[Output[None]]:
    """Returns the checks, to wait for."""
    if restore is None:
        return []

    async def check_file(known: Plan) -> None:
        # Once a control plane exists, only the step that creates the cluster can tell whether it still needs the file.
        if not known.servers_of(known.pools[0]):
            await refuse_an_unusable_file(restore)

    return [_refuse_if_source_runs(project, restore), plan.apply(check_file)]


def _refuse_if_source_runs(project: Project, restore: Restore) -> Output[None]:
    """The CCM finds a load balancer by its Service's id, which a snapshot keeps, so a copy would take it over."""

    async def check(markers: Sequence[Marker]) -> None:
        for owner in {marker.labels[OWNER_LABEL] for marker in markers} - {await value_of(project.owner)}:
            found = hcloud.get_servers_output(with_selector=f"{OWNER_LABEL}={owner}", opts=project.lookup)
            if names := [server.name for server in await value_of(found.servers) or []]:
                message = (
                    f"the snapshot's cluster still runs in this project ({', '.join(names)}), and its copy would take "
                    "over its load balancers. Destroy it first, or restore into another Hetzner project."
                )
                raise SettingsError([Problem("restore", message)])

    def look_up(lineage: str) -> Output[Sequence[Marker]]:
        selector = f"{LINEAGE_LABEL}={lineage}"
        return hcloud.get_placement_groups_output(with_selector=selector, opts=project.lookup).placement_groups

    markers: Output[Sequence[Marker]] = _lineage(Output.from_input(restore.k3s_token)).apply(look_up)
    return markers.apply(check)


def _lineage(token: Output[str]) -> Output[str]:
    return Output.unsecret(token.apply(lambda known: keys.derive(known, "lineage")[:16]))
