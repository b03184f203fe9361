"""A Pulumi stack, as the `pulumi` command shows it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...access.run_with import run
from ...common.background import in_background
from ...state.stored import logical_name, reveal
from ..messages import CommandError

BUNDLE = "kubeHetzner"


@dataclass(frozen=True)
class Resource:
    urn: str
    type: str
    parent: str
    provider: str  # The provider's URN.
    id: str
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    is_protected: bool = False

    @property
    def name(self) -> str:
        return logical_name(self.urn)

    @property
    def kind(self) -> str:
        """Returns the last part of its type, such as `Server`."""
        return self.type.rpartition(":")[2]


def pulumi_home() -> Path:
    """Returns Pulumi's home folder, where `make up` puts the CLI."""
    return Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi")


def passphrase_file() -> Path:
    """Returns where `init` and `make up` keep the passphrase."""
    return pulumi_home() / "kube-hetzner.passphrase"


def is_passphrase_given() -> bool:
    """As for Pulumi, an empty passphrase counts, and an empty path does not."""
    return "PULUMI_CONFIG_PASSPHRASE" in os.environ or bool(os.environ.get("PULUMI_CONFIG_PASSPHRASE_FILE"))


def _parallelism() -> dict[str, str]:
    """Most steps only wait, so many may run at once."""
    return {"PULUMI_PARALLEL": os.environ.get("PULUMI_PARALLEL", "100")}


