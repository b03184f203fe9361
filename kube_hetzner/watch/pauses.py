"""The times in which somebody changes the cluster on purpose. Each pause has a name, and ends by itself."""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ..common.watch import NAMESPACE, PAUSES, SILENCE
from ..remote.kube_api import KubeApi
from .here import keep, own_api, recall
from .records import SharedRecord

KURED_LOCK = "weave.works/kured-node-lock"
BOOT_SECONDS = 900  # Hetzner has taken 15 minutes to boot a server.


def pause(name: str, seconds: float) -> None:
    """Begins a pause, or with 0 ends it. It is also kept on this machine, as `recover` has no API to tell."""
    end = time.time() + seconds
    keep("own-pauses", {**(recall("own-pauses") or {}), name: end})
    with contextlib.suppress(OSError):
        SharedRecord(own_api(seconds=3), PAUSES).set(name, end)


def read_pauses(api: KubeApi, drain_timeout: int) -> dict[str, float]:
    """Returns the time at which each pause that the cluster knows of ends."""
    kured = api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/kured")
    return {**SharedRecord(api, PAUSES).values, "kured": end_of_reboot(kured, drain_timeout)}


def end_of_reboot(kured: Mapping[str, Any] | None, drain_timeout: int) -> float:
    """Returns by when the reboot for which kured holds its lock must have ended. A node that dies keeps that lock.

    A lock that a person has set, to stop kured, has no time of creation and is no reboot.
    """
    try:
        created = json.loads((kured or {})["metadata"]["annotations"][KURED_LOCK])["created"]
        began = datetime.strptime(f"{created[:19]}Z", "%Y-%m-%dT%H:%M:%S%z")  # kured writes it in UTC.
    except (LookupError, TypeError, ValueError):
        return 0
    return began.timestamp() + drain_timeout + BOOT_SECONDS


def in_force(pauses: Mapping[str, float], now: float) -> set[str]:
    """Returns the names of the pauses that have not ended, among these and those that this machine was told of."""
    return {name for each in (pauses, recall("own-pauses") or {}) for name, end in each.items() if end > now}


def planned_change(pauses: Mapping[str, float], now: float) -> str | None:
    return min(in_force(pauses, now) - {SILENCE}, default=None)
