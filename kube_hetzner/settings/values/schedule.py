"""The schedules that k3s and Velero can run. With any other, they start as usual and take no backups."""

import re
import zoneinfo
from typing import NamedTuple

_NAMED = r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every ((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)"


class _Field(NamedTuple):
    what: str
    lowest: int
    highest: int
    names: str = ""

    def read(self, item: str) -> tuple[int, int, int] | None:
        """Returns the first, the last and the step of a list's item, which is a star, a value or a range."""
        numbers = {name: str(number) for number, name in enumerate(self.names.split(), self.lowest)}
        item = re.sub("[a-z]+", lambda name: numbers.get(name[0], name[0]), item.lower())
        if not (parts := re.fullmatch(r"(?:[*?]|(\d{1,9})(?:-(\d{1,9}))?)(?:/(\d{1,9}))?", item, re.ASCII)):
            return None
        first, last, step = int(parts[1] or self.lowest), int(parts[2] or self.highest), int(parts[3] or 1)
        return (first, last, step) if self.lowest <= first <= last <= self.highest and step > 0 else None


_FIELDS = [
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
]


def schedule(value: str) -> str:
    words = fields = value.split()
    if words and words[0].startswith(("TZ=", "CRON_TZ=")):
        zone, fields = words[0].partition("=")[2], words[1:]
        if zone not in zoneinfo.available_timezones():
            raise ValueError(f"{zone!r} is not a time zone. Write it like CRON_TZ=Europe/Berlin, with its capitals.")
    if not re.fullmatch(_NAMED, " ".join(fields)):
        if len(fields) != len(_FIELDS):
            raise ValueError(f"{value!r} is not a schedule. Write five cron fields, like 0 */12 * * *, or @daily.")
        for text, field in zip(fields, _FIELDS, strict=True):
            items = [item for item in text.split(",") if item]
            if not (items and all(map(field.read, items))):
                raise ValueError(
                    f"{value!r} cannot be run, as {text!r} is no {field.what}. Use {field.lowest} to "
                    f"{field.highest}, a range of these or *, with a step such as */2 if you like."
                )
    return " ".join(words)


def velero_schedule(value: str) -> str:
    """Velero's cron library refuses a step that spans its range, and wants a day to match both of its fields."""
    value = schedule(value)
    if "@" in value:
        return value
    fields = value.split()[-len(_FIELDS) :]
    for text, field in zip(fields, _FIELDS, strict=True):
        for first, last, step in filter(None, map(field.read, text.split(","))):
            if step > 1 and step > last - first:
                raise ValueError(f"Velero refuses the step in {text!r}, which leaves one {field.what}. Write {first}.")
    _, _, day, _, weekday = fields
    if not {day, weekday} & {"*", "?"}:
        raise ValueError(
            f"{value!r} names days of the month and of the week, and Velero would skip each day that is not both. "
            "Write * for one of them."
        )
    return value
