"""Words the end of life of a version or an operating system, once it is near."""

from __future__ import annotations

import re
from datetime import date, timedelta

from .table import MINORS, SYSTEMS

WARNING_TIME = timedelta(days=90)


def of_kubernetes(minor: int, today: date) -> str | None:
    name = f"Kubernetes 1.{minor}"
    if minor < min(MINORS):
        return f"{name} has reached its end of life, and gets no security fixes."
    return _sentence(name, MINORS[minor].end_of_life, today) if minor in MINORS else None


def of_system(system: str, today: date) -> str | None:
    """Takes an image's name, such as ubuntu-24.04, or a kubelet's, such as Ubuntu 24.04.3 LTS."""
    found = re.match(r"(?i)(ubuntu|debian)(?:-| | GNU/Linux )(\d\d(?:\.04)?)", system)
    if not (found and (end := SYSTEMS.get(f"{found[1].lower()}-{found[2]}"))):
        return None
    return _sentence(f"{found[1].capitalize()} {found[2]}", end, today)


def _sentence(name: str, end: date, today: date) -> str | None:
    if today > end:
        return f"{name} reached its end of life on {end}, and gets no security fixes."
    return (
        f"{name} reaches its end of life on {end}, and then gets no security fixes."
        if today >= end - WARNING_TIME
        else None
    )
