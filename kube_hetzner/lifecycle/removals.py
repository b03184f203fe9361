"""The flags and feature gates that an upgrade takes away."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from .table import MINORS


class Removal(NamedTuple):
    kind: str
    name: str
    minor: int  # The first minor without it.


def removed_among(option: str, flags: Mapping[str, str], old_minor: int, new_minor: int) -> Iterator[Removal]:
    """Yields what is removed on the way of the `flags` of an option such as `kubelet-arg`."""
    gates = [each.partition("=")[0].strip() for each in flags.get("feature-gates", "").split(",")]
    for minor, known in MINORS.items():
        if old_minor < minor <= new_minor:
            patterns = known.removed_flags.get(option, ())
            yield from (
                Removal("flag", name, minor) for name in flags if any(fnmatchcase(name, each) for each in patterns)
            )
            yield from (Removal("feature gate", name, minor) for name in gates if name in known.removed_feature_gates)
