"""The layout is that of etcd's walpb.Record and raftpb.HardState. The lab reads the log of a real etcd."""

import pytest

from kube_hetzner.remote.controller.wal import committed_entries

ENTRY, HARD_STATE = 2, 3


def frame(kind, content):
    record = bytes([0x08, kind, 0x10, 0xFF, 0x01, 0x1A, len(content)]) + content
    padding = -len(record) % 8
    header = len(record) | ((0x80 | padding) << 56 if padding else 0)
    return header.to_bytes(8, "little") + record + bytes(padding)


def state(commit):
    return frame(HARD_STATE, bytes([0x08, 2, 0x10, 1, 0x18, commit & 127 | 128, commit >> 7]))


@pytest.fixture
def log(tmp_path):
    (tmp_path / "member/wal").mkdir(parents=True)
    return tmp_path / "member/wal/0000000000000000-0000000000000000.wal"


def test_an_entry_that_is_not_committed_does_not_count(log, tmp_path):
    log.write_bytes(state(200) + state(300) + frame(ENTRY, bytes([0x18, 0xFF, 0x7F])) + bytes(64))
    assert committed_entries(tmp_path) == 300


@pytest.mark.parametrize("missing", range(1, 24))
def test_a_last_frame_that_a_crash_has_cut_short_spoils_nothing(log, tmp_path, missing):
    log.write_bytes((state(200) + state(300))[:-missing])
    assert committed_entries(tmp_path) in (200, 300)


def test_a_member_that_etcd_has_dropped_or_that_has_no_log_has_none(log, tmp_path):
    assert committed_entries(tmp_path) == 0
    log.write_bytes(state(200))
    (tmp_path / "tombstone").touch()
    assert committed_entries(tmp_path) == 0
