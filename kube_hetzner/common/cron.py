"""When k3s should last have taken a scheduled snapshot, or Velero a backup."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

# A snapshot gets this long to be saved and uploaded, or else until the next snapshot is due.
GRACE = timedelta(minutes=15)

_NAMED = {"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0"}
_NAMED |= {"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *"}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def of_snapshots(k3s_config: Mapping[str, Any]) -> str:
    return str(k3s_config.get("etcd-snapshot-schedule-cron", "0 */12 * * *"))


def last_due(schedule: str, now: datetime, node_zone: tzinfo = UTC) -> datetime | None:
    """Returns the time from which there should be a snapshot, or None for a schedule that never comes."""
    words, zone = schedule.split(), node_zone
    if "=" in words[0]:
        zone = ZoneInfo(words.pop(0).partition("=")[2])
    if words[0] == "@every":
        parts = re.findall(r"([\d.]+)([^\d.]+)", words[1])
        interval = timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in parts))
        return now - 2 * interval - GRACE  # The interval starts anew with every start of k3s.
    fields = [",".join(filter(None, word.replace("?", "*").split(","))) for word in words]
    try:
        ticks = CronSim(_NAMED.get(words[0], " ".join(fields)), now.astimezone(zone), reverse=True)
        latest, before = next(ticks), next(ticks)
    except (CronSimError, StopIteration):
        return None
    return latest if now - latest > GRACE else before
