"""Brings `restore.file` to the first control plane, in a hook of the step that creates the cluster.

Pulumi calls that hook before each try of the step, and never again once the step has succeeded. So a corrected file is
sent again, and a cluster that exists needs no file. A `CopyToRemote` resource could not tell these two cases apart.
"""

import dataclasses
import hashlib
import shutil
from collections.abc import Iterator

from pulumi import ResourceHookArgs, ResourceHookBinding, log

from ...engine.hooks import Hook, bind
from ...engine.outputs import resolved
from ...engine.scope import Scope
from ...engine.sdk import value_of
from ...engine.threads import in_thread
from ...errors import KubeHetznerError, Problem
from ...remote.archives import SOURCES
from ...remote.ssh import Login, pipe_as_root
from ...settings.model import Restore
from ..blueprint import HostLogin
from .snapshot_file import SnapshotFile

UPLOAD_LIMIT_SECONDS = 2 * 3600


async def check_file(restore: Restore | None) -> list[Problem]:
    if not (restore and restore.file):
        return []
    file = SnapshotFile.in_project(restore.file)
    return await in_thread(lambda: [*file.check(), *_check_ssh()])


def with_upload(scope: Scope, restore: Restore | None, node: str) -> Scope:
    """Returns a scope whose only step gets the snapshot's file first, if the restore names a file."""
    if not (restore and restore.file):
        return scope
    file = SnapshotFile.in_project(restore.file)

    def hooks(step: str, login: HostLogin) -> ResourceHookBinding | None:
        async def send(_: ResourceHookArgs) -> None:
            known = await _known_login(login)
            log.info(f"Sending {file.path.name} ({file.path.stat().st_size / 1e6:.1f} MB) to {node}.", scope.parent)
            await in_thread(lambda: upload(file, known, node))

        return bind(Hook(scope.name("send-snapshot"), send, ["before_create"]), after=scope.step_hooks(step, login))

    return dataclasses.replace(scope, step_hooks=hooks)


def upload(file: SnapshotFile, login: Login, node: str) -> None:
    script = SOURCES["receive-snapshot.sh"].read_text("utf-8")
    try:
        name = "snapshot.zip" if file.is_compressed else "snapshot"  # The node goes by the name, and unpacks it.
        with file.path.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
        command = ["bash", "-c", script, "receive-snapshot", name, checksum]
        pipe_as_root(login, command, file.path, seconds=UPLOAD_LIMIT_SECONDS)
    except OSError as error:
        raise KubeHetznerError(
            f"{node}: found: restore.file could not be sent. Once the cause is gone, run `up` again.\n{error}"
        ) from None


async def _known_login(login: HostLogin) -> Login:
    """Returns the login with plain values in place of outputs."""
    names = ("address", "port", "user", "host_key", "private_key", "passphrase")
    values = await value_of(resolved({name: getattr(login, name) for name in names}))
    assert values
    return Login(**values, bastion=await _known_login(login.bastion) if login.bastion else None)


def _check_ssh() -> Iterator[Problem]:
    if not shutil.which("ssh"):
        yield Problem(
            "restore.file", "is sent with the program ssh, which is not on the path. Install OpenSSH's client."
        )
