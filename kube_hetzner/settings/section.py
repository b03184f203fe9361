"""The base of every group of settings, and the reading of one from what a user wrote."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pulumi
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from ..errors import Problem, SettingsError

_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a mapping of names to values",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "model_type": "a mapping of settings",
}


@dataclass
class _Unknown:
    """Stands in for the value of an unknown key, to carry the advice to the error message."""

    advice: str


def _letters(key: object) -> str:
    return str(key).strip().replace("_", "").replace("-", "").lower()


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            # Pydantic's own text quotes the input, secrets and all.
            raise SettingsError(map(_problem, error.errors())) from None

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        """Takes camelCase keys for snake_case ones, and a key without a value for one that is not there."""
        data = {} if data is None else data
        if not isinstance(data, Mapping):
            return data
        fields = {_letters(name): name for name in cls.model_fields}
        respelled: dict[str, Any] = {}
        for key, value in data.items():
            name = fields.get(_letters(key))
            if name is None:
                near = difflib.get_close_matches(_letters(key), fields, n=1, cutoff=0.7)
                advice = f"Did you mean {fields[near[0]]}?" if near else f"Use one of: {', '.join(fields.values())}."
                respelled[str(key)] = _Unknown(advice)
            elif name in respelled:
                raise ValueError(f"{name} is given twice, in two spellings. Keep one.")
            elif value is not None:
                respelled[name] = value
        return respelled


def _problem(error: ErrorDetails) -> Problem:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part or repr(part)}" for part in error["loc"])
    path = "".join(parts).replace(".[key]", "").removeprefix(".")
    return Problem(path or "settings", _message(error))


def _message(error: ErrorDetails) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if isinstance(value, _Unknown):
        return f"is not a setting. {value.advice}"
    if isinstance(value, pulumi.Output):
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
