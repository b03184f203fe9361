"""The real Traefik, with its pod's arguments, service account and host ports."""

import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import requests

from .base import spawn, write

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def _forward(ports):
    """As the CNI's port mapping does, this keeps the client's address."""
    rules = [f"tcp dport {p['hostPort']} redirect to :{p['containerPort']}" for p in ports]
    chain = ["chain ports {", "type nat hook prerouting priority -100", *rules, "}"]
    subprocess.run(
        ["nft", "-f", "-"], input="\n".join(["flush ruleset", "table ip cni {", *chain, "}"]).encode(), check=True
    )


class Traefik:
    def __init__(self, pod, env, kube, token):
        container, api = pod["spec"]["containers"][0], urlsplit(kube.server)
        write(ACCOUNT / "token", token())
        shutil.copy(kube.ca, ACCOUNT / "ca.crt")
        cluster = {"KUBERNETES_SERVICE_HOST": api.hostname, "KUBERNETES_SERVICE_PORT": str(api.port)}
        self._process = spawn("traefik", container["args"], env=cluster | {"PATH": "/usr/bin"})
        self._probe = container["readinessProbe"]["httpGet"]
        _forward([port for port in container["ports"] if "hostPort" in port])

    def is_ready(self):
        try:
            return requests.get(f"http://127.0.0.1:{self._probe['port']}{self._probe['path']}", timeout=1).ok
        except OSError:
            return False

    def stop(self):
        self._process.kill()
        self._process.wait()
        _forward([])
