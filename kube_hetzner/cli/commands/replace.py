"""`replace`: the `pulumi up` that gives nodes new servers."""

import shlex
from collections.abc import Sequence

from ...common.names import REPLACING_VARIABLE
from ...inspection.machines import ClusterMachine, keys_of
from ...state.stored import logical_name
from ..messages import CommandError, say
from ..stack.cluster import StoredCluster, find
from ..stack.unfinished import as_far_as_built, machines_in_the_state
from ..survey.cloud import hetzner_api
from .pending_edits import pending_edits


def replace_nodes(cluster: StoredCluster, names: Sequence[str], *, yes: bool) -> int:
    cluster = as_far_as_built(cluster)
    asked, stack, before = _replaceable(cluster, names), cluster.stack, cluster.servers
    at_hetzner = {server["id"]: server for server in hetzner_api(cluster).all("servers")}
    # A failed `up` may have put another server in the state than the outputs name.
    deleted = [each for each in cluster.machines if each.urn and before.get(each.urn) not in at_hetzner]
    unasked = [each for each in deleted if each not in asked]
    replacing = [logical_name(each.urn) for each in [*asked, *unasked] if each.urn]
    variables = {REPLACING_VARIABLE: ",".join(replacing)}
    # A deleted server needs no flag: a refresh has Pulumi forget it, and order a successor.
    flags = [word for each in asked if each.urn and each not in deleted for word in ("--replace", each.urn)]

    say("Looking for other edits of the stack.")
    if edits := pending_edits(stack.preview(variables), cluster.urn, stack.resources, replacing):
        up = stack.pulumi_command("up", *(["--refresh"] if deleted else []), *flags)
        raise CommandError(
            "nothing was changed, as the `up` that replaces a node would also apply these pending edits:\n"
            + "".join(f"  - {edit}\n" for edit in edits)
            + "Undo them, and run this command again. Or apply them together with the replacement:\n"
            + f"  {REPLACING_VARIABLE}={shlex.quote(variables[REPLACING_VARIABLE])} {up}"
        )

    if unasked:
        say(f"This also orders a new server for {keys_of(unasked)}, in place of what was deleted outside Pulumi.")
    attached = {number for number, server in at_hetzner.items() if server["private_net"]}
    if any(each.urn and each.server_id not in attached for each in cluster.machines) or deleted:
        refresh_servers(cluster)
    if status := stack.up([*flags, *(["--yes"] if yes else [])], variables):
        return status
    after = StoredCluster(stack.read_again()).servers
    if kept := [each for each in asked if each.urn and after.get(each.urn) in (None, before.get(each.urn))]:
        raise CommandError(
            f"`pulumi up` ended without an error, but it has not replaced {keys_of(kept)}. "
            f"`{stack.our_command('status')}` shows the nodes as they are now."
        )
    return 0


def _replaceable(cluster: StoredCluster, names: Sequence[str]) -> list[ClusterMachine]:
    if not cluster.is_at_hetzner:
        raise CommandError(
            "the hosts of a K3sBootstrap are yours, so Pulumi cannot replace one. Take it out of the program, run "
            "`pulumi up`, and add its successor."
        )
    listed = {name for each in cluster.machines for name in (each.key, each.name)}
    # The outputs lack a server that a failed `up` has added.
    known = cluster.machines if listed.issuperset(names) else [*cluster.machines, *machines_in_the_state(cluster)]
    try:
        machines = list(dict.fromkeys(find(name, known) for name in names))
    except CommandError as error:
        raise CommandError(
            f"{error.message} The autoscaler replaces a node of its own when its server is deleted."
        ) from None
    for machine in (machine for machine in machines if machine.urn is None):
        raise CommandError(
            f"{machine.key} is a dedicated server of yours, so Pulumi cannot replace it. Take it out of its pool, run "
            "`pulumi up`, and add its successor."
        )
    return machines


def refresh_servers(cluster: StoredCluster) -> None:
    """Refreshes only Hetzner's resources, as the Kubernetes API may have gone with a deleted server."""
    say("Bringing Pulumi's state up to date with what Hetzner has.")
    targets = [f"--target={each.urn}" for each in cluster.hetzner_resources]
    cluster.stack.pulumi("refresh", "--yes", "--skip-preview", *targets)
