"""Checks of the program's environment: Pulumi's version and naming rules, the SSH agent and the user's files."""

import os
import re
import socket
from collections.abc import Iterator
from pathlib import Path

import pulumi

from ..errors import Problem
from .sdk import has_engine

LOWEST_PULUMI = "3.277.0"  # The gate reads the state through a state migration.


def read_file(path: str) -> str:
    return Path(path).expanduser().read_text("utf-8-sig")


def has_ssh_agent() -> bool:
    return bool(os.environ.get("SSH_AUTH_SOCK"))


def check_ssh_agent() -> Iterator[Problem]:
    """Refuses a dead SSH agent: the command provider dials it even when it has a key, and then gives up."""
    if path := os.environ.get("SSH_AUTH_SOCK"):
        with socket.socket(socket.AF_UNIX) as agent:
            try:
                agent.connect(path)
            except OSError:
                yield Problem("SSH_AUTH_SOCK", f"no agent answers at {path}. Start one, or `unset SSH_AUTH_SOCK`.")


def check_autonaming() -> Iterator[Problem]:
    """Refuses server names with no random part, as Pulumi would delete a server, undrained, before its successor."""
    everything = pulumi.Config("pulumi").get_object("autonaming") or {}
    provider = (everything.get("providers") or {}).get("hcloud") or {}
    servers = (provider.get("resources") or {}).get("hcloud:index/server:Server") or {}
    rule = next((each for each in (servers, provider, everything) if each.get("mode") or each.get("pattern")), {})
    is_random = re.search(r"\$\{(uuid|(hex|alphanum|string|num)\(\d+\))\}", rule.get("pattern") or "")
    if rule and rule.get("mode") != "default" and not is_random:
        yield Problem(
            "pulumi:autonaming",
            "gives servers no random suffix, so Pulumi would delete each, undrained, before it orders its replacement. "
            "Exempt them, which renames none: pulumi config set --path pulumi:autonaming.providers.hcloud.mode default",
        )


def check_pulumi() -> None:
    if has_engine():
        pulumi.require_pulumi_version(f">={LOWEST_PULUMI}")
