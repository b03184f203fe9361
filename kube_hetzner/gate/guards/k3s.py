"""Refuses a change of an immutable setting."""

import json
from collections.abc import Iterator

from ...errors import Problem
from ..k3s_facts import K3sFacts


def check_immutable(k3s: K3sFacts) -> Iterator[Problem]:
    for path, first, now, remedy in k3s.immutable:
        if now != first:
            was = "it was not set" if first is None else f"it was {json.dumps(first)}"
            yield Problem(path, f"cannot change on a cluster that exists. Put it back ({was}), or {remedy}.")
