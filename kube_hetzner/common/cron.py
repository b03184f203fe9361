"""When k3s should last have taken a scheduled snapshot, or Velero a backup."""

import itertools
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

# A snapshot gets this long to be saved and uploaded, or else until the next snapshot is due.
GRACE = timedelta(minutes=15)

_NAMED = {"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0"}
_NAMED |= {"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *"}
_ANY_NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def of_snapshots(k3s_config: Mapping[str, Any]) -> str:
    return str(k3s_config.get("etcd-snapshot-schedule-cron", "0 */12 * * *"))


def last_due(schedule: str, now: datetime, node_zone: tzinfo = UTC) -> datetime | None:
    """Returns the time from which there should be a snapshot, or None for a schedule that never comes."""
    words, zone = _without_zone(schedule, node_zone)
    if words[0] == "@every":
        return now - 2 * _interval(words[1]) - GRACE  # The interval starts anew with every start of k3s.
    try:
        ticks = _ticks_before(_fields(words), now.astimezone(zone))
        latest, before = next(ticks), next(ticks)
    except (CronSimError, StopIteration):
        return None
    return latest if now - latest > GRACE else before


def longest_gap(schedule: str) -> timedelta | None:
    """Returns the age at which the newest snapshot is surely late, for the alerts. A node has no cron library."""
    words, zone = _without_zone(schedule, UTC)
    if words[0] == "@every":
        return 2 * _interval(words[1]) + GRACE
    try:
        # With one tick in an hour at most, no gap is shorter, and two years' ticks are soon counted.
        ticks = _ticks_before(["0", *_fields(words)[1:]], _ANY_NEW_YEAR.astimezone(zone))
        moments = [next(ticks), next(ticks)]
        moments += itertools.takewhile(lambda tick: tick.year >= _ANY_NEW_YEAR.year - 2, ticks)
    except (CronSimError, StopIteration):
        return None
    return max(later.astimezone(UTC) - earlier for later, earlier in itertools.pairwise(moments)) + GRACE


def _without_zone(schedule: str, default: tzinfo) -> tuple[list[str], tzinfo]:
    first, *others = words = schedule.split()
    return (others, ZoneInfo(first.partition("=")[2])) if "=" in first else (words, default)


def _interval(text: str) -> timedelta:
    return timedelta(
        seconds=sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+)([^\d.]+)", text))
    )


def _fields(words: list[str]) -> list[str]:
    fields = _NAMED[words[0]].split() if words[0] in _NAMED else words
    return [",".join(filter(None, field.replace("?", "*").split(","))) for field in fields]


def _ticks_before(fields: list[str], moment: datetime) -> Iterator[datetime]:
    return CronSim(" ".join(fields), moment, reverse=True)
