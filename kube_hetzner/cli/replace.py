"""`replace`: the `pulumi up` that gives nodes new servers."""

from collections.abc import Sequence

from .cloud import hetzner_api
from .cluster import Cluster
from .machines import find
from .messages import CommandError, say


def replace_nodes(cluster: Cluster, names: Sequence[str], *, yes: bool) -> int:
    if not cluster.is_at_hetzner:
        raise CommandError(
            "the hosts of a K3sBootstrap are yours, so Pulumi cannot replace one. Take it out of the program, run "
            "`pulumi up`, and add its successor."
        )
    try:
        machines = [find(name, cluster.machines) for name in names]
    except CommandError as error:
        raise CommandError(
            f"{error.message} The autoscaler replaces a node of its own when its server is deleted."
        ) from None
    for machine in (machine for machine in machines if machine.urn is None):
        raise CommandError(
            f"{machine.key} is a dedicated server of yours, so Pulumi cannot replace it. Take it out of its pool, run "
            "`pulumi up`, and add its successor."
        )
    existing = {server["id"] for server in hetzner_api(cluster).all("servers") if server["private_net"]}
    if any(machine.urn and machine.server_id not in existing for machine in cluster.machines):
        refresh_servers(cluster)
    # Pulumi has now forgotten a deleted server, and orders one in its place.
    in_state = {each.urn for each in cluster.stack.read_again().resources}
    flags = [f"--replace={machine.urn}" for machine in machines if machine.urn in in_state]
    return cluster.stack.up([*flags, *(["--yes"] if yes else [])])


def refresh_servers(cluster: Cluster) -> None:
    """A whole refresh would also ask Kubernetes, whose API may have gone with the deleted server."""
    say("Bringing Pulumi's state up to date with what Hetzner has.")
    targets = [f"--target={each.urn}" for each in cluster.hetzner_resources]
    cluster.stack.pulumi("refresh", "--yes", "--skip-preview", *targets)