@dataclass
class Stack:
    name: str | None = None
    folder: str | None = None
    prefix: str = ""  # Of the cluster's outputs.

    def start_reading(self) -> None:
        """Lets Pulumi read the state while the command imports what it needs."""
        _ = self._export

    def read_again(self) -> "Stack":
        return Stack(self.name, self.folder, self.prefix)

    @cached_property
    def resources(self) -> list[Resource]:
        """Returns the resources that do not await their deletion."""
        return self._read_resources(awaiting_deletion=False)

    @cached_property
    def awaiting_deletion(self) -> list[Resource]:
        """Returns the resources that were replaced by an `up` that has not ended."""
        return self._read_resources(awaiting_deletion=True)

    def _read_resources(self, *, awaiting_deletion: bool) -> list[Resource]:
        return [
            Resource(
                urn=each["urn"],
                type=each["type"],
                parent=each.get("parent", ""),
                provider=each.get("provider", "").rpartition("::")[0],
                id=each.get("id", ""),
                inputs=each.get("inputs", {}),
                outputs=each.get("outputs", {}),
                is_protected=bool(each.get("protect")),
            )
            for each in self._export.result()["deployment"].get("resources") or []
            if bool(each.get("delete")) == awaiting_deletion
        ]

    def optional_output(self, name: str) -> Any:
        """Returns an output, or None. A program in another language than Python exports all outputs in one bundle."""
        outputs = next((each.outputs for each in self._roots), {})
        return outputs.get(self.prefix + name) or (outputs.get(self.prefix + BUNDLE) or {}).get(name)

    def output(self, name: str) -> Any:
        if value := self.optional_output(name):
            return value
        if others := self.other_prefixes(name):
            fix = f"Choose a cluster with one of: {', '.join(f'--prefix {shlex.quote(each)}' for each in others)}."
        else:
            fix = "Has `pulumi up` ended, and does the program export it?"
        raise CommandError(f"the stack has no output {self.prefix + name}. {fix}")

    def other_prefixes(self, name: str) -> list[str]:
        """Returns the prefixes with which other clusters of the stack export an output."""
        prefixes = [key.removesuffix(name) for each in self._roots for key in each.outputs if key.endswith(name)]
        return [prefix for prefix in prefixes if prefix != self.prefix]

    @property
    def origin(self) -> str:
        """Returns a name that tells this cluster from the clusters of other projects and stacks."""
        stack, project = self._roots[0].urn.removeprefix("urn:pulumi:").split("::")[:2]
        return f"{project}/{stack}" + (f"/{self.prefix}" if self.prefix else "")

    def current_urn(self, stored: str) -> str:
        """Updates a URN from an output. `pulumi stack rename` changes the URNs of resources, but not their copies."""
        stack_and_project = self._roots[0].urn.split("::")[:2]
        return "::".join([*stack_and_project, *stored.split("::")[2:]])

    def configuration(self) -> dict[str, Any]:
        entries = self._read("config", "--json", "--show-secrets")
        return {key: entry.get("objectValue", entry.get("value")) for key, entry in entries.items()}

    def pulumi(self, *arguments: str) -> str:
        """Runs Pulumi unseen, and returns what it printed."""
        result = self._run_unseen(arguments, {})
        if result.returncode:
            # After a failure to read the state, stdout might hold a part of its secrets.
            reason = result.stderr if "--show-secrets" in arguments else result.stdout + result.stderr
            raise CommandError(f"`pulumi {arguments[0]}` failed: {reason.strip().removeprefix('error: ')}")
        return result.stdout

    def preview(self, variables: Mapping[str, str]) -> dict[str, Any]:
        """Runs `pulumi preview` unseen, with these environment variables, and returns its steps and diagnostics."""
        document, failure = self.try_preview(variables)
        if failure:
            raise CommandError(f"nothing was changed, as `pulumi preview` failed:\n{failure}")
        return document

    def try_preview(self, variables: Mapping[str, str], *flags: str) -> tuple[dict[str, Any], str | None]:
        """Returns the steps and diagnostics as far as the preview has come, and why it has failed, if it has."""
        # A user's own environment could otherwise turn the single document into a stream of events.
        variables = {**variables, **_parallelism(), "PULUMI_ENABLE_STREAMING_JSON_PREVIEW": "false"}
        result = self._run_unseen(["preview", "--json", *flags], variables)
        if not result.returncode:
            return dict(json.loads(result.stdout)), None
        try:
            document = dict(json.loads(result.stdout))
        except json.JSONDecodeError:  # Pulumi has stopped before it ran the program.
            document = {}
        # Warnings name the repair for some errors, and what a crashed program has printed has a severity of its own.
        messages = [each["message"] for each in document.get("diagnostics", []) if each.get("severity") != "info"]
        reasons = "\n".join(filter(None, (text.strip() for text in [*messages, result.stderr])))
        return document, reasons or result.stdout.strip() or f"It exited with {result.returncode}."

    def up(self, flags: Sequence[str], variables: Mapping[str, str]) -> int:
        """Runs `pulumi up` on the user's terminal."""
        command = [self._program, "up", *flags, *self._flags]
        return run(command, **self._environment, **variables, **_parallelism())

    def our_command(self, action: str, *arguments: str) -> str:
        """Returns a `kube-hetzner` command for this stack, for the user to paste."""
        is_on_path = shutil.which("kube-hetzner") == str(Path(sys.argv[0]).absolute())
        program = "kube-hetzner" if is_on_path or Path(sys.argv[0]).name != "kube-hetzner" else sys.argv[0]
        prefix = ["--prefix", self.prefix] if self.prefix else []
        return shlex.join([program, *self._flags, *prefix, action, *arguments])

    def pulumi_command(self, *arguments: str) -> str:
        """Returns a `pulumi` command for this stack, for the user to paste."""
        variables = [f"{name}={shlex.quote(value)} " for name, value in self._passphrase.items()]
        program = "pulumi" if shutil.which("pulumi") else self._program
        return "".join(variables) + shlex.join([program, *arguments, *self._flags])

    @cached_property
    def _export(self) -> Future[Any]:
        return in_background(self._read, "stack", "export", "--show-secrets")

    @property
    def _roots(self) -> list[Resource]:
        return [each for each in self.resources if each.type == "pulumi:pulumi:Stack"]

    def _run_unseen(self, arguments: Sequence[str], variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
        command, env = [self._program, *arguments, *self._flags], {**os.environ, **self._environment, **variables}
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")

    def _read(self, *arguments: str) -> Any:
        return json.loads(self.pulumi(*arguments), object_hook=reveal)

    @property
    def _flags(self) -> list[str]:
        return [*(["-s", self.name] if self.name else []), *(["-C", self.folder] if self.folder else [])]

    @property
    def _program(self) -> str:
        if program := shutil.which("pulumi") or shutil.which("pulumi", path=pulumi_home() / "bin"):
            return program
        raise CommandError("pulumi is not installed. Get it from https://www.pulumi.com/docs/install/.")

    @property
    def _passphrase(self) -> dict[str, str]:
        file = passphrase_file()
        return {"PULUMI_CONFIG_PASSPHRASE_FILE": str(file)} if file.exists() and not is_passphrase_given() else {}

    @property
    def _environment(self) -> dict[str, str]:
        return {"PULUMI_HOME": str(pulumi_home()), **self._passphrase}
