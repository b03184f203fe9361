"""Makes each cached thing once, and says so while it does."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import tempfile
import time

from ..places import CACHE


def say(message):
    print(f"lab: {message}", file=sys.stderr, flush=True)


def cached(name, recipe, make):
    """The folder that `make` has filled. Another recipe gives another folder."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}"
    done = folder.with_name(f"{folder.name}.done")
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder


def work(what, command, **options):
    """Runs a slow command. Its output is shown only if it fails."""
    say(what)
    started = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
        while True:
            try:
                status = process.wait(30)
                break
            except subprocess.TimeoutExpired:
                say(f"  still at it, after {time.monotonic() - started:.0f} s")
        if status:
            output.seek(0)
            sys.exit("\n".join([*output.read().splitlines()[-30:], f"lab: this failed: {what}"]))
