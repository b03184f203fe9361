"""Which k3s version may follow which."""

import re
from collections.abc import Iterator

from ...errors import Problem

# The minor version after each of these brings a new etcd, which is safe to reach only from the etcd of this release or
# a later release: 3.6 from 3.5.26, and 3.7 from 3.6.11. scripts/lib/upgrade.sh has the same list.
FIRST_READY_FOR_NEXT_ETCD = {33: "v1.33.7+k3s3", 36: "v1.36.2+k3s1"}


def minor(version: str) -> int:
    return int(version.split(".")[1])


def check_step(old: str, new: str) -> Iterator[Problem]:
    if _order(new) < _order(old):
        yield Problem(
            "k3s_version", f"cannot go back from {old} to {new}. Set it to {old} or later, or restore a snapshot."
        )
    elif minor(new) > minor(old) and _order(old) < _order(ready := FIRST_READY_FOR_NEXT_ETCD.get(minor(old), old)):
        yield Problem(
            "k3s_version",
            f"cannot go from {old} straight to {new}, as the new etcd of v1.{minor(old) + 1} could lose its quorum. "
            f"Go to {ready} or a later v1.{minor(old)} first, in an up of its own.",
        )
    elif minor(new) > minor(old) + 1:
        yield Problem("k3s_version", f"cannot skip a minor version. From {old}, go to a v1.{minor(old) + 1} first.")


def _order(version: str) -> tuple[float, ...]:
    parts = re.fullmatch(r"v1\.(\d+)\.(\d+)(?:-rc(\d+))?\+k3s(\d+)", version)
    assert parts
    return tuple(map(float, parts.groups("inf")))
