"""Waits until `status` finds no problem, between the steps of a long change."""

import time

from ..messages import CommandError, say
from ..stack.cluster import StoredCluster
from ..stack.ssh import open_ssh
from ..survey.gathering import THOROUGH, survey
from .report import report_on

SECONDS_TO_SETTLE, SECONDS_BETWEEN_LOOKS = 300, 10


def require_health(cluster: StoredCluster, *, seconds: int = SECONDS_TO_SETTLE) -> None:
    say("Checking the cluster, as `status` does.")
    deadline = time.monotonic() + seconds
    with open_ssh(cluster.stack) as ssh:
        while not (report := report_on(cluster, survey(cluster, ssh, THOROUGH, in_full=True)))["healthy"]:
            if time.monotonic() >= deadline:
                findings = "".join(f"  - {each['text']}\n" for each in report["problems"] or report["unknowns"])
                raise CommandError(
                    f"this goes no further, as the cluster is not healthy:\n{findings}"
                    f"`{cluster.stack.our_command('status')}` has the repairs. Then run this command again."
                )
            time.sleep(SECONDS_BETWEEN_LOOKS)
