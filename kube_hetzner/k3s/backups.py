"""Snapshots of etcd, in k3s's own options."""

from collections.abc import Sequence
from typing import Any

from pulumi import Output, Resource

from ..common import keys
from ..common.yaml_text import to_yaml
from ..engine.outputs import fingerprint
from ..engine.scope import Scope
from ..settings.model import S3, Backups
from . import steps
from .blueprint import Blueprint


def snapshot_prefix(salt: Output[str]) -> Output[str]:
    """k3s thins out a bucket by the start of the names, so no two clusters or generations may share that."""
    return Output.unsecret(salt.apply(lambda known: f"snapshot-{keys.derive(known, 'snapshots')[:8]}"))


def backup_options(backups: Backups, prefix: Output[str]) -> dict[str, Any]:
    """Only what differs from k3s's defaults, which are ours too."""
    options: dict[str, Any] = {}
    if backups.s3:
        options = _s3_options(backups.s3) | {"etcd-snapshot-name": prefix, "etcd-s3-retention": backups.retention}
    if not backups.enabled:
        options["etcd-disable-snapshots"] = True
    if backups.schedule != Backups().schedule:
        options["etcd-snapshot-schedule-cron"] = backups.schedule
    if backups.retention != Backups().retention:
        options["etcd-snapshot-retention"] = backups.retention
    return options


def try_backup(
    scope: Scope, login: steps.Target, backups: Backups, salt: Output[str], after: Sequence[Resource]
) -> list[Resource]:
    if not (backups.enabled and backups.s3):
        return []
    # The node has the bucket's options already. The salt keeps the hash from giving a short secret away.
    bucket = Output.all(_s3_options(backups.s3), salt).apply(fingerprint)
    desired = {"snapshot-prefix": snapshot_prefix(salt), "bucket-hash": bucket}
    return [steps.Step(scope, "backup", "backup", login).run(desired, after=after)]


def restore_data(blueprint: Blueprint, salt: Output[str]) -> steps.Data:
    if not (restore := blueprint.restore):
        return {}
    s3 = None if restore.file else restore.s3 or blueprint.settings.backups.s3
    # With the backups' bucket turned on, k3s would look for the file's path in there.
    options = _s3_options(s3) if s3 else {"etcd-s3": False}
    claim = (
        {"restore-id": salt.apply(lambda known: keys.derive(known, "restore"))} if blueprint.has_own_machines else {}
    )
    return {"snapshot": restore.snapshot or "", "restore.yaml": Output.from_input(options).apply(to_yaml), **claim}


def _s3_options(s3: S3) -> dict[str, Any]:
    """Every option is there, so that those of a restore hide all those of the backups."""
    endpoint = Output.from_input(s3.endpoint)
    return {
        "etcd-s3": True,
        "etcd-s3-endpoint": endpoint.apply(lambda url: url.removeprefix("http://")),
        "etcd-s3-insecure": endpoint.apply(lambda url: url.startswith("http://")),
        "etcd-s3-bucket": s3.bucket,
        "etcd-s3-region": s3.region or "us-east-1",
        "etcd-s3-folder": s3.folder or "",
        "etcd-s3-access-key": Output.secret(s3.access_key),
        "etcd-s3-secret-key": Output.secret(s3.secret_key),
    }
