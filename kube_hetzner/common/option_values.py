"""Reads the values of k3s's options as k3s does. A value that is a Pulumi output is not known yet, and says nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def is_on(value: object) -> bool:
    return isinstance(value, (str, int)) and str(value).lower() in ("1", "t", "true")


def disabled_parts(options: Mapping[str, Any]) -> list[str]:
    """Returns the parts of k3s that the option `disable` names. An item may list several, with commas."""
    given = options.get("disable", [])
    items = given if isinstance(given, (list, tuple)) else [given]
    return [part.strip() for item in items if isinstance(item, str) for part in item.split(",")]


def has_coredns(options: Mapping[str, Any]) -> bool:
    return "coredns" not in disabled_parts(options)
