"""What a change will do to the servers and addresses that exist, in plain words."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..engine.outputs import UNKNOWN
from ..hetzner.planning.limits import FEW_SERVERS, IN_PARTS
from .setting_changes import listed


class ExistingServer(NamedTuple):
    key: str | None  # None for a server of another generation.
    pool: str
    server_type: str
    location: str


class WantedServer(NamedTuple):
    server_type: str | None  # None keeps the server's type.
    is_new: bool


def server_risks(existing: Sequence[ExistingServer], wanted: Mapping[str, WantedServer]) -> Iterator[str]:
    if any(server.key is None for server in existing):
        yield (
            "This rebuilds the cluster from nothing: its servers are deleted, with all that is in "
            "Kubernetes, and the new ones run beside them for a while. Its volumes and the load balancers of its "
            "Services stay, and bill."
        )
    current = {server.key: server for server in existing if server.key}
    if leaving := [key for key in current if key not in wanted]:
        yield f"This drains and deletes {listed(leaving)}."
    if replaced := [key for key in current if key in wanted and wanted[key].is_new]:
        peak = len(existing) + sum(server.is_new for server in wanted.values())
        yield (
            f"This replaces {listed(replaced)}: each is drained once its successor has joined, and its disk is lost. "
            f"The servers double for that time, to {peak} in all, which your Hetzner quota must allow."
            + f" {IN_PARTS}"
            * (len(replaced) > FEW_SERVERS)
        )
    for key, server in current.items():
        if key in wanted and not wanted[key].is_new and wanted[key].server_type not in (None, server.server_type):
            yield f"This powers {key} off to resize it. The API is down until it has restarted."


def gateway_risks(has: str, wanted: str | None) -> Iterator[str]:
    if wanted not in (None, has):
        yield "This powers the gateway off to resize it. Meanwhile the nodes cannot reach the internet."


def renaming_risks(node: str | None, server: str) -> Iterator[str]:
    if node and node != server:
        yield (
            f"The server of the node {node} has been renamed to {server}. A Node cannot be renamed, so give the "
            "server its name back in the Hetzner Console, before any `pulumi refresh`."
        )


def volume_risks(
    volumes: Sequence[Mapping[str, Any]], left: set[str], *, has_driver: bool, served: Collection[str] | None = None
) -> Iterator[str]:
    """Warns of stranded volumes. `served` has the locations with a node for workloads, or None if no pool changes."""
    if volumes and not has_driver:
        yield (
            f"addons.csi is off, and the cluster has these volumes: {listed([volume['name'] for volume in volumes])}. "
            "Without the driver they cannot be attached or detached, and they go on billing."
        )
    for location in sorted({volume["location"]["name"] for volume in volumes}):
        names = listed([volume["name"] for volume in volumes if volume["location"]["name"] == location])
        if served is not None and location not in served:
            yield (
                f"This leaves no node for workloads in {location}, where these volumes stay: {names}. A volume cannot "
                f"move, so their pods will not start. Keep a node in {location}, or copy their data first."
            )
        elif location in left:
            yield (
                f"A pool leaves {location}, where these volumes stay: {names}. "
                f"Pods that use them can run only on a node in {location}."
            )


def address_risks(old: Mapping[str, str | None], new: Mapping[str, str | None]) -> Iterator[str]:
    for output, address in old.items():
        if address and (then := new.get(output)) != address:
            fate = "goes away" if not then else "moves" if then == UNKNOWN else f"moves to {then}"
            yield f"The address {output} ({address}) {fate}. Update the DNS records and allow-lists that name it."
