"""The versions that an upgrade goes through."""

from __future__ import annotations

from collections.abc import Mapping

from .versions import minor, needed_for_etcd, order


def route(running: str, target: str, newest: Mapping[int, str]) -> list[str]:
    """Returns the steps to `target`: the newest patch first, and then one minor at a time.

    `newest` has the newest patch of each minor on the way.
    """
    steps = [running]
    for version in [*(newest[each] for each in range(minor(running), minor(target))), target]:
        if between := needed_for_etcd(steps[-1], version):
            steps.append(between)
        if order(version) > order(steps[-1]):
            steps.append(version)
    return steps[1:]
