"""Runs a command beside files that exist only while it does.

`ToolRun` stores this file's text in the state, where destroy runs it with any `python3`: use the standard library only.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit


@contextlib.contextmanager
def private_files(**files: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kube-hetzner-") as folder:
        for name, content in files.items():
            Path(folder, name).touch(0o600)
            Path(folder, name).write_text(content, "utf-8")
        yield Path(folder)


def run(command: Sequence[str], **env: str) -> int:
    """Outlives the command, whatever signal ends it, so that the files are removed."""
    try:
        process = subprocess.Popen(command, env={**os.environ, **env})
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    signal.signal(signal.SIGINT, lambda *_: None)  # The terminal sends this one to the command too.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: process.send_signal(number))
    status = process.wait()
    return status if status >= 0 else 128 - status


def _answers(server: str) -> bool:
    url = urlsplit(server)
    try:
        socket.create_connection((url.hostname, url.port or 443), timeout=10).close()
    except OSError:
        return False
    return True


if __name__ == "__main__":
    job = json.load(sys.stdin)
    if job.get("skip_unless_answers") and not _answers(job["skip_unless_answers"]):
        print("The cluster does not answer, so the command for destroy was not run.")
        sys.exit()
    with private_files(kubeconfig=job["kubeconfig"]) as secret:
        sys.exit(run(job["command"], **{**job["env"], "KUBECONFIG": str(secret / "kubeconfig")}))
