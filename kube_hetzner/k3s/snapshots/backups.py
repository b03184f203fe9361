"""Snapshots of etcd, in k3s's own options."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output, Resource

from ...common import keys
from ...common.yaml_text import to_yaml
from ...engine.outputs import fingerprint
from ...engine.scope import Scope
from ...s3.region import DEFAULT_REGION, region_of
from ...settings.model import S3, EtcdBackups
from .. import steps
from ..blueprint import Blueprint


def snapshot_prefix(salt: Output[str]) -> Output[str]:
    """Returns the start of the snapshots' names. k3s prunes a bucket by it, so no clusters or generations share it."""
    return Output.unsecret(salt.apply(lambda known: f"snapshot-{keys.derive(known, 'snapshots')[:8]}"))


def backup_options(backups: EtcdBackups, prefix: Output[str]) -> dict[str, Any]:
    """Returns only the options that differ from k3s's defaults, which are ours too."""
    options: dict[str, Any] = {}
    if backups.s3:
        options = _s3_options(backups.s3) | {"etcd-snapshot-name": prefix, "etcd-s3-retention": backups.retention}
    if not backups.enabled:
        options["etcd-disable-snapshots"] = True
    if backups.schedule != EtcdBackups().schedule:
        options["etcd-snapshot-schedule-cron"] = backups.schedule
    if backups.retention != EtcdBackups().retention:
        options["etcd-snapshot-retention"] = backups.retention
    return options


def try_backup(
    scope: Scope, login: steps.Target, backups: EtcdBackups, salt: Output[str], after: Sequence[Resource]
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
    data: dict[str, Input[str]] = {"snapshot": restore.snapshot or ""}
    if not restore.file and (s3 := restore.s3 or blueprint.settings.backups.s3):
        options = Output.from_input(_s3_options(s3))
        data["restore.yaml"] = options.apply(lambda known: to_yaml(_with_default_region(s3, known)))
    if blueprint.has_own_machines:
        data["restore-id"] = salt.apply(lambda known: keys.derive(known, "restore"))
    return data


def with_bucket_region(backups: EtcdBackups, layers: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Gives the first of these layers of options, which has the bucket's, the region that its endpoint names.

    `backup_options` leaves the region out, as any change of its result restarts k3s. A cluster whose bucket has taken a
    snapshot with k3s's default region needs no restart.
    """
    return [_with_default_region(backups.s3, layers[0]), *layers[1:]] if backups.s3 else [*layers]


def _with_default_region(s3: S3, options: Mapping[str, Any]) -> Mapping[str, Any]:
    return options if s3.region is not None else {**options, "etcd-s3-region": region_of(options["etcd-s3-endpoint"])}


def _s3_options(s3: S3) -> dict[str, Any]:
    """Returns every option for a bucket, so that a restore's options hide all the options of the backups."""
    endpoint = Output.from_input(s3.endpoint)
    return {
        "etcd-s3": True,
        "etcd-s3-endpoint": endpoint.apply(lambda url: url.removeprefix("http://")),
        "etcd-s3-insecure": endpoint.apply(lambda url: url.startswith("http://")),
        "etcd-s3-bucket": s3.bucket,
        "etcd-s3-region": s3.region or DEFAULT_REGION,
        "etcd-s3-folder": s3.folder or "",
        "etcd-s3-access-key": Output.secret(s3.access_key),
        "etcd-s3-secret-key": Output.secret(s3.secret_key),
    }
