"""Hetzner's own protection of servers, which the provider sets, and does not lift before it deletes one."""

import functools
from collections.abc import Sequence

import pulumi
from pulumi import Input, Output, Resource

from ...engine.outputs import in_background
from ...engine.sdk import value_of
from ..api.labels import PROTECTED_LABEL
from ..api.server_actions import set_protection
from ..project import Project


def release_leaving_servers(project: Project, staying: Sequence[Input[str]], after: Resource) -> None:
    """Lifts it from the servers that Pulumi is about to delete, once `after` has taken them out of the cluster.

    It goes by what Hetzner has, so a server that an undone edit brings back is protected again.
    """

    async def release() -> None:
        servers = [each for each in project.inventory.servers if PROTECTED_LABEL in each.labels]
        if not servers or pulumi.runtime.is_dry_run():
            return
        if (ids := await value_of(Output.all(*staying, after.urn))) is None:  # As when `--target` has skipped one.
            return
        for server in servers:
            stays = str(server.id) in ids
            if not stays or not server.delete_protection:
                await project.client.request(functools.partial(set_protection, server=server.id, stays=stays))

    in_background(release())
