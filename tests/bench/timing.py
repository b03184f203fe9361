"""Runs Pulumi with a clock on each line that it prints, and an eye on its memory."""

import contextlib
import functools
import re
import subprocess
import threading
import time
from pathlib import Path

PROCESSES = {"program": ("pulumi-language-python-exec", "run_program"), "engine": ("pulumi\0--non-interactive",)}
STEP = re.compile(r"\s*[-+~]+\s+(\S+) (\S+) (?:creat|updat)(ing|ed)")
DELETION = re.compile(r"\s*-+\s+(\S+) (\S+) delet(ing|ed)")


@contextlib.contextmanager
def peak_memory(processes):
    """Yields each process's megabytes, which are filled in meanwhile. Each is known by marks in its command line."""
    peaks, has_ended = dict.fromkeys(processes, 0), threading.Event()

    def watch():
        while not has_ended.wait(0.5):
            for folder in Path("/proc").glob("[0-9]*"):
                with contextlib.suppress(OSError, TypeError):
                    line = (folder / "cmdline").read_text()
                    for name in (name for name, marks in processes.items() if any(mark in line for mark in marks)):
                        peak = int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]) // 1024
                        peaks[name] = max(peaks[name], peak)

    threading.Thread(target=watch, daemon=True).start()
    yield peaks
    has_ended.set()


class Run:
    def __init__(self, stack, *arguments):
        self._stack, self.steps, lines = stack, {}, []
        self.deletions, start = {}, time.monotonic()
        process = stack.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        with peak_memory(PROCESSES) as self.megabytes:
            for line in process.stdout:
                now = time.monotonic() - start
                lines.append(f"{now:6.1f} {line}")
                for pattern, times in ((STEP, self.steps), (DELETION, self.deletions)):
                    if step := pattern.match(line):
                        times.setdefault(step.group(1, 2), {}).setdefault(step[3], now)
        assert process.wait() == 0, "".join(lines[-60:])
        self.seconds, self.output = time.monotonic() - start, "".join(lines)

    def critical_path(self):
        """Back from the step that ended last, each time to the dependency that ended last."""

        def step_of(urn):
            kind, name = urn.split("::")[2:4]
            return kind.rpartition("$")[2], name

        waits = {}
        for resource in self._stack.json("stack", "export")["deployment"].get("resources", []):
            urns = [*resource.get("dependencies", []), *filter(None, [resource.get("provider")])]
            if resource.get("custom"):
                waits[step_of(resource["urn"])] = set(map(step_of, urns))
        times = {step: self._times(step) for step in waits}

        @functools.cache
        def nearest_that_ran(step):
            """A resource that this run left alone still waits for its own dependencies."""
            if "ed" in times.get(step, {}):
                return {step}
            return {each for before in waits.get(step, ()) for each in nearest_that_ran(before)}

        path, before = [], waits.keys()
        while candidates := {each for step in before for each in nearest_that_ran(step)}:
            path.append(max(candidates, key=lambda step: times[step]["ed"]))
            before = waits[path[-1]]
        return [
            (
                f"{name} ({kind.rpartition(':')[2]})",
                times[kind, name].get("ing", times[kind, name]["ed"]),
                times[kind, name]["ed"],
            )
            for kind, name in reversed(path)
        ]

    def slow_deletions(self):
        """The first start and the last end of each type's deletions, if one of them took half a second."""
        spans = {}
        for (kind, _), times in self.deletions.items():
            spans.setdefault(kind.rpartition(":")[2], []).append((min(times.values()), max(times.values())))
        return [
            (f"deleting ({kind})", min(start for start, _ in each), max(end for _, end in each))
            for kind, each in spans.items()
            if any(end - start >= 0.5 for start, end in each)
        ]

    def _times(self, step):
        """Pulumi prints a type without the part after its slash."""
        kind, name = step
        return self.steps.get(step) or self.steps.get((re.sub("/[^:]*", "", kind), name), {})
