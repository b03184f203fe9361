"""The command line. It has only commands that k3s has."""

import subprocess
import sys
import threading


def main(version, arch):
    if {"x86_64\n": "amd64", "aarch64\n": "arm64"}[subprocess.check_output(["uname", "-m"], text=True)] != arch:
        sys.exit("cannot execute binary file: Exec format error")
    command, *arguments = sys.argv[1:] or ["help"]
    if command in ("--version", "-v"):
        print(f"k3s version {version} (stand-in)\ngo version none")
    elif command in ("server", "agent") and not arguments:
        from . import agent, config, server  # Late, to keep --version quick.

        {"server": server, "agent": agent}[command].run(config.load(command), version, arch)
        threading.Event().wait()
    elif [command, *arguments] == ["server", "--cluster-reset"]:
        from . import config, reset

        reset.reset_membership(config.load("server"), version)
    else:
        from . import config, snapshots

        if not snapshots.command(lambda: config.load("server"), " ".join([command, *arguments]), version):
            sys.exit(f"The stand-in k3s has no command {' '.join([command, *arguments])!r}")
