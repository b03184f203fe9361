"""The file of `--settings`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import Problem, refuse
from .spelling import respelled
from .yaml_file import read_mapping

URL_WITH_PASSWORD = r"\w+://[^/\s]*:[^/\s]*@"
_SECRET_SETTINGS = (
    r"((addons|dns)\.)?hcloud_token|(backups|restore)\.s3\.(access|secret)_key|restore\.k3s_token"
    r"|registries\.configs\..*\.auth\.(password|auth)|(.*\.)?k3s_config\.(etcd-s3-(.*-key|session-token)|vpn-auth)"
)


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
    elif re.fullmatch(_SECRET_SETTINGS, path) or re.search(URL_WITH_PASSWORD, str(value)):
        yield Problem(
            path,
            "is a secret, which init would write as plain text. Take it out of the file, and set it afterwards with "
            "`pulumi config set --secret --path`.",
        )
