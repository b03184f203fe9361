"""Paths, logging and child processes."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import traceback
from datetime import UTC, datetime
from pathlib import Path

BIN = Path("/opt/lab/bin")
CONFIG = Path("/etc/rancher/k3s")
SERVER = Path("/var/lib/rancher/k3s/server")
AGENT = Path("/var/lib/rancher/k3s/agent")
FLANNELD = Path("/opt/flanneld")
LOGS = Path("/var/log/k3s-lab")
# Dozens of Go programs share a few cores. With one thread each they spin less, and with more memory they collect less.
THRIFTY_GO = {"GOMAXPROCS": "1", "GOGC": "200"}
STARTED = time.monotonic()


def delay(what):
    """The least time that the benchmark gives it."""
    return json.loads(Path("/etc/lab-delays.json").read_text()).get(what, 0)


def take_as_long_as(what):
    time.sleep(max(STARTED + delay(what) - time.monotonic(), 0))


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def log(message, level="info"):
    print(f'level={level} msg="{message}"', file=sys.stderr, flush=True)


def fatal(message):
    log(message, "fatal")
    os._exit(1)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.touch(0o600)
    draft.write_text(content)
    draft.replace(path)
    return path


def retry(what, attempt, pause=0.5):
    """For ever, as k3s does."""
    last = None
    while True:
        try:
            return attempt()
        except OSError as error:
            if str(error)[:60] != last:
                log(f"Waiting for {what}: {error}")
            last = str(error)[:60]
            time.sleep(pause)


def background(work, *arguments):
    def guarded():
        try:
            work(*arguments)
        except Exception:
            fatal(traceback.format_exc())

    threading.Thread(target=guarded, daemon=True).start()


def every(seconds, work, stop=None):
    """Repeats the work in the background, through outages of the API."""
    stop = stop or threading.Event()

    def loop():
        while not stop.is_set():
            try:
                work()
            except OSError as error:
                log(f"{work.__name__}: {error}", "error")
                stop.wait(1)
            stop.wait(seconds)

    background(loop)


def embed(program, flags, extra=(), is_survivable=lambda output: False, env=None):
    """Real k3s holds these in its own process: they end with it, and as a rule it with them."""
    program = BIN / program
    arguments = [f"--{flag}={value}" for flag, value in flags.items()] + [f"--{arg.lstrip('-')}" for arg in extra]
    variables = [f"{name}={value}" for name, value in (THRIFTY_GO | (env or {})).items()]
    command = ["env", "--unset=NOTIFY_SOCKET", *variables, "setpriv", "--pdeathsig", "KILL", program, *arguments]

    def run():
        LOGS.mkdir(exist_ok=True)
        with (LOGS / f"{program.name}.log").open("w") as output:
            subprocess.run(command, stdout=output, stderr=output)
        output = (LOGS / f"{program.name}.log").read_text()
        if not is_survivable(output):
            fatal(f"{program.name} exited: {' '.join(output.splitlines()[-2:])}")

    background(run)


def notify_systemd():
    if path := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"READY=1", path)
