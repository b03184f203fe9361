"""The base of every group of settings, and the reading of a group from what a user wrote."""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar

from pulumi import Output
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from ..common.names import normalized
from ..errors import Problem, SettingsError, refuse

S = TypeVar("S")
FileReader = Callable[[str], str]  # From a path, as a user typed it, to the text of that file.
ProjectReader = Callable[[str], bytes]  # For a path in the project. It raises a ValueError that names the fix.

MAX_DEPTH = 32
MAX_VALUES = 100_000
TOO_DEEP = f"is nested more than {MAX_DEPTH} deep, or holds itself. Flatten it."
_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a mapping of names to values",
    "finite_number": "a whole number",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "model_type": "a mapping of settings",
}


class Readers(NamedTuple):
    """The settings read no file themselves, so their caller hands them these functions."""

    key_file: FileReader | None = None
    project_file: ProjectReader | None = None


def readers_of(info: ValidationInfo) -> Readers:
    return info.context or Readers()


@dataclass
class _Unknown:
    """Stands in for the value of an unknown key, to carry the advice to the error message."""

    advice: str


@dataclass(frozen=True)
class ParseResult(Generic[S]):
    """Settings without their bad values, so that the checks across them can still report in the same round."""

    settings: S
    problems: list[Problem]
    dropped: set[str]  # The names of the settings that have lost their value, or a part of it.


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def parse(
        cls, data: Mapping[str, Any], read_file: FileReader | None = None, *, project: ProjectReader | None = None
    ) -> Self:
        reading = cls.read(data, read_file, project=project)
        refuse(reading.problems)
        return reading.settings

    @classmethod
    def read(
        cls, data: Mapping[str, Any], read_file: FileReader | None = None, *, project: ProjectReader | None = None
    ) -> ParseResult[Self]:
        """Reads settings, and collects their problems. With `read_file`, an SSH public key may be given by its path.

        Without `project`, the files of the project count as empty, which suits only a check of the other settings.
        """
        refuse(check_size(data))
        problems: list[Problem] = []
        dropped: set[str] = set()
        tried: list[list[Sequence[int | str]]] = []
        while True:
            try:
                return ParseResult(cls.model_validate(data, context=Readers(read_file, project)), problems, dropped)
            except ValidationError as error:
                errors = error.errors()
            problems = problems or list(map(_problem, errors))
            places = [_place(error) for error in errors]
            if not all(places) or places in tried:
                raise SettingsError(problems)
            tried.append(places)
            dropped |= {part for place in places for part in [part for part in place if isinstance(part, str)][-1:]}
            data = _without(data, places)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        """Respells camelCase keys in snake_case, and drops each key that has no value."""
        data = {} if data is None else data
        if not isinstance(data, Mapping):
            return data
        fields = {normalized(name): name for name in cls.model_fields}
        respelled: dict[str, Any] = {}
        for key, value in data.items():
            name = fields.get(normalized(key))
            if name is None:
                near = difflib.get_close_matches(normalized(key), fields, n=1, cutoff=0.7)
                advice = f"Did you mean {fields[near[0]]}?" if near else f"Use one of: {', '.join(fields.values())}."
                respelled[str(key) if str(key).isprintable() else ascii(key)] = _Unknown(advice)
            elif name in respelled:
                raise ValueError(f"{name} is given twice, in two spellings. Keep one.")
            elif value is not None:
                respelled[name] = value
        return respelled


def check_size(data: object) -> Iterator[Problem]:
    """Refuses deep or huge settings. Pulumi and Helm recurse through values, and aliases can stand for billions."""
    todo: list[tuple[tuple[object, ...], object]] = [((), data)]
    for _ in range(MAX_VALUES):
        if not todo:
            return
        path, value = todo.pop()
        if len(path) > MAX_DEPTH:
            yield Problem(_path(path[:3]), TOO_DEEP)
            return
        if isinstance(value, Mapping | list | tuple):
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            todo += [((*path, key), item) for key, item in items]
    yield Problem("settings", f"hold more than {MAX_VALUES} values. Move large data into a chart or a ConfigMap.")


def _place(error: ErrorDetails) -> Sequence[int | str]:
    """Returns what to remove so that the other settings can be read: a bad value, or a section that lacks a value."""
    return error["loc"][:-1] if error["type"] == "missing" or error["loc"][-1:] == ("[key]",) else error["loc"]


def _without(data: Any, places: Sequence[Sequence[int | str]]) -> Any:
    def below(key: object) -> list[Sequence[int | str]]:
        return [place[1:] for place in places if normalized(place[0]) == normalized(key)]

    if not places:
        return data
    if isinstance(data, Mapping) and not isinstance(places[0][0], int):
        return {key: _without(item, below(key)) for key, item in data.items() if all(below(key))}
    items = data if isinstance(data, list | tuple) else [data]  # A single value stands for a list.
    return [_without(item, below(index)) for index, item in enumerate(items) if all(below(index))]


def _path(parts: Sequence[object]) -> str:
    words = (f"[{part}]" if isinstance(part, int) else f".{part or repr(part)}" for part in parts)
    return "".join(words).replace(".[key]", "").removeprefix(".") or "settings"


def _problem(error: ErrorDetails) -> Problem:
    """Words the error ourselves, because Pydantic's message quotes the input, which may be a secret."""
    return Problem(_path(error["loc"]), _message(error))


def _message(error: ErrorDetails) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if isinstance(value, _Unknown):
        return f"is not a setting. {value.advice}"
    if isinstance(value, Output):
        return "must be a plain value, not a Pulumi output: it is needed before any resource exists."
    if kind == "value_error":
        return str(context["error"])
    if kind == "missing":
        return "is required."
    if kind == "dict_type" or kind == "model_type":  # Whatever stands in a mapping's place may be a secret.
        return f"must be {_EXPECTED[kind]}."
    if kind in _EXPECTED:
        return f"must be {_EXPECTED[kind]}, not {value!r}."
    return f"{error['msg'].replace('Input should', 'must')}, not {value!r}."
