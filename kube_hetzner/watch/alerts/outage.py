"""Tells of an API that is down. There is no Lease then, so the first control plane that still runs speaks."""

from __future__ import annotations

import socket

from ...diagnosis.machines import NO_QUORUM
from ...remote.controller import observe
from ...remote.controller.facts import Health
from ..settings import WatchSettings
from .checks import command_for
from .ledger import Check, Trouble

SSH_PORT = 22


def check_without_api(settings: WatchSettings, name: str) -> Check:
    control_planes = settings.control_planes
    if Health.READY in observe.health(each.private_ip for each in control_planes).values():
        return Check({}, is_complete=False)  # The leader is among the others, and tells of this control plane.
    speaker = next((each for each in control_planes if each.name == name or _runs(each.private_ip)), None)
    if not speaker or speaker.name != name:
        return Check({}, is_complete=False)
    text = f"{speaker.key} finds no control plane whose API is ready. Unless it is cut off, {NO_QUORUM}"
    return Check({"api": Trouble(text, command_for(None, settings.stack))})


def _runs(address: str) -> bool:
    """Asks for the greeting of sshd, as k3s may keep exiting without a quorum."""
    try:
        with socket.create_connection((address, SSH_PORT), timeout=3) as connection:
            return bool(connection.recv(1))
    except OSError:
        return False
