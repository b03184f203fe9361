"""Pipes a file into a command on a host, with the `ssh` of the machine that runs Pulumi."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..engine.outputs import resolved
from ..engine.sdk import value_of
from .blueprint import HostLogin

TRIES, PAUSE_SECONDS = 3, 5
_SSH_ITSELF_FAILED = 255

_FOR_EVERY_HOP = {
    "StrictHostKeyChecking": "yes",
    "UserKnownHostsFile": "known_hosts",
    "GlobalKnownHostsFile": "none",
    "UpdateHostKeys": "no",
    "PreferredAuthentications": "publickey",
    "NumberOfPasswordPrompts": "1",
    "ConnectTimeout": "30",
    "ServerAliveInterval": "15",
    "LogLevel": "ERROR",
}
# ssh runs this with its question, which names the key's file.
_ASKPASS = """#!/bin/sh
case $1 in
*bastion.key*) printenv PASSPHRASE_OF_BASTION ;;
*) printenv PASSPHRASE_OF_NODE ;;
esac
"""


async def known_login(login: HostLogin) -> HostLogin:
    """The same login, with plain values in place of outputs."""
    fields = {name: getattr(login, name) for name in ("address", "host_key", "private_key", "passphrase")}
    values = await value_of(resolved(fields))
    assert values
    return replace(login, **values, bastion=await known_login(login.bastion) if login.bastion else None)


def pipe_as_root(login: HostLogin, command: Sequence[str], file: Path, *, seconds: int) -> None:
    """`login` must have plain values. A failure is an `OSError`, with what ssh or the command said."""
    sudo = [] if login.user == "root" else ["sudo", "-n"]
    line = ["ssh", "-F", "config", "-T", "node", shlex.join([*sudo, *command])]
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | _configure(Path(folder), login)
        for tries_left in reversed(range(TRIES)):
            with file.open("rb") as stdin:
                try:
                    result = subprocess.run(
                        line, stdin=stdin, capture_output=True, cwd=folder, env=env, timeout=seconds
                    )
                except subprocess.TimeoutExpired:
                    raise OSError(f"It had not ended after {seconds // 60} minutes.") from None
            if result.returncode != _SSH_ITSELF_FAILED or not tries_left:
                break
            time.sleep(PAUSE_SECONDS)
    if result.returncode:
        # For a wrong host key, the lines before these advise editing a file that is gone by now.
        last_words = "\n".join(result.stderr.decode(errors="replace").splitlines()[-2:])
        raise OSError(last_words or f"ssh ended with status {result.returncode}.")


def _configure(folder: Path, login: HostLogin) -> dict[str, str]:
    """Writes all that ssh reads into the folder, so the user's own files play no part. Returns its variables."""
    hops = {"node": login} | ({"bastion": login.bastion} if login.bastion else {})
    files = {"config": "", "known_hosts": "", "askpass": _ASKPASS}
    env = {"SSH_ASKPASS": str(folder / "askpass"), "SSH_ASKPASS_REQUIRE": "force"}
    for name, hop in hops.items():
        options = {"HostName": hop.address, "Port": hop.port, "User": hop.user, "HostKeyAlias": name}
        if hop.bastion:
            options["ProxyJump"] = "bastion"
        if hop.private_key is None:
            options["IdentityFile"] = "none"
        else:
            options |= {"IdentityFile": f"{name}.key", "IdentitiesOnly": "yes"}
            files[f"{name}.key"] = str(hop.private_key)
        env[f"PASSPHRASE_OF_{name.upper()}"] = str(hop.passphrase or "")
        lines = (f"  {option} {value}\n" for option, value in (options | _FOR_EVERY_HOP).items())
        files["config"] += f"Host {name}\n{''.join(lines)}"
        files["known_hosts"] += f"{name} {hop.host_key}\n"
    for name, text in files.items():
        (folder / name).touch(0o700 if name == "askpass" else 0o600)
        (folder / name).write_bytes(text.encode())
    return env
