"""Whether a server can answer, as far as Hetzner knows."""

import pulumi_hcloud as hcloud

from ...engine.sdk import value_of
from ..project import Project
from .hooks import ServerHooks

OFF, GONE = "is powered off", "has been deleted outside Pulumi"


def repair(state: str, urn: str) -> str:
    if state == GONE:
        return "Run `pulumi up --refresh` to make it again."
    return f"Power it on in the Hetzner Console, or replace it with: pulumi up --replace '{urn}'"


async def find_outage(project: Project, hooks: ServerHooks, key: str, server: hcloud.Server) -> str | None:
    """Says why a server cannot answer and what to do, or returns None.

    It asks Hetzner only about a server that did not run when this `up` began, and that this `up` has not ordered.
    """
    number, listed = await value_of(server.id), project.inventory.servers
    is_running = any(str(each.id) == number and each.status != "off" for each in listed)
    if is_running or server.pulumi_resource_name in hooks.ordered:
        return None
    reply = await project.client.request(lambda api: api.call("GET", f"servers/{number}"))
    if reply and reply["server"]["status"] != "off":
        return None
    state = OFF if reply else GONE
    return f"{key} {state}, so this change cannot reach it. {repair(state, str(await value_of(server.urn)))}"
