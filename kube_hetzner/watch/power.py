"""Asks Hetzner whether the server of a sick node runs."""

from __future__ import annotations

from enum import Enum

from ..hetzner.api.labels import GROUP_LABEL
from ..hetzner.api.rest import HetznerApi
from ..inspection.machines import ClusterMachine
from .settings import WatchSettings


class Power(Enum):
    RUNNING = "running"
    OFF = "off"
    DELETED = "deleted"
    FENCED = "fenced"  # It is off, and `recover` has taken it off the private network.
    BUSY = "busy"  # It starts, stops or moves, or somebody is at work on it.
    UNKNOWN = "unknown"


def hetzner_of(settings: WatchSettings) -> HetznerApi:
    """Returns a client that tries each request once, as the next round comes soon."""
    if not settings.hetzner:
        raise OSError("the cluster has no token for Hetzner")
    return HetznerApi(**settings.hetzner, tries=1)


def power_of(machine: ClusterMachine, settings: WatchSettings) -> Power:
    try:
        return _ask(hetzner_of(settings), machine, settings) if machine.server_id else Power.UNKNOWN
    except OSError:
        return Power.UNKNOWN


def _ask(api: HetznerApi, machine: ClusterMachine, settings: WatchSettings) -> Power:
    if not (found := api.call("GET", f"servers/{machine.server_id}")):
        # The token of another project would find no server either.
        return Power.DELETED if api.call("GET", f"networks/{settings.network_id}") else Power.UNKNOWN
    server = found["server"]
    # A cluster that was restored from a snapshot has the Nodes of another cluster, whose servers may be serving.
    if machine.is_autoscaled and server["labels"].get(GROUP_LABEL) not in settings.node_groups:
        return Power.UNKNOWN
    is_attached = any(each["network"] == settings.network_id for each in server["private_net"])
    if server["locked"] or server["rescue_enabled"]:
        return Power.BUSY
    if server["status"] == "off":
        return Power.OFF if is_attached else Power.FENCED
    return Power.RUNNING if server["status"] == "running" and is_attached else Power.BUSY
