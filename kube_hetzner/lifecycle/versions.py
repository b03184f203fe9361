"""Reads the versions of k3s, and says which may follow which."""

from __future__ import annotations

import re

from .table import MINORS

_VERSION = re.compile(r"v1\.(\d+)\.(\d+)(?:-rc(\d+))?\+k3s(\d+)", re.ASCII)


def is_exact(version: str) -> bool:
    return bool(_VERSION.fullmatch(version))


def as_k3s_writes(typed: str) -> str:
    """Returns a version with its `v`, and without the spaces and capitals that a person may have typed."""
    text = typed.strip().lower()
    return text if text.startswith("v") else f"v{text}"


def minor(version: str) -> int:
    return int(version.split(".")[1])


def order(version: str) -> tuple[float, ...]:
    """Returns a key to sort by, in which a release candidate comes before its release."""
    parts = _VERSION.fullmatch(version)
    assert parts
    return tuple(map(float, parts.groups("inf")))


def needed_for_etcd(old: str, new: str) -> str | None:
    """Returns the release that must come between two versions, if `new` has an etcd that `old` is not ready for."""
    known = MINORS.get(minor(old))
    if not (known and known.lowest_to_leave_from and order(old) < order(known.lowest_to_leave_from)):
        return None
    has_new_etcd = minor(new) > minor(old) or (
        known.patch_with_new_etcd and order(new) >= order(known.patch_with_new_etcd)
    )
    return known.lowest_to_leave_from if has_new_etcd else None


def obstacle(old: str, new: str) -> str | None:
    """Returns why one `up` cannot go from `old` to `new`, as what follows the setting's name in a refusal."""
    if order(new) < order(old):
        return f"cannot go back from {old} to {new}. Set it to {old} or later, or restore a snapshot."
    if ready := needed_for_etcd(old, new):
        return (
            f"cannot go from {old} straight to {new}, as the new etcd could lose its quorum. "
            f"Go to {ready} first, in an up of its own, or run `kube-hetzner upgrade`."
        )
    if minor(new) > minor(old) + 1:
        fix = f"From {old}, go to a v1.{minor(old) + 1} first, or run `kube-hetzner upgrade`."
        return f"cannot skip a minor version. {fix}"
    return None
