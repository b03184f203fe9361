"""Talks to the services for alerts and healing, on the control planes themselves."""

import contextlib
from collections.abc import Iterator, Sequence

from ...common.background import in_background
from ...inspection.machines import ClusterMachine
from .cluster import StoredCluster
from .ssh import ClusterSsh

DIAL_SECONDS, ANSWER_SECONDS = 5, 40


def tell_watch(ssh: ClusterSsh, machine: ClusterMachine, *arguments: str) -> str:
    data = {"arguments": "".join(f"{each}\n" for each in arguments)}
    return ssh.ask(machine, "tell-watch", data, dial_seconds=DIAL_SECONDS, seconds=ANSWER_SECONDS)


def pause(cluster: StoredCluster, ssh: ClusterSsh, name: str, seconds: int) -> Sequence[ClusterMachine]:
    """Begins a pause, or with 0 ends it. Returns the control planes that have been told."""
    if not (cluster.watch.get("alerts") or cluster.watch.get("healing")):
        return []
    asked = {each: in_background(tell_watch, ssh, each, "pause", name, str(seconds)) for each in cluster.control_planes}
    return [machine for machine, answer in asked.items() if not answer.exception()]


@contextlib.contextmanager
def paused(cluster: StoredCluster, ssh: ClusterSsh, name: str, *, seconds: int) -> Iterator[None]:
    """Pauses alerts and healing for the block. If the command is killed, the pause ends after so many seconds."""
    pause(cluster, ssh, name, seconds)
    try:
        yield
    finally:
        pause(cluster, ssh, name, 0)
