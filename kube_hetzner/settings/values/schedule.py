"""The schedules that k3s can run. It drops the error of any other, and then takes no snapshots."""

import re
import zoneinfo
from typing import NamedTuple

_NAMED = r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every ((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)"


class _Field(NamedTuple):
    what: str
    lowest: int
    highest: int
    names: str = ""

    def takes(self, item: str) -> bool:
        """Tells whether this is an item of a list: a star, a value or a range, with or without a step."""
        numbers = {name: str(number) for number, name in enumerate(self.names.split(), self.lowest)}
        item = re.sub("[a-z]+", lambda name: numbers.get(name[0], name[0]), item.lower())
        if not (parts := re.fullmatch(r"(?:[*?]|(\d{1,9})(?:-(\d{1,9}))?)(?:/(\d{1,9}))?", item, re.ASCII)):
            return False
        first, last, step = int(parts[1] or self.lowest), int(parts[2] or self.highest), int(parts[3] or 1)
        return self.lowest <= first <= last <= self.highest and step > 0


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
            if not (items and all(map(field.takes, items))):
                raise ValueError(
                    f"{value!r} cannot be run, as {text!r} is no {field.what}. Use {field.lowest} to "
                    f"{field.highest}, a range of these or *, with a step such as */2 if you like."
                )
    return " ".join(words)
