"""Runs the command's scripts on a cluster's machines, and words their failures."""

import contextlib
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping

from ...inspection.machines import ClusterMachine
from ...remote.archives import LAUNCHER, archive
from ...remote.ssh import Login, OpenSsh, open_client
from ..messages import CommandError
from .pulumi_cli import Stack

DIAL_SECONDS = 10
# The scripts limit each of their waits. This is for a machine whose disk hangs.
STEP_SECONDS = 3600


class NoSshAnswer(CommandError):
    """A machine could not be asked. `reason` is what ssh said."""

    def __init__(self, machine: ClusterMachine, reason: str) -> None:
        super().__init__(f"{machine.key} does not answer over SSH: {reason} `kube-hetzner status` tells more.")
        self.reason = reason


class ClusterSsh:
    def __init__(self, client: OpenSsh) -> None:
        self._client = client

    def command(self, machine: ClusterMachine) -> list[str]:
        return self._client.command(_login_of(machine))

    def unattended(self, machine: ClusterMachine, *command: str, dial_seconds: int = DIAL_SECONDS) -> list[str]:
        return self._client.unattended(_login_of(machine), command, dial_seconds=dial_seconds)

    def ask(
        self, machine: ClusterMachine, script: str, data: Mapping[str, str], *, dial_seconds: int, seconds: float
    ) -> str:
        """Runs a script that only looks, and returns what it printed."""
        try:
            result = self._run(machine, script, data, dial_seconds, seconds, stderr=subprocess.PIPE)
        except subprocess.TimeoutExpired:
            raise NoSshAnswer(machine, f"it has not replied within {seconds:.0f} s.") from None
        if result.returncode:
            lines = result.stderr.strip().splitlines() or ["it gave no reason"]
            raise NoSshAnswer(machine, lines[-1].removeprefix("ssh: ").rstrip(".") + ".")
        return result.stdout

    def run(self, machine: ClusterMachine, script: str, data: Mapping[str, str] | None = None, *, failure: str) -> str:
        """Runs a script whose progress the user sees. If it fails, `failure` says what that means and what to do."""
        try:
            result = self._run(machine, script, data or {}, DIAL_SECONDS, STEP_SECONDS, stderr=None)
        except subprocess.TimeoutExpired:
            raise CommandError(f"the step {script} has not ended on {machine.key} within an hour. {failure}") from None
        if result.returncode:
            raise CommandError(f"the step {script} failed on {machine.key}, as the lines above say. {failure}")
        return result.stdout

    def _run(
        self,
        machine: ClusterMachine,
        script: str,
        data: Mapping[str, str],
        dial: int,
        seconds: float,
        stderr: int | None,
    ) -> subprocess.CompletedProcess[str]:
        own = {"name": machine.name, "role": "server" if machine.is_control_plane else "agent"}
        return subprocess.run(
            self.unattended(machine, *shlex.split(LAUNCHER), script, dial_seconds=dial),
            input=archive(script, {**own, **data}, with_controller=machine.is_control_plane),
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )


@contextlib.contextmanager
def open_ssh(stack: Stack) -> Iterator[ClusterSsh]:
    if not shutil.which("ssh"):
        raise CommandError("ssh is not installed. Install OpenSSH's client.")
    with open_client(stack.optional_output("known_hosts") or "") as client:
        yield ClusterSsh(client)


def _login_of(machine: ClusterMachine) -> Login:
    if machine.login is None:
        if not machine.is_autoscaled:
            raise NoSshAnswer(machine, "the `up` that ordered it stopped before there was a way to it.")
        raise NoSshAnswer(machine, "its host key is on its Node, and that is missing or the API is down.")
    return machine.login
