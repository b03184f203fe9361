"""Runs the lab's own commands."""

import ctypes
import os
import subprocess
import time
from pathlib import Path

CLONE_NEWNET = 0x40000000


def sh(command, text=None):
    result = subprocess.run(command.split(), input=text, text=True, capture_output=True)
    if result.returncode:
        raise RuntimeError(f"{command}: {result.stderr}")
    return result.stdout


def ip(namespace, *commands):
    sh(f"ip {f'-n {namespace}' if namespace else ''} -batch -", "\n".join(commands))


def in_cgroup(group, command):
    return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group, *command]


def remove_cgroup(group):
    (group / "cgroup.kill").write_text("1")
    while "populated 1" in (group / "cgroup.events").read_text():
        time.sleep(0.02)
    for folder, _, _ in os.walk(group, topdown=False):
        Path(folder).rmdir()


def from_image(image, program):
    """The command that runs a program of the servers' image outside any container."""
    [libraries] = Path(image).glob("usr/lib/*-linux-gnu")
    return [next(libraries.glob("ld-linux*")), "--library-path", libraries, Path(image, program)]


def enter_namespace(name):
    """Moves this thread into a network namespace."""
    with Path(f"/run/netns/{name}").open() as namespace:
        assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
