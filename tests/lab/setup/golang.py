"""Programs that are built from the Go modules in `go/`."""

import contextlib
import os
import subprocess

from ..places import LAB
from . import conda
from .cache import cached
from .progress import work

MODULES = LAB / "setup/go"
# Without optimisation a build takes half as long. The standard library keeps it, as Pulumi spends much of its time
# there, on its passphrase's key and on JSON.
COMPILER_FLAGS = ["-gcflags=all=-N -l -dwarf=false", "-gcflags=std=-dwarf=false"]


def _go():
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        subprocess.run(["go", "list", "-m"], cwd=MODULES / "flannel", check=True, capture_output=True)
        return "go"
    return conda.programs("go", ["go-nocgo>=1.26"]) / "go"


def build(program, module, *, minutes, package=".", stamp=None, then=lambda binary, go: None):
    """Returns the program's path. `stamp` sets one of its variables, as NAME=VALUE.

    The package `tool` stands for all the programs that go.mod lists as tools. The path is then their folder.
    """
    source = MODULES / module

    def make(folder):
        go = _go()
        flags = [*COMPILER_FLAGS, f"-ldflags=-s -w {f'-X {stamp}' if stamp else ''}"]
        output = f"{folder / program}{'/' if package == 'tool' else ''}"
        command = [go, "build", *flags, "-buildvcs=false", "-o", output, package]
        env = os.environ | {"CGO_ENABLED": "0", "GOGC": "300"}  # The compiler then collects less garbage.
        work(f"building {program}", command, minutes=minutes, needs_all_cores=True, cwd=source, env=env)
        then(folder / program, go)

    return cached(program, [path.read_bytes() for path in sorted(source.iterdir())], make) / program
