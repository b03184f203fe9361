"""The file of `--settings`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import Problem, refuse
from ...settings.secrecy import URL_WITH_PASSWORD, is_secret
from .spelling import respelled
from .yaml_file import read_mapping


def read_further_settings(path: Path) -> dict[str, Any]:
    settings = respelled(read_mapping(path))
    refuse(_secrets(settings, ""))
    return settings


def _secrets(value: Any, path: str) -> Iterator[Problem]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _secrets(item, f"{path}[{index}]")
    elif is_secret(path) or re.search(URL_WITH_PASSWORD, str(value)):
        yield Problem(
            path,
            "is a secret, which init would write as plain text. Take it out of the file, and set it afterwards with "
            "`pulumi config set --secret --path`.",
        )
