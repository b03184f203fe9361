"""Runs the slow steps that make the lab's tools, and says which run now and how long all will take."""

import contextlib
import math
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass

SECONDS_BETWEEN_REPORTS = 30


@dataclass(eq=False)
class Step:
    what: str
    minutes: float  # It is an estimate for two cores.
    needs_all_cores: bool  # Such steps run in turn, beside all others.
    started: float | None = None

    @property
    def minutes_left(self):
        return max(self.minutes - ((time.monotonic() - self.started) / 60 if self.started else 0), 0)


_unfinished, _finished, _all_cores = [], [], threading.Lock()


def say(message):
    print(f"lab: {message}", file=sys.stderr, flush=True)


def describe(unfinished, finished):
    in_turn = sum(step.minutes_left for step in unfinished if step.needs_all_cores)
    minutes = max(math.ceil(max(in_turn, *(step.minutes_left for step in unfinished))), 1)
    running = "; ".join(step.what for step in unfinished if step.started)
    return f"{running} ({len(finished)} of {len(finished) + len(unfinished)} steps done, about {minutes} min left)"


def work(what, command, *, minutes=1, needs_all_cores=False, **options):
    """Runs a slow command. Its output is shown only if it fails."""
    _unfinished.append(step := Step(what, minutes, needs_all_cores))
    with _all_cores if needs_all_cores else contextlib.nullcontext(), tempfile.TemporaryFile("w+") as output:
        step.started = time.monotonic()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
        pause = 1  # By then, the steps that start with this one are known.
        while process.returncode is None:
            try:
                process.wait(pause)
            except subprocess.TimeoutExpired:
                if step is next(each for each in _unfinished if each.started):
                    say(describe(_unfinished, _finished))
                pause = SECONDS_BETWEEN_REPORTS
        _unfinished.remove(step)
        _finished.append(step)
        if process.returncode:
            output.seek(0)
            lines = output.buffer.read().decode(errors="replace").splitlines()
            sys.exit("\n".join([*lines[-30:], f"lab: this failed: {what}"]))
