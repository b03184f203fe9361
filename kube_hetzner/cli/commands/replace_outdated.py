"""`replace --outdated`: a new image or server type, a few servers in each `up`.

Pulumi deletes a replaced server only at the end of an `up`, so each batch needs an `up` of its own.
"""

from ...common.names import AT_A_TIME_VARIABLE
from ...state.stored import logical_name
from ..messages import CommandError, say
from ..stack.cluster import StoredCluster
from .health import require_health

_UNASKED = ["--yes", "--skip-preview"]


def replace_outdated(cluster: StoredCluster, *, at_a_time: int, yes: bool) -> int:
    if not cluster.is_at_hetzner:
        raise CommandError("the hosts of a K3sBootstrap are yours, so Pulumi cannot replace one.")
    stack, variables = cluster.stack, {AT_A_TIME_VARIABLE: str(at_a_time)}
    if any(each.urn in cluster.servers for each in stack.awaiting_deletion):
        say("Finishing the `up` that was interrupted, whose old servers still count against your limit.")
        if status := stack.up(_UNASKED if yes else [], {AT_A_TIME_VARIABLE: "0"}):
            return status
        cluster = StoredCluster(stack.read_again())

    last: list[str] = []
    while batch := _next_batch(cluster, variables):
        if batch == last:
            raise CommandError(f"`pulumi up` ended without an error, but it has not replaced {', '.join(batch)}.")
        if last:
            require_health(cluster)
        say(f"Replacing {', '.join(batch)}.")
        # The first `up` shows what else it would change and which servers come later, and asks for all of them.
        if status := stack.up(_UNASKED if yes or last else [], variables):
            return status
        cluster, last = StoredCluster(stack.read_again()), batch
    say("No server is left to replace. `pulumi up` applies any other edit, such as for an autoscaled pool.")
    return 0


def _next_batch(cluster: StoredCluster, variables: dict[str, str]) -> list[str]:
    """Returns the keys of the servers that the next `up` replaces."""
    say("Looking for servers that differ from the settings.")
    steps = cluster.stack.preview(variables).get("steps", [])
    urns = {step["urn"] for step in steps if step["op"] == "replace"} & cluster.servers.keys()
    return sorted(logical_name(urn).removeprefix(cluster.name_prefix) for urn in urns)
