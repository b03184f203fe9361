"""The `kube-hetzner` command on a stack, as a user would type it."""

import json
import logging
import os
import subprocess
import time

from tests.lab.stack import LIMIT_SECONDS
from tests.lab.waiting import eventually


def shell(cluster, line, *, status=0, typed=""):
    """Returns all that the line printed. With `status` None, it may end either way."""
    env = os.environ | cluster.env | {"PULUMI_STACK": cluster.name, "PULUMI_SKIP_CONFIRMATIONS": "true"}
    streams = {"input": typed, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    began = time.monotonic()
    result = subprocess.run(
        ["sh", "-c", line], cwd=cluster.folder, env=env, text=True, timeout=LIMIT_SECONDS, **streams
    )
    cluster.note(result.stdout)
    if "--json" not in line:
        logging.info("$ %s (%.1f s)\n%s", line, time.monotonic() - began, result.stdout[-6000:])
    assert status in (None, result.returncode), result.stdout[-5000:]
    assert "Traceback" not in result.stdout
    return result.stdout


def kube_hetzner(cluster, arguments, **options):
    return shell(cluster, f"kube-hetzner {arguments}", **options)


def report(cluster):
    return json.loads(kube_hetzner(cluster, "status --json", status=None))


def becomes_healthy(cluster, seconds=300, *, but_for=()):
    """`but_for` are the actions of the problems that must remain."""

    def check():
        found = report(cluster)
        assert [each["action"] for each in found["problems"]] == [*but_for], found["problems"]
        assert found["unknowns"] == []
        assert found["healthy"] == (not but_for)
        return found

    return eventually(check, seconds)


def problem_with(cluster, words, seconds=60):
    """Waits until `status` names it, and returns the repair as the screen has it. It must have one."""

    def check():
        lines = kube_hetzner(cluster, "status", status=1).splitlines()
        return next(
            (lines[n + 1].strip() for n, line in enumerate(lines) if line.startswith("Problem: ") and words in line),
            None,
        )

    return eventually(check, seconds)


def answer(cluster, repair, *values):
    """Runs a repair whose first commands each ask for a value. With no terminal, each would read all of the input."""
    for command, typed in zip(repair.split(" && "), [*values, ""], strict=True):
        shell(cluster, command, typed=typed)


def names_and_repairs(cluster, words, **options):
    """The repair runs as it is printed, and leaves no problem."""
    shell(cluster, problem_with(cluster, words, **options))
    return becomes_healthy(cluster)


def interrupt(cluster, arguments, *, at):
    """Kills the command as soon as it prints these words."""
    env = os.environ | cluster.env | {"PULUMI_STACK": cluster.name}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["kube-hetzner", *arguments.split()], cwd=cluster.folder, env=env, **streams) as process:
        lines = []
        for line in process.stdout:
            lines.append(line)
            if at in line:
                process.kill()
                return
    raise AssertionError("".join(lines))
