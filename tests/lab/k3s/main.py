"""The command line. It has only commands that k3s has."""

import os
import subprocess
import sys
import threading

from .base import BIN, CONFIG


def main(version, arch):
    if {"x86_64\n": "amd64", "aarch64\n": "arm64"}[subprocess.check_output(["uname", "-m"], text=True)] != arch:
        sys.exit("cannot execute binary file: Exec format error")
    command, *arguments = ["kubectl", *sys.argv[1:]] if sys.argv[0].endswith("kubectl") else sys.argv[1:] or ["help"]
    if command in ("--version", "-v"):
        print(f"k3s version {version} (stand-in)\ngo version none")
    elif command == "kubectl":
        os.environ.setdefault("KUBECONFIG", str(CONFIG / "k3s.yaml"))
        os.execv(BIN / "kubectl", ["kubectl", *arguments])
    elif command in ("server", "agent") and not arguments:
        from . import agent, config, server  # Late, to keep kubectl quick.

        {"server": server, "agent": agent}[command].run(config.load(command), version, arch)
        threading.Event().wait()
    else:
        sys.exit(f"The stand-in k3s has no command {' '.join([command, *arguments])!r}")
