"""Backups that fail. k3s only logs that, so the snapshots are compared with their schedule."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from .. import schedule
from ..bucket import BucketError, path_of_setting
from ..inspection import Snapshot
from ..machines import keys_of
from .finding import Case, Finding, notice

FAILING = "Backups are failing:"
TAKE_ONE = "This takes one, or says why it cannot:"


def failing(case: Case) -> Iterator[Finding]:
    config, survey = case.cluster.k3s_config, case.survey
    if config.get("etcd-disable-snapshots"):
        return
    cron, take = config.get("etcd-snapshot-schedule-cron", schedule.DEFAULT), case.command("snapshots", "take")
    due_times, late = [], []
    for each in survey.control_planes:
        if (inspection := each.inspection) and inspection.is_ready and inspection.configured:
            due = schedule.last_due(cron, survey.time, inspection.zone)
            if due and due > inspection.configured:
                due_times.append(due)
                late += [] if _has_one_since(due, inspection.snapshots) else [each.machine]

    if isinstance(survey.bucket, BucketError):
        yield _unusable_bucket(case, survey.bucket)
    if late:
        text = f"{FAILING} {keys_of(late)} missed the last scheduled snapshot, as after a full disk or an outage."
        yield Finding(f"{text} {TAKE_ONE}", take)
    elif due_times and isinstance(survey.bucket, list) and not _has_one_since(min(due_times), survey.own_uploads):
        yield Finding(f"{FAILING} the last scheduled snapshot is not in the bucket. {TAKE_ONE}", take)


def _unusable_bucket(case: Case, error: BucketError) -> Finding:
    def ask_for(*settings: str, flags: Sequence[str] = ()) -> str:
        stack = case.cluster.stack
        configuration = stack.configuration()
        paths = [path_of_setting(configuration, each) for each in settings]
        return " && ".join(
            [*(stack.pulumi_command("config", "set", "--path", *flags, each) for each in paths), case.up]
        )

    if error.has_bad_keys:
        repair = ask_for("accessKey", "secretKey", flags=["--secret"])
        return Finding(f"{FAILING} the bucket refuses the keys. Give it valid ones:", repair)
    if error.is_missing:
        return Finding(f"{FAILING} the bucket does not exist. Create it again, or name another:", ask_for("bucket"))
    return notice(f"The bucket could not be checked from here: {error.message}")


def _has_one_since(due: datetime, snapshots: Sequence[Snapshot]) -> bool:
    return any(snapshot.taken >= due for snapshot in snapshots)
