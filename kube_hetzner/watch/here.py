"""The control plane that this runs on: its name, its own API, and the files that it keeps for when the API is down."""

from __future__ import annotations

import json
import os
import ssl
from pathlib import Path
from typing import Any

from ..remote.controller.observe import API_PORT, HERE, TLS
from ..remote.kube_api import KubeApi

STATE = Path("/etc/kube-hetzner")
KEPT = STATE / "watch"


def own_name() -> str:
    return (STATE / "name").read_text("utf-8").strip()


def is_a_member() -> bool:
    """Tells whether this control plane is in the cluster. It is not once it has left, or `recover` has fenced it."""
    return (STATE / "joined").exists()


def own_api(seconds: int = 10) -> KubeApi:
    """Returns a new client, as k3s renews its certificates from time to time."""
    context = ssl.create_default_context(cafile=TLS / "server-ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # As Go, and so k3s itself, verifies.
    context.load_cert_chain(TLS / "client-admin.crt", TLS / "client-admin.key")
    return KubeApi(f"https://{HERE}:{API_PORT}", context, seconds)


def recall(name: str) -> Any:
    """Returns what was kept under this name, or None."""
    file = KEPT / name
    return json.loads(file.read_bytes()) if file.exists() else None


def keep(name: str, value: object) -> None:
    """Keeps a value where only root can read it. A power cut leaves the old value or the new one."""
    if recall(name) == json.loads(text := json.dumps(value)):
        return
    KEPT.mkdir(0o700, exist_ok=True)
    draft = KEPT / f"{name}.{os.getpid()}"
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(KEPT / name)
