"""Where Pulumi keeps the new project's state, and the passphrase for the secrets in it."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import click

from ....common.yaml_text import to_yaml
from ...stack.pulumi_cli import is_passphrase_given, passphrase_file, pulumi_home
from ..questions import Flags


def is_logged_in() -> bool:
    """A second login would turn the user's other projects away from their state."""
    has_variable = any(os.environ.get(name) for name in ("PULUMI_BACKEND_URL", "PULUMI_ACCESS_TOKEN"))
    return has_variable or (pulumi_home() / "credentials.json").exists()


def how_to_get_pulumi() -> list[str]:
    """Returns the commands that put Pulumi on the PATH, or none if it is there."""
    if shutil.which("pulumi"):
        return []
    install = [] if (Path.home() / ".pulumi/bin/pulumi").exists() else ["curl -fsSL https://get.pulumi.com | sh"]
    return [*install, 'export PATH="$PATH:$HOME/.pulumi/bin"']


def require_pulumi() -> None:
    if commands := how_to_get_pulumi():
        listed = "".join(f"\n    {command}" for command in commands)
        raise click.ClickException(f"init needs Pulumi, unless you give --no-setup. First put it on your PATH:{listed}")


def pulumi(folder: Path, *arguments: str, typed: str = "", variables: Mapping[str, str] = {}) -> str:
    """Runs Pulumi unseen. A secret goes in as `typed`, since other users could read it in an argument."""
    command, env = ["pulumi", "--non-interactive", *arguments], {**os.environ, **variables}
    result = subprocess.run(command, cwd=folder, env=env, input=typed, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise click.ClickException(
            f"`pulumi {' '.join(arguments)}` failed: {result.stderr.strip().removeprefix('error: ')}"
        )
    return result.stdout


@dataclass(frozen=True)
class StateBackend:
    needs_login: bool
    uses_our_passphrase_file: bool
    chosen_passphrase: str = field(default="", repr=False)

    @classmethod
    def choose(cls, project: str, flags: Flags) -> Self:
        """Takes the user's login, or else the home folder. It refuses a project whose stacks are there already."""
        local = f"file://{Path.home()}"
        variables = {} if is_logged_in() else {"PULUMI_BACKEND_URL": local}
        with tempfile.TemporaryDirectory() as name:
            Path(name, "Pulumi.yaml").write_text(to_yaml({"name": project, "runtime": "python"}), "utf-8")
            url = json.loads(pulumi(Path(name), "whoami", "--json", variables=variables))["url"]
            stacks = json.loads(pulumi(Path(name), "stack", "ls", "--json", variables=variables))
        if stacks:
            raise click.ClickException(
                f"Pulumi's state already has a project {project}, with the stacks "
                f"{', '.join(each['name'] for each in stacks)}. Give another --name, or --no-setup."
            )
        # Pulumi Cloud encrypts secrets with a key of its own.
        uses_file = not (url.startswith("http") or is_passphrase_given())
        is_asked = uses_file and flags.is_asking and not passphrase_file().exists()
        return cls(bool(variables), uses_file, _ask_for_a_passphrase() if is_asked else "")

    @property
    def variables(self) -> dict[str, str]:
        return (
            {"PULUMI_CONFIG_PASSPHRASE_FILE": str(passphrase_file().absolute())}
            if self.uses_our_passphrase_file
            else {}
        )

    def prepare(self, folder: Path) -> None:
        if self.needs_login:
            pulumi(folder, "login", f"file://{Path.home()}")
        if self.uses_our_passphrase_file and not (file := passphrase_file()).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(0o600, exist_ok=False)
            file.write_text(f"{self.chosen_passphrase or secrets.token_urlsafe(32)}\n", "utf-8")


def _ask_for_a_passphrase() -> str:
    def check(answer: str) -> str:
        if answer != answer.strip():  # Pulumi would take the spaces from a file, and not from what is typed.
            raise click.BadParameter("A passphrase cannot start or end with a space.")
        return answer

    click.echo(
        f"`pulumi up` asks for a passphrase for the secrets in its state. A copy is kept in {passphrase_file()}."
    )
    question = "Passphrase (leave it empty for a random one)"
    answer: str = click.prompt(
        question, "", hide_input=True, confirmation_prompt=True, value_proc=check, show_default=False
    )
    click.echo()
    return answer
