"""Whether there is a recent snapshot off the cluster. k3s only logs a failure, so the schedule is the measure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from ..inspection.answers import Snapshot
from ..inspection.machines import keys_of
from .facts import BucketFault
from .finding import Action, Case, Finding, Repair, notice, problem

FAILING = "Backups are failing:"
TAKE_ONE = "This takes one, or says why it cannot:"


def missing(case: Case) -> Iterator[Finding]:
    """Finds a protected cluster with no snapshots elsewhere. An unprotected cluster may be meant to be thrown away."""
    recorded = case.recorded
    if not recorded.is_protected or recorded.uploads_snapshots:
        return
    text = "This cluster is protected, and has no snapshot outside its own disks, so its data would go with them."
    if not recorded.takes_snapshots:
        yield problem(f"{text} Take etcd-disable-snapshots out of k3s_config, and set backups.s3.")
    elif recorded.has_own_snapshot_folder:
        yield notice("This cluster is protected, and has no bucket. See that etcd-snapshot-dir is on another machine.")
    else:
        advice = "Create an S3 bucket. These commands ask for its endpoint, its name and its two keys:"
        yield problem(f"{text} {advice}", Repair(Action.ADD_BUCKET))


def failing(case: Case) -> Iterator[Finding]:
    survey, take = case.survey, Repair(Action.TAKE_SNAPSHOT)
    if not case.recorded.takes_snapshots:
        return
    due_times, late = [], []
    for each in survey.control_planes:
        inspection, due = each.inspection, each.snapshot_due
        if inspection and inspection.is_ready and inspection.configured and due and due > inspection.configured:
            due_times.append(due)
            late += [] if _has_one_since(due, inspection.snapshots) else [each.machine]

    bucket = survey.bucket
    if isinstance(bucket, BucketFault) and bucket.has_bad_keys:
        yield problem(f"{FAILING} the bucket refuses the keys. Give it valid ones:", Repair(Action.SET_BUCKET_KEYS))
    elif isinstance(bucket, BucketFault) and bucket.is_missing:
        text = f"{FAILING} the bucket does not exist. Create it again, or name another:"
        yield problem(text, Repair(Action.SET_BUCKET_NAME))
    if late:
        text = f"{FAILING} {keys_of(late)} missed the last scheduled snapshot, as after a full disk or an outage."
        yield problem(f"{text} {TAKE_ONE}", take)
    elif isinstance(bucket, list) and due_times and not _has_one_since(min(due_times), survey.own_uploads):
        yield problem(f"{FAILING} the last scheduled snapshot is not in the bucket. {TAKE_ONE}", take)
    elif isinstance(bucket, list) and not survey.own_uploads:
        yield problem(f"The bucket holds no snapshot of this cluster. {TAKE_ONE}", take)


def _has_one_since(due: datetime, snapshots: Sequence[Snapshot]) -> bool:
    return any(snapshot.taken >= due for snapshot in snapshots)
