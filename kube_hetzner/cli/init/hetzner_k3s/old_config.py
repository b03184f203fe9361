"""A configuration of hetzner-k3s. It keeps track of what was read, so that no setting is dropped without a word."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click
from pydantic import TypeAdapter, ValidationError

from ..yaml_file import read_mapping
from .earlier_formats import bring_up_to_date

_SECRET_KEY = r"token|secret|password|access_key|datastore_endpoint"
_SHORTEST_SECRET = 8  # Anything shorter would be found by chance in other values.


class Part:
    """A mapping in the file. A key without a value counts as not there."""

    def __init__(self, file: Path, place: str, values: dict[str, Any], as_typed: Mapping[str, str]) -> None:
        """Holds a part of the old file. `as_typed` has the paths that an earlier format spells differently."""
        self._file, self.place, self._as_typed = file, place, as_typed
        self._values = {key: value for key, value in values.items() if value is not None}
        self._read: set[str] = set()
        self._parts: dict[str, list[Part]] = {}
        self._reasons: dict[str, str] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def path(self, key: str) -> str:
        path = f"{self.place}.{key}" if self.place else key
        return self._as_typed.get(path, path)

    def section(self, key: str) -> "Part":
        if key not in self._parts:
            self._parts[key] = [self._part(key, self._take(key, {}))]
        return self._parts[key][0]

    def sections(self, key: str) -> list["Part"]:
        if key not in self._parts:
            self._parts[key] = [self._part(f"{key}[{n}]", item) for n, item in enumerate(self._list(key, []))]
        return self._parts[key]

    def text(self, key: str, default: str = "") -> str:
        return self._text(key, self._take(key, default)).strip()

    def texts(self, key: str, default: Sequence[str] = ()) -> list[str]:
        return [self._text(f"{key}[{n}]", item) for n, item in enumerate(self._list(key, [*default]))]

    def number(self, key: str, default: int) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", typed := self.text(key, str(default))):
            self.refuse(key, "must be a whole number.")
        return int(typed)

    def flag(self, key: str, default: bool) -> bool:
        try:
            return TypeAdapter(bool).validate_python(self._take(key, default))
        except ValidationError:
            self.refuse(key, "must be true or false.")

    def ignore(self, *keys: str) -> None:
        """Passes over keys that say nothing about the cluster."""
        self._read.update(keys)

    def leave_out(self, key: str, reason: str, *, unless: bool | str = "") -> None:
        """Lists a key as left out, unless it has the value `unless`, with which nothing is lost."""
        if key in self:
            value = self.flag(key, unless) if isinstance(unless, bool) else self._take(key, "")
            if str(value) != str(unless) and value not in ([], {}):
                self.tell(self.path(key), reason)

    def leave_out_the_rest(self, reason: str) -> None:
        for key in [key for key in self._values if key not in self._read]:
            self._read.add(key)
            # What stands in a key's place after a slip of the hand may be a secret.
            self.tell(self.path(key if re.fullmatch(r"[-\w]{1,48}", key) else "(an unreadable key)"), reason)

    def leave_out_whole(self, reason: str) -> None:
        self.ignore(*self._values)
        self.tell(self.place, reason)

    def tell(self, path: str, reason: str) -> None:
        self._reasons[path] = reason

    def reasons(self) -> Iterator[tuple[str, str]]:
        self.leave_out_the_rest("init knows no such setting of hetzner-k3s 2.6.")
        yield from self._reasons.items()
        for part in (part for parts in self._parts.values() for part in parts):
            yield from part.reasons()

    def refuse(self, key: str, message: str) -> NoReturn:
        raise click.ClickException(f"In {self._file}, {self.path(key)} {message}") from None

    def _take(self, key: str, default: Any) -> Any:
        self._read.add(key)
        return self._values.get(key, default)

    def _part(self, key: str, value: Any) -> "Part":
        if not isinstance(value, dict):
            self.refuse(key, "must be a mapping of settings. Check its indentation, and the space after each colon.")
        return Part(self._file, self.path(key), value, self._as_typed)

    def _list(self, key: str, default: list[Any]) -> list[Any]:
        value = self._take(key, default)
        return value if isinstance(value, list) else [value]

    def _text(self, key: str, value: Any) -> str:
        if value is None or isinstance(value, dict | list):
            self.refuse(key, "must be text. Put it in quotes.")
        return str(value).lower() if isinstance(value, bool) else str(value)


class OldConfig:
    def __init__(self, file: Path, values: dict[str, Any]) -> None:
        as_typed = bring_up_to_date(values)
        self.file, self.top = file, Part(file, "", values, as_typed)
        self.cluster_name = self.top.text("cluster_name")
        self.secrets = set(_secrets(values))

    def left_out(self) -> list[str]:
        """Returns a sentence for each reason, after the settings to which it applies."""
        paths: dict[str, list[str]] = {}
        for path, reason in self.top.reasons():
            paths.setdefault(reason, []).append(path)
        return [f"{', '.join(each)}: {reason}" for reason, each in paths.items()]


def read_config(file: Path) -> OldConfig:
    values = read_mapping(file)
    if missing := [key for key in ("cluster_name", "masters_pool") if not values.get(key)]:
        raise click.ClickException(
            f"{file} is not a configuration of hetzner-k3s: it has no {' and no '.join(missing)}."
        )
    return OldConfig(file, values)


def _secrets(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _secrets(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item, key)
    elif re.search(_SECRET_KEY, key) and len(str(value).strip()) >= _SHORTEST_SECRET:
        yield str(value).strip()
