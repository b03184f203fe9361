"""Another tool's configuration. It keeps track of what was read, so that no setting is dropped without a word."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click
from pydantic import TypeAdapter, ValidationError

_SECRET_KEY = r"token|secret(?!s_encryption)|password|access[-_]key|auth_key|datastore_endpoint"
_SHORTEST_SECRET = 8  # Anything shorter would be found by chance in other values.


class OldFile(NamedTuple):
    """The file that the parts come from, and what is particular to its format."""

    path: Path
    why_left_out: Callable[[str, Any], str | None]  # For a key that nothing read, and its value. None: nothing is lost.
    mapping_hint: str
    as_typed: Mapping[str, str] = {}  # The paths that an earlier format spells differently.


class Part:
    """A mapping in the file. A key without a value counts as not there."""

    def __init__(self, file: OldFile, place: str, values: dict[str, Any]) -> None:
        self._file, self.place = file, place
        self._values = {key: value for key, value in values.items() if value is not None}
        self._read: set[str] = set()
        self._parts: dict[str, list[Part]] = {}
        self._reasons: dict[str, str] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def path(self, key: str) -> str:
        path = f"{self.place}.{key}" if self.place else key
        return self._file.as_typed.get(path, path)

    def section(self, key: str) -> "Part":
        if key not in self._parts:
            self._parts[key] = [self._part(key, self._take(key, {}))]
        return self._parts[key][0]

    def sections(self, key: str) -> list["Part"]:
        if key not in self._parts:
            self._parts[key] = [self._part(f"{key}[{n}]", item) for n, item in enumerate(self._list(key, []))]
        return self._parts[key]

    def value(self, key: str) -> Any:
        return self._take(key, None)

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

    def leave_out_the_rest(self, reason: str | None = None) -> None:
        for key in [key for key in self._values if key not in self._read]:
            self._read.add(key)
            if sentence := reason or self._file.why_left_out(key, self._values[key]):
                # What stands in a key's place after a slip of the hand may be a secret.
                self.tell(self.path(key if re.fullmatch(r"[-\w]{1,56}", key) else "(an unreadable key)"), sentence)

    def leave_out_whole(self, reason: str) -> None:
        self.ignore(*self._values)
        self.tell(self.place, reason)

    def tell(self, path: str, reason: str) -> None:
        self._reasons[path] = reason

    def reasons(self) -> Iterator[tuple[str, str]]:
        self.leave_out_the_rest()
        yield from self._reasons.items()
        for part in (part for parts in self._parts.values() for part in parts):
            yield from part.reasons()

    def refuse(self, key: str, message: str) -> NoReturn:
        raise click.ClickException(f"In {self._file.path}, {self.path(key)} {message}") from None

    def _take(self, key: str, default: Any) -> Any:
        self._read.add(key)
        return self._values.get(key, default)

    def _part(self, key: str, value: Any) -> "Part":
        if not isinstance(value, dict):
            self.refuse(key, f"must be a mapping of settings. {self._file.mapping_hint}")
        return Part(self._file, self.path(key), value)

    def _list(self, key: str, default: list[Any]) -> list[Any]:
        value = self._take(key, default)
        return value if isinstance(value, list) else [value]

    def _text(self, key: str, value: Any) -> str:
        if value is None or isinstance(value, dict | list):
            self.refuse(key, "must be text. Put it in quotes.")
        return str(value).lower() if isinstance(value, bool) else str(value)


class OldConfig(NamedTuple):
    tool: str
    file: Path
    top: Part
    cluster_name: str
    secrets: set[str]
    unresolved: frozenset[str] = frozenset()  # The paths of settings whose value only the old tool can work out.

    def left_out(self) -> list[str]:
        """Returns a sentence for each reason, after the settings to which it applies."""
        paths: dict[str, list[str]] = {}
        for path, reason in self.top.reasons():
            paths.setdefault(reason, []).append(path)
        return [f"{', '.join(each)}: {reason}" for reason, each in paths.items()]


def is_secret(key: str) -> bool:
    return bool(re.search(_SECRET_KEY, key))


def secrets_in(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from secrets_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(item, key)
    elif is_secret(key) and isinstance(value, str | int | float) and len(str(value).strip()) >= _SHORTEST_SECRET:
        yield str(value).strip()
