"""`ssh` and `logs`: a terminal on a node."""

from collections.abc import Sequence

from ...access.run_with import run
from ...inspection.machines import ClusterMachine
from ..stack.cluster import StoredCluster, find
from ..stack.ssh import ClusterSsh, open_ssh
from ..stack.unfinished import as_far_as_built, machines_in_the_state


def log_in(cluster: StoredCluster, node: str, command: Sequence[str]) -> int:
    with open_ssh(cluster.stack) as ssh:
        return run([*ssh.command(_find(as_far_as_built(cluster), ssh, node)), *command])


def show_logs(cluster: StoredCluster, node: str, *, follow: bool, lines: int) -> int:
    with open_ssh(cluster.stack) as ssh:
        machine = _find(as_far_as_built(cluster), ssh, node)
        # A machine has only one of these units, and after a failed `up` the state may not tell which.
        journal = ["journalctl", "--no-pager", "--unit=k3s", "--unit=k3s-agent", f"--lines={lines}"]
        return run(ssh.unattended(machine, *journal, *(["--follow"] if follow else [])))


def _find(cluster: StoredCluster, ssh: ClusterSsh, node: str) -> ClusterMachine:
    """Finds a machine by name. Only a node that is not in the state needs a survey, which is slow."""

    def has_it(machines: Sequence[ClusterMachine]) -> bool:
        return any(node in (each.key, each.name) for each in machines)

    if has_it(cluster.machines):
        return find(node, cluster.machines)
    if has_it(ordered := machines_in_the_state(cluster)):  # An `up` that failed has added it.
        return find(node, ordered)
    if not cluster.is_at_hetzner:
        return find(node, cluster.machines)
    from ..survey.gathering import THOROUGH, survey

    return find(node, [each.machine for each in survey(cluster, ssh, THOROUGH).conditions])
