"""The settings in a stack's configuration."""

import json
from typing import Any

import pulumi
from pulumi.runtime import config


def read_stack_settings() -> dict[str, Any]:
    """Every key of the project's namespace, so that a misspelt one is noticed."""
    prefix = f"{pulumi.get_project()}:"
    settings = {}
    for key, text in {**config.get_config_env(), **config.CONFIG.get()}.items():
        if key.startswith(prefix):
            value = _decode(text)
            settings[key.removeprefix(prefix)] = _hide_values(value) if config.is_config_secret(key) else value
    return settings


def _decode(text: str) -> Any:
    """Pulumi hands over mappings and lists as JSON, and everything else as it was typed."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text or None
    except json.JSONDecodeError:
        return text


def _hide_values(value: Any) -> Any:
    """Pulumi says only that a secret is somewhere under a top-level key, so any chart's values may hold it."""
    if not isinstance(value, dict):
        return value
    return {
        key: pulumi.Output.secret(item) if key == "values" and isinstance(item, dict) else _hide_values(item)
        for key, item in value.items()
    }
