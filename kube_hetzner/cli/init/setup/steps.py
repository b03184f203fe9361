"""Sets a project up, once its files are written."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import click

from ..telling import tell
from .backend import StateBackend, pulumi


def set_up(folder: Path, backend: StateBackend, secrets: Mapping[str, Mapping[str, str]]) -> None:
    """`secrets` has each stack's secret settings, by their paths. The first stack is left selected."""
    backend.prepare(folder)
    for stack, settings in reversed([*secrets.items()]):
        pulumi(folder, "stack", "init", stack, variables=backend.variables)
        for path, value in settings.items():
            command = ["config", "set", "--stack", stack, "--secret", "--path", path]
            pulumi(folder, *command, typed=value, variables=backend.variables)
    tell("Installing the project's packages into .venv.")
    # Pulumi would make the environment itself, but with the `python3` on the PATH, which may be too old.
    if not (folder / ".venv/bin/pip").exists():
        _run(folder, sys.executable, "-m", "venv", ".venv")
    _run(folder, ".venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt")


def _run(folder: Path, *command: str) -> None:
    if subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL).returncode:
        raise click.ClickException(f"`{' '.join(command)}` failed, as the lines above say.")
