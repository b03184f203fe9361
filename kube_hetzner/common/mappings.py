"""Merges plain nested mappings, such as settings or a chart's values."""

from collections.abc import Mapping
from typing import Any


def merged(base: Any, over: Any) -> Any:
    """Merges mappings key by key, and replaces anything else."""
    if not (isinstance(base, Mapping) and isinstance(over, Mapping)):
        return over
    return {**base, **{key: merged(base.get(key), value) for key, value in over.items()}}
