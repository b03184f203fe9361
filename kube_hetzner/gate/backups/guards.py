"""Refuses backups that could not be written or read, or whose Secrets would lie plain in the bucket."""

from collections.abc import Iterator

from ...errors import Caution, Problem
from ...preview.setting_changes import listed
from ...s3.errors import BucketError
from ...settings.model import Settings
from .survey import BackupFacts, Source

PATH = "backups.volumes"
PASSWORD, SOURCE = f"{PATH}.password", f"{PATH}.restore_from"
WITHOUT_SECRETS = f"set {PATH}.include_secrets to false, as etcd's snapshots hold the Secrets too"


def check_backups(facts: BackupFacts, settings: Settings) -> Iterator[Problem]:
    yield from _check_password(facts, settings)
    volumes = settings.backups.volumes
    if not volumes.enabled:
        return
    fault = facts.own.fault
    if fault and not fault.code and volumes.include_secrets and facts.is_new_place:
        message = f"Nobody can tell from here whether it encrypts. Run this where it answers, or {WITHOUT_SECRETS}."
        yield Problem("backups.s3", f"{fault.message} {message}")
    elif fault:
        yield _of_fault(fault, "backups.s3")
    elif facts.own.encrypts is False:
        message = "does not encrypt with a customer's key (SSE-C), so Secrets would lie plain in it."
        yield Problem("backups.s3.bucket", f"{message} Use another, or {WITHOUT_SECRETS}.")
    if volumes.restore_from:
        yield from _check_source(facts.source, f"{SOURCE}.s3" if volumes.restore_from.s3 else "backups.s3")


def _check_password(facts: BackupFacts, settings: Settings) -> Iterator[Problem]:
    volumes = settings.backups.volumes
    if facts.changes_password and (facts.own.has_backups is not False or facts.leaves_its_bucket):
        why = "the bucket holds" if facts.own.has_backups else "a bucket may hold"
        message = f"cannot change, as {why} backups that only the old one opens."
        yield Problem(PASSWORD, f"{message} Put it back, or remove it to keep the old one.")
    is_missing = volumes.enabled and volumes.password is None and not facts.has_stored_password
    if is_missing and volumes.restore_from:
        message = "is required with restore_from. Give the other stack's output volume_backup_password."
        yield Problem(PASSWORD, message)
    elif is_missing and settings.restore:
        yield Problem(
            PASSWORD,
            "is required in a restore, or the old cluster's backups could not be read. Give the old stack's output "
            "volume_backup_password, or a new password if it had none. If this cluster exists already, take restore "
            "out instead.",
        )


def _check_source(source: Source, bucket_path: str) -> Iterator[Problem]:
    if source.fault:
        yield _of_fault(source.fault, bucket_path)
    elif source.is_own:
        yield Problem(f"{SOURCE}.folder", "is this cluster's own folder, which it reads anyway. Take restore_from out.")
    elif source.has_backups is False:
        others = f"The bucket has {listed(source.other_folders)}." if source.other_folders else "Check the bucket too."
        message = f"holds no backup. Give the other stack's output volume_backup_folder. {others}"
        yield Problem(f"{SOURCE}.folder", message)
    elif source.takes_the_password is False:
        message = "does not open the backups of restore_from. Give the other stack's output volume_backup_password."
        yield Problem(PASSWORD, message)


def _of_fault(fault: BucketError, path: str) -> Problem:
    if fault.is_missing:
        return Problem(f"{path}.bucket", "does not exist. Create it, or correct its name and the endpoint.")
    if fault.has_bad_keys:
        message = f"is refused by the bucket ({fault.code}). Check it and {path}.secret_key, and their rights."
        return Problem(f"{path}.access_key", message)
    # The cluster may reach a bucket that this machine does not.
    return (Problem if fault.code else Caution)(path, fault.message)
