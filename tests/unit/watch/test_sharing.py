"""What the control planes share: the Lease, the ledgers and the pauses."""

import json
from types import SimpleNamespace

import pytest

from kube_hetzner.watch import here, pauses
from kube_hetzner.watch.leadership import Leadership
from kube_hetzner.watch.records import SharedRecord

from .samples import MemoryApi


def test_a_leader_that_goes_silent_has_stopped_acting_before_another_begins():
    api, clock = MemoryApi(), SimpleNamespace(now=100)
    first, second = (Leadership("lease", name, lambda: clock.now) for name in "ab")
    leaders = []
    for clock.now in range(100, 160):
        for each in (first, second) if clock.now < 130 else (second,):
            each.campaign(api)
        leaders.append("a" * first.is_held + "b" * second.is_held)
    assert leaders == ["a"] * 39 + [""] * 5 + ["b"] * 16


def test_a_former_leader_cannot_note_a_step():
    api = MemoryApi()
    former, present = SharedRecord(api, "healing"), SharedRecord(api, "healing")
    present.save_ledger("ours", {"step": 1})
    with pytest.raises(OSError, match="modified"):
        former.save_ledger("ours", {"step": 2})


def test_the_ledger_of_the_cluster_that_a_snapshot_came_from_is_not_gone_on_with():
    record = SharedRecord(MemoryApi(), "healing")
    record.save_ledger("theirs", {"step": 1})
    assert (record.ledger("theirs"), record.ledger("ours")) == ({"step": 1}, {})


@pytest.mark.parametrize(
    ("lock", "end"),
    [
        (json.dumps({"nodeID": "a", "created": "1970-01-01T00:01:40.123456789Z", "TTL": 0}), 100 + 300 + 900),
        (json.dumps({"nodeID": "manual"}), 0),
        ("manual", 0),
    ],
)
def test_kureds_lock_pauses_for_as_long_as_a_reboot_can_take(lock, end):
    assert pauses.end_of_reboot({"metadata": {"annotations": {pauses.KURED_LOCK: lock}}}, 300) == end


def test_a_pause_ends_by_itself_and_a_silence_does_not_hold_healing(tmp_path, monkeypatch):
    monkeypatch.setattr(here, "KEPT", tmp_path / "watch")
    here.keep("own-pauses", {"recover": 30})
    shared = {"up": 20, "silence": 100}
    assert [pauses.planned_change(shared, now) for now in (10, 25, 35)] == ["recover", "recover", None]
    assert pauses.in_force(shared, 35) == {"silence"}
    assert (tmp_path / "watch").stat().st_mode & 0o777 == 0o700
