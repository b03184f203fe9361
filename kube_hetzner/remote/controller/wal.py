"""Reads etcd's write-ahead log. Without a quorum k3s keeps exiting, so etcd itself cannot be asked.

A file of the log is a series of frames: eight bytes with a length, and then a record in protobuf.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

ETCD = Path("/var/lib/rancher/k3s/server/db/etcd")
# A record has its kind in field 1, and its content in field 3. A HardState's content has the commit index in field 3.
HARD_STATE = 3


def committed_entries(folder: Path = ETCD) -> int:
    """Returns how many entries are committed, as a reset keeps no others. A member that etcd has dropped has none."""
    if (folder / "tombstone").exists():
        return 0
    # Each file repeats the state at its start, so the newest has the answer unless it has only just been begun.
    newest = sorted(folder.glob("member/wal/*.wal"))[-2:]
    return max((index for file in newest for index in _commit_indexes(file.read_bytes())), default=0)


def _commit_indexes(log: bytes) -> Iterator[int]:
    offset = 0
    # The unused part of a file is zeros. After a crash, the last frame may be cut short.
    with contextlib.suppress(IndexError):
        while header := int.from_bytes(log[offset : offset + 8], "little"):
            length, padding = header & (1 << 56) - 1, header >> 56 & 7
            numbers, content = _fields(log[offset + 8 : offset + 8 + length])
            if numbers.get(1) == HARD_STATE:
                yield _fields(content)[0].get(3, 0)
            offset += 8 + length + padding


def _fields(message: bytes) -> tuple[dict[int, int], bytes]:
    """Returns a protobuf message's numbers by their fields, and its only field of bytes. It has no other fields."""
    numbers, content, offset = {}, b"", 0
    while offset < len(message):
        tag, offset = _varint(message, offset)
        value, offset = _varint(message, offset)
        if tag & 7:
            content, offset = message[offset : offset + value], offset + value
        else:
            numbers[tag >> 3] = value
    return numbers, content


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte, offset = data[offset], offset + 1
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            return value, offset
