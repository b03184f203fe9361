"""SSH to a cluster's machines, with every host key verified, and with no file left behind."""

import contextlib
import os
import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...access.run_with import private_files
from ...remote.archives import LAUNCHER, archive
from ..machines import ClusterMachine, Login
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
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._files: dict[str, Path] = {}

    def command(self, machine: ClusterMachine, options: Sequence[str] = ()) -> list[str]:
        """The `ssh` that logs in. What is added to it runs there."""
        if machine.login is None:
            if not machine.is_autoscaled:
                raise NoSshAnswer(machine, "the `up` that ordered it stopped before there was a way to it.")
            raise NoSshAnswer(machine, "its host key is on its Node, and that is missing or the API is down.")
        return self._command(machine.login, options)

    def unattended(self, machine: ClusterMachine, *command: str, dial_seconds: int = DIAL_SECONDS) -> list[str]:
        """An `ssh` that runs the command as root, asks nothing, and notices a machine that goes silent."""
        options = ["-oBatchMode=yes", f"-oConnectTimeout={dial_seconds}", "-oServerAliveInterval=15"]
        return [*self.command(machine, options), shlex.join(machine.as_root(*command))]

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

    def _command(self, login: Login, options: Sequence[str]) -> list[str]:
        host = login.address if login.port == 22 else f"[{login.address}]:{login.port}"
        known_hosts = self._file(f"{host} {login.host_key}\n") if login.host_key else self._folder / "known_hosts"
        own = [f'-oUserKnownHostsFile="{known_hosts}"', "-oGlobalKnownHostsFile=none", "-oStrictHostKeyChecking=yes"]
        if login.private_key:
            own += ["-i", str(self._file(login.private_key, login.passphrase)), "-oIdentitiesOnly=yes"]
        # This is a ProxyCommand, because ssh does not pass these options on to a ProxyJump.
        if login.bastion:
            own.append(f"-oProxyCommand={shlex.join(self._command(login.bastion, [*options, '-W', '[%h]:%p']))}")
        return ["ssh", *own, *options, "-p", str(login.port), "-l", login.user, "--", login.address]

    def _file(self, text: str, passphrase: str | None = None) -> Path:
        with self._lock:
            if text not in self._files:
                file = self._files[text] = self._folder / f"file-{len(self._files)}"
                file.touch(0o600)
                file.write_text(text.strip() + "\n", "utf-8")
                if passphrase:
                    _unlock(file, passphrase)
            return self._files[text]


@contextlib.contextmanager
def open_ssh(stack: Stack) -> Iterator[ClusterSsh]:
    if not shutil.which("ssh"):
        raise CommandError("ssh is not installed. Install OpenSSH's client.")
    with private_files(known_hosts=stack.optional_output("known_hosts") or "") as folder:
        yield ClusterSsh(folder)


def _unlock(key: Path, passphrase: str) -> None:
    """Without a terminal, ssh-keygen reads the passphrase from stdin, where no other user sees it."""
    subprocess.run(
        ["ssh-keygen", "-p", "-N", "", "-f", key],
        input=f"{passphrase}\n".encode(),
        env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
        capture_output=True,
        start_new_session=True,
    )
