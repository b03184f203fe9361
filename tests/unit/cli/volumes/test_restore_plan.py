"""Which backup a restore takes, and the size of its volumes. The lab shows the restore itself."""

from unittest.mock import Mock

import pytest

from kube_hetzner.cli.messages import CommandError
from kube_hetzner.cli.volumes import waiting
from kube_hetzner.cli.volumes.plan import choose_backup
from kube_hetzner.cli.volumes.staging import sizes_to_keep
from kube_hetzner.diagnosis.copies import read_backups
from tests.unit.cli.backups import SCHEDULE, backup, claim, records

DB, OTHER = "shop/db", "blog/db"
BACKUPS = read_backups(
    *records(
        backup(1, DB, phase="InProgress"),
        backup(2, OTHER),
        backup(3, DB, OTHER, phase="PartiallyFailed", failed=[DB]),
        backup(4, DB, OTHER, phase="PartiallyFailed", failed=[OTHER]),
        backup(5, DB, OTHER),
        backup(6, DB, OTHER),
    )
)


def test_it_takes_the_newest_good_backup_that_has_the_namespaces_data():
    assert [choose_backup(BACKUPS, each, None).name[-1] for each in ("shop", "blog", "stateless")] == ["5", "2", "2"]


def test_it_does_not_fall_back_to_a_backup_without_the_data():
    with pytest.raises(CommandError, match="every backup with volumes of shop has failed"):
        choose_backup(BACKUPS[:4], "shop", None)


def test_a_named_backup_may_have_failed_elsewhere():
    assert choose_backup(BACKUPS, "shop", f"{SCHEDULE}-4") == BACKUPS[3]


@pytest.mark.parametrize(
    ("hours", "words"), [(1, "it has not ended"), (3, "a disk is full"), (9, "there is no backup")]
)
def test_a_named_backup_that_is_not_whole_is_refused(hours, words):
    with pytest.raises(CommandError, match=words):
        choose_backup(BACKUPS, "shop", f"{SCHEDULE}-{hours}")


@pytest.mark.parametrize(("size", "is_kept"), [("20Gi", True), ("6G", True), ("5G", False), ("1e3", False)])
def test_a_present_claim_keeps_its_size_if_the_data_fits(size, is_kept):
    assert sizes_to_keep([claim(DB, size=size)], BACKUPS[-1].copies_in("shop")) == ({"db": size} if is_kept else {})


def test_a_wait_outlasts_an_outage_and_ends_when_nothing_advances(monkeypatch):
    clock = iter(range(0, 10_000, 20))
    monkeypatch.setattr(waiting, "time", Mock(monotonic=lambda: next(clock)))
    waiting.wait_while_it_advances(Mock(side_effect=["1", OSError(), "2", "2", "3", "3", None]), 60)
    with pytest.raises(waiting.Stalled, match=r"nothing has advanced for 2 minutes\. A pod waits"):
        waiting.wait_while_it_advances(lambda: "A pod waits.", 120)
