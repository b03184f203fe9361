"""What `status` says about volumes and their backups."""

from datetime import timedelta

import pytest

from kube_hetzner.diagnosis import diagnose
from kube_hetzner.diagnosis.recorded import Recorded, VeleroNames
from kube_hetzner.inspection.answers import parse_inspection
from tests.unit.cli.backups import LOCATION, SCHEDULE, backup, claim, pod_with, records
from tests.unit.cli.surveys import HEALTHY, NOW, inspected, metadata, survey_of

DB, GOOD = "shop/db", backup(11, "shop/db")
WANTED = VeleroNames(SCHEDULE, "0 3 * * *", LOCATION)
VOLUME = {
    "metadata": {"name": "pvc-1"},
    "spec": {"claimRef": {"namespace": "shop", "name": "db"}},
    "status": {"phase": "Bound"},
}


def findings(*backups, wanted=WANTED, schedule_days=30, used=(), **lists):
    schedule = {"metadata": metadata(SCHEDULE, age=timedelta(days=schedule_days)), "spec": {"template": {}}}
    usual = {"claims": [claim(DB)], "all-pods": [pod_with(DB)], "namespaces": [], "schedules": [schedule]}
    usual |= {
        "backupstoragelocations": [],
        **dict(zip(["backups", "podvolumebackups"], records(*backups), strict=True)),
    }
    lists = {name: each for name, each in (HEALTHY.lists | usual | lists).items() if each is not None}
    survey = survey_of(inspected(lists=lists, volumes=used), volume_backup_due=NOW - timedelta(hours=12))
    return [f"{each.level.value}: {each.text}" for each in diagnose(Recorded(volume_backups=wanted), survey)]


def says(found, *starts):
    return len(found) == len(starts) and all(map(str.startswith, found, starts))


def test_a_backup_in_time_with_every_claim_is_no_finding():
    assert findings(GOOD) == []


def test_a_late_backup_is_a_problem_unless_the_schedule_is_younger():
    assert says(findings(backup(35, DB)), "problem: The backup of volumes that was due at 2026-06-01 03:00 UTC is late")
    assert says(findings(backup(35, DB), backup(11, phase="New")), "problem: The backup of volumes that was due")
    assert findings(backup(35, DB), backup(11, phase="InProgress")) == []
    assert says(findings(schedule_days=0), "notice: There is no backup yet of shop/db")


def test_a_backup_that_partly_failed_has_failed():
    [found] = findings(backup(1, DB, phase="PartiallyFailed", failed=[DB]), GOOD)
    assert found.startswith(f"problem: The last backup of volumes, {SCHEDULE}-1, has failed: a disk is full (shop/db")


def test_another_clusters_backup_does_not_count():
    assert findings(backup(1, DB, location="other"))[0].startswith("problem: The backup of volumes that was due")


@pytest.mark.parametrize(
    ("other", "pods", "start"),
    [
        (claim("shop/old"), [], "problem: The last backup of volumes lacks shop/old, as no running pod mounts it"),
        (claim("shop/old", hours_old=1), [], "notice: There is no backup yet of shop/old"),
        (claim("shop/old", phase="Pending"), [], None),
        (claim("shop/old", labels={"kube-hetzner/backup": "false"}), [], None),
        (claim("shop/old", ownerReferences=[{"kind": "Pod"}]), [], None),
        (
            claim("shop/old"),
            [pod_with("shop/old", annotations={"backup.velero.io/backup-volumes-excludes": "a,data"})],
            None,
        ),
    ],
)
def test_a_claim_without_a_copy_is_named_unless_it_needs_none(other, pods, start):
    found = findings(GOOD, claims=[claim(DB), other], **{"all-pods": [pod_with(DB), *pods]})
    assert says(found, *filter(None, [start]))


def test_a_list_that_is_missing_is_unknown_and_a_schedule_that_is_gone_a_problem():
    assert says(findings(GOOD, claims=None), "unknown: Nothing is known of the backups of volumes")
    assert says(findings(GOOD, schedules=[]), "problem: No volume is backed up")


def test_a_cluster_with_claims_and_no_backups_is_told():
    assert says(
        findings(wanted=None, volumes=[VOLUME]), "notice: This cluster takes no backups of its volumes, for shop/db"
    )


@pytest.mark.parametrize(("shares", "is_full"), [(" 85%    1%", True), (" 10%  100%", True), (" 84%     -", False)])
def test_a_volume_is_nearly_full_by_its_bytes_or_its_inodes(shares, is_full):
    line = f"volume {shares} /var/lib/kubelet/pods/1/volumes/kubernetes.io~csi/pvc-1/mount"
    used = parse_inspection(f"service active\nboot 1\nzone +0000\n{line}").volumes
    assert says(findings(GOOD, volumes=[VOLUME], used=used), *["problem: The volume of shop/db is"] * is_full)
