"""The stack file as it was typed. Pulumi hands a program neither the place of a secret nor the spelling of a number."""

import contextlib
import re
from pathlib import Path
from typing import Any

import pulumi
import yaml

from ..common.names import normalized
from ..common.yaml_text import BoundedLoader
from ..settings.values.reading import MaybeSecret, Secret

# Helm and k3s give numbers and booleans a meaning of their own, so these keep YAML's reading.
_TYPED_AS_YAML = ("values", "k3sconfig")
_BOOLEANS = {True: ("true", "yes", "on", "y"), False: ("false", "no", "off", "n")}


class _TextLoader(BoundedLoader):
    """Reads every value as text."""


_TextLoader.yaml_implicit_resolvers = {}
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("<<$"), ["<"])


def read_stack_file() -> dict[str, Any]:
    """Returns the file's configuration, with every value as text and secrets still encrypted.

    It is empty if there is no file.
    """
    root = Path(pulumi.get_root_directory() or ".")
    # A stack file has the same extension as the project's file.
    extension = next((each for each in ("json", "yaml", "yml") if (root / f"Pulumi.{each}").exists()), "yaml")
    with contextlib.suppress(OSError, yaml.YAMLError):
        folder = part(_load(root / f"Pulumi.{extension}"), "stackConfigDir") or "."
        content = _load(root / folder / f"Pulumi.{pulumi.get_stack()}.{extension}")
        return content if isinstance(content, dict) else {}
    return {}


def part(typed: Any, key: str | int) -> Any:
    if isinstance(typed, list) and isinstance(key, int):
        return typed[key] if key < len(typed) else None
    return typed.get(key) if isinstance(typed, dict) else None


def with_secrets_marked(value: Any, typed: Any) -> Any:
    """Marks the secrets inside a value.

    Pulumi only says that it holds one, while the file shows which part is encrypted.
    """
    if isinstance(value, dict):
        return {key: with_secrets_marked(item, part(typed, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_secrets_marked(item, part(typed, index)) for index, item in enumerate(value)]
    if not isinstance(value, str) or value == typed:
        return value
    return Secret(value) if part(typed, "secure") else MaybeSecret(value)


def as_typed(name: str, value: Any, typed: Any) -> Any:
    """Restores the user's spelling, as Pulumi reads an unquoted 010 as 8, 2.0 as 2, and a date as a time stamp."""
    if isinstance(value, dict) and normalized(name) not in _TYPED_AS_YAML:
        return {key: as_typed(key, item, part(typed, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [as_typed(name, item, part(typed, index)) for index, item in enumerate(value)]
    if not (isinstance(typed, str) and _is_read_as(typed, value)):
        return value
    if typed != str(value) and not isinstance(value, bool):
        pulumi.log.warn(f"{name}: put {typed} in quotes, or Pulumi makes it {value} when it next saves the stack file.")
    return typed


def _is_read_as(typed: str, value: object) -> bool:
    """Returns whether Pulumi reads the text as this value, which may instead come from a `--config-file`."""
    if isinstance(value, bool):
        return typed.lower() in _BOOLEANS[value]
    if isinstance(value, str):
        return bool(re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", value)) and typed[:10] == value[:10]
    readings: list[float] = []
    for read in (float, lambda text: int(text, 0), lambda text: int(text, 8)):
        with contextlib.suppress(ValueError):
            readings.append(read(typed))
    return value in readings


def _load(path: Path) -> Any:
    return yaml.load(path.read_bytes(), _TextLoader)
