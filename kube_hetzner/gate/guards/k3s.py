"""Refuses a change of an immutable setting, and a version that k3s cannot go to."""

import json
from collections.abc import Iterator

from ...errors import Caution, Problem
from ...k3s.config.versions import check_step
from ...state.upgrades import has_forgotten_its_version
from ..k3s_facts import K3sFacts


def check_immutable(k3s: K3sFacts) -> Iterator[Problem]:
    for path, first, now, remedy in k3s.immutable:
        if now != first:
            was = "it was not set" if first is None else f"it was {json.dumps(first)}"
            yield Problem(path, f"cannot change on a cluster that exists. Put it back ({was}), or {remedy}.")


def check_version(k3s: K3sFacts) -> Iterator[Problem]:
    old, new = k3s.running_version, k3s.version
    if old and has_forgotten_its_version(old, new, is_set=k3s.is_version_set):
        fix = f"Set it to {old} to keep that, or to a later version to upgrade."
        yield Problem("k3s_version", f"is not set, and the cluster runs {old}. {fix}")
    elif old and k3s.is_upgrade:
        yield from check_step(old, new)
        yield Caution("", f"This upgrades k3s from {old} to {new}, and cannot be undone.")
    if k3s.is_missing:
        yield Problem("k3s_version", f"there is no k3s {new} to download. Check k3s_version and k3s_download_url.")
