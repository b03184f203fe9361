"""`ssh` and `logs`: a terminal on a node."""

from collections.abc import Sequence

from ..access.run_with import run
from .cluster import Cluster
from .machines import Machine, find
from .ssh import Ssh, open_ssh


def log_in(cluster: Cluster, node: str, command: Sequence[str]) -> int:
    with open_ssh(cluster.stack) as ssh:
        return run([*ssh.command(_find(cluster, ssh, node)), *command])


def show_logs(cluster: Cluster, node: str, *, follow: bool, lines: int) -> int:
    with open_ssh(cluster.stack) as ssh:
        machine = _find(cluster, ssh, node)
        journal = ["journalctl", "--no-pager", f"--unit={machine.unit}", f"--lines={lines}"]
        return run(ssh.unattended(machine, *journal, *(["--follow"] if follow else [])))


def _find(cluster: Cluster, ssh: Ssh, node: str) -> Machine:
    """Only a node that is not in the state needs a survey, which is slow to import and to make."""
    if not cluster.is_at_hetzner or any(node in (each.key, each.name) for each in cluster.machines):
        return find(node, cluster.machines)
    from .survey import THOROUGH, survey

    return find(node, [each.machine for each in survey(cluster, ssh, THOROUGH).conditions])
