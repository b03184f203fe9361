"""Servers that a killed `up` ordered and did not record. Only recorded ones get attached to the network."""

from collections.abc import Sequence

import pulumi
from pulumi import Input, Output

from ..engine.outputs import in_background
from ..engine.sdk import value_of
from .project import Project
from .server_actions import leave_placement_groups


def set_orphans_aside(project: Project, wanted: Sequence[Input[str]]) -> None:
    """Names them, and takes them out of their placement groups, which an undone edit could not otherwise delete.

    `wanted` are the ids of the servers that the cluster should have.
    """

    async def set_aside() -> None:
        outside = [server for server in await value_of(project.existing_servers) or [] if not server.networks]
        ids = await value_of(Output.all(*wanted)) if outside else None
        if ids is None or not (orphans := [server for server in outside if str(server.id) not in ids]):
            return
        pulumi.log.warn(
            f"An interrupted `up` left these servers behind: {', '.join(server.name for server in orphans)}. They are "
            "not nodes, and they bill. Delete any that is still there after this run, in the Hetzner Console."
        )
        if not pulumi.runtime.is_dry_run():
            await project.client.request(lambda api: leave_placement_groups(api, [int(each.id) for each in orphans]))

    in_background(set_aside())
