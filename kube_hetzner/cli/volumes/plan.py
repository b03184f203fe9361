"""What a restore is to do, and the choice of its backup. These are pure functions."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from ...common.volume_backups import STAGING
from ...diagnosis.copies import Backup, VolumeCopy, explain
from ..messages import CommandError


class RestorePlan(NamedTuple):
    backup: str
    source: str  # The namespace in the backup.
    target: str

    @property
    def staging(self) -> str:
        """Returns the name of the namespace in which the volumes are filled, and of the restore's record."""
        return STAGING + hashlib.sha256(self.target.encode()).hexdigest()[:10]


def choose_backup(backups: Sequence[Backup], namespace: str, name: str | None) -> Backup:
    """Returns the named backup, or the newest good one with the namespace's data. `backups` has the newest first.

    The backups that were taken after a namespace was deleted lack it.
    """
    if name:
        return _named(backups, namespace, name)
    good = [each for each in backups if each.is_good]
    with_data = [each for each in backups if each.copies_in(namespace)]
    if found := next((each for each in with_data if each.is_good), None):
        return found
    if with_data:
        raise CommandError(
            f"every backup with volumes of {namespace} has failed in some part, or has not ended. The newest is "
            f"{with_data[0].name}. Name one with --backup, which is restored if those volumes are whole in it."
        )
    if not good:
        raise CommandError("there is no good backup. For another cluster's, set backups.volumes.restore_from.")
    return good[0]


def _named(backups: Sequence[Backup], namespace: str, name: str) -> Backup:
    if not (found := next((each for each in backups if each.name == name), None)):
        raise CommandError(f"there is no backup {name}. `kube-hetzner volumes list --backups` lists them.")
    broken = [f"{each.claim}: {each.fault}" for each in found.copies_in(namespace) if each.fault]
    if broken or found.phase not in ("Completed", "PartiallyFailed"):
        why = explain(broken or found.faults) if found.has_ended else "it has not ended"
        raise CommandError(f"the backup {name} does not hold {namespace} whole: {why}. Name another.")
    return found


def copies_to_restore(backup: Backup, namespace: str) -> list[VolumeCopy]:
    """Returns all that Velero restores with the pods that have a claim, including their volumes without a claim."""
    pods = {each.pod for each in backup.copies_in(namespace)}
    return [each for each in backup.copies if each.namespace == namespace and each.pod in pods]
