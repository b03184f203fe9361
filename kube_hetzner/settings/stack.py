"""The settings in a stack's configuration."""

import json
from typing import Any

import pulumi
from pulumi.runtime import config

from ..errors import Problem, SettingsError
from .section import TOO_DEEP


def read_stack_settings() -> dict[str, Any]:
    """Every key of the project's namespace, so that a misspelt one is noticed."""
    prefix = f"{pulumi.get_project()}:"
    settings = {}
    for key, text in {**config.get_config_env(), **config.CONFIG.get()}.items():
        if key.startswith(prefix):
            value = _decode(text)
            settings[key.removeprefix(prefix)] = (
                _hide(value, key.removeprefix(prefix)) if config.is_config_secret(key) else value
            )
    return settings


def _decode(text: str) -> Any:
    """Pulumi hands over mappings and lists as JSON, and everything else as it was typed."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text or None
    except json.JSONDecodeError:
        return text
    except RecursionError:
        raise SettingsError([Problem("settings", TOO_DEEP)]) from None


def _hide(value: Any, key: str) -> Any:
    """Pulumi says only that a secret is somewhere under a top-level key, so any free text there may hold it."""
    if key == "values" and isinstance(value, dict):
        return pulumi.Output.secret(value)
    if isinstance(value, list):
        return [_hide(item, key) for item in value]
    if isinstance(value, dict) and key not in ("labels", "annotations"):
        return {name: _hide(item, name) for name, item in value.items()}
    is_free_text = isinstance(value, str) and (key == "content" or key.lower().endswith("commands"))
    return pulumi.Output.secret(value) if is_free_text else value
