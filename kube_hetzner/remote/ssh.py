"""Runs the `ssh` of this machine, with every host key verified, and with no file left behind.

The diagnosis imports this module, so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

TRIES, PAUSE_SECONDS = 3, 5
_SSH_ITSELF_FAILED = 255
_WITHOUT_THE_USERS_FILES = ("-F", os.devnull, "-oIdentityFile=none")
_FOR_A_PIPE = ("-T", "-oPreferredAuthentications=publickey", "-oUpdateHostKeys=no", "-oLogLevel=ERROR")


@dataclass(frozen=True)
class Login:
    address: str
    port: int = 22
    user: str = "root"
    private_key: str | None = field(default=None, repr=False)  # None leaves the key to the SSH agent.
    passphrase: str | None = field(default=None, repr=False)
    bastion: Login | None = None
    host_key: str | None = None  # None leaves the host key to the client's `known_hosts`.
    other_keys: tuple[str, ...] = field(default=(), repr=False)  # They are tried too, while a key is being rotated.

    def as_root(self, *command: str) -> list[str]:
        return [*(["sudo", "-n"] if self.user != "root" else []), *command]


class OpenSsh:
    """Makes command lines for `ssh`, and keeps the keys that they name in a private folder."""

    def __init__(self, folder: Path, known_hosts: str) -> None:
        self._folder, self._lock, self._known_hosts = folder, threading.Lock(), known_hosts
        self._files: dict[str, Path] = {}

    def command(self, login: Login, options: Sequence[str] = ()) -> list[str]:
        """Returns the `ssh` that logs in, with the options on every hop. Words added to it run on the machine."""
        # Each hop has a file of its own, so the pattern need not spell the address as ssh does.
        known_hosts = self._file(f"* {login.host_key}" if login.host_key else self._known_hosts)
        own = [f'-oUserKnownHostsFile="{known_hosts}"', "-oGlobalKnownHostsFile=none", "-oStrictHostKeyChecking=yes"]
        if login.private_key:
            own += ["-i", str(self._file(login.private_key, login.passphrase)), "-oIdentitiesOnly=yes"]
        for key in login.other_keys:
            own += [] if key == login.private_key else ["-i", str(self._file(key))]
        # This is a ProxyCommand, because ssh does not pass these options on to a ProxyJump.
        if login.bastion:
            own.append(f"-oProxyCommand={shlex.join(self.command(login.bastion, [*options, '-W', '[%h]:%p']))}")
        return ["ssh", *own, *options, "-p", str(login.port), "-l", login.user, "--", login.address]

    def unattended(self, login: Login, command: Sequence[str], *options: str, dial_seconds: int) -> list[str]:
        """Returns an `ssh` that runs the command as root, asks nothing, and notices a machine that goes silent."""
        usual = ["-oBatchMode=yes", f"-oConnectTimeout={dial_seconds}", "-oServerAliveInterval=15"]
        return [*self.command(login, [*usual, *options]), shlex.join(login.as_root(*command))]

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
def open_client(known_hosts: str = "") -> Iterator[OpenSsh]:
    with tempfile.TemporaryDirectory(prefix="kube-hetzner-") as folder:
        yield OpenSsh(Path(folder), known_hosts)


def pipe_as_root(login: Login, command: Sequence[str], file: Path, *, seconds: int) -> None:
    """Pipes a file into a command, and ignores the user's SSH files. A failure is an `OSError` that says why."""
    with open_client() as client:
        line = client.unattended(login, command, *_WITHOUT_THE_USERS_FILES, *_FOR_A_PIPE, dial_seconds=30)
        for tries_left in reversed(range(TRIES)):
            with file.open("rb") as stdin:
                try:
                    result = subprocess.run(line, stdin=stdin, capture_output=True, timeout=seconds)
                except subprocess.TimeoutExpired:
                    raise OSError(f"It had not ended after {seconds // 60} minutes.") from None
            if result.returncode != _SSH_ITSELF_FAILED or not tries_left:
                break
            time.sleep(PAUSE_SECONDS)
    if result.returncode:
        # For a wrong host key, the earlier lines advise editing a file that is gone by now.
        last_words = "\n".join(result.stderr.decode(errors="replace").splitlines()[-2:])
        raise OSError(last_words or f"ssh ended with status {result.returncode}.")


def _unlock(key: Path, passphrase: str) -> None:
    """Takes the passphrase off a key file. With no terminal, ssh-keygen reads it from stdin, which nobody else sees."""
    subprocess.run(
        ["ssh-keygen", "-p", "-N", "", "-f", key],
        input=f"{passphrase}\n".encode(),
        env={**os.environ, "SSH_ASKPASS_REQUIRE": "never"},
        capture_output=True,
        start_new_session=True,
    )
