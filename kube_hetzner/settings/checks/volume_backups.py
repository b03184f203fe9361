"""Backups of volumes: what they need beside them, and settings that would be without effect."""

from collections.abc import Iterator, Sequence

from ...common.volume_backups import NAMESPACE, VOLUMES_FOLDER
from ...errors import Problem
from ..model import Settings
from ..pools import Pool

PATH = "backups.volumes"


def bucket(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    s3 = settings.backups.s3
    if not settings.backups.volumes.enabled:
        return
    if not s3:
        yield Problem("backups.s3", f"is required by {PATH}.enabled. Give a bucket's endpoint, name and keys.")
    elif isinstance(s3.folder, str) and VOLUMES_FOLDER.startswith(s3.folder.strip("/")):
        message = f"would have k3s take the backups in {VOLUMES_FOLDER}/ for its snapshots. Use another, such as etcd."
        yield Problem("backups.s3.folder", message)


def switch(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses settings that promise backups and make none. Beside `enabled: false` they are only kept for later."""
    volumes = settings.backups.volumes
    if volumes.model_fields_set and "enabled" not in volumes.model_fields_set:
        yield Problem(f"{PATH}.enabled", "is not set, so no volume is backed up. Set it to true, or to false.")
    elif volumes.restore_from and not volumes.enabled:
        yield Problem(f"{PATH}.restore_from", f"needs Velero. Set {PATH}.enabled to true, or take this out.")


def namespaces(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    volumes = settings.backups.volumes
    if volumes.namespaces and volumes.exclude_namespaces:
        yield Problem(f"{PATH}.exclude_namespaces", f"cannot be set beside {PATH}.namespaces. Keep one.")
    if NAMESPACE in volumes.namespaces:
        yield Problem(f"{PATH}.namespaces", f"names {NAMESPACE}, which holds the keys of the backups. Take it out.")
