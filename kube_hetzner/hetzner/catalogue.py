"""Checks the server types against what Hetzner sells today."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from pulumi_hcloud.outputs import GetServersServerResult as Server
from pulumi_hcloud.outputs import GetServerTypesServerTypeResult as ServerType

from ..errors import Problem
from ..settings.pools import Pool
from .labels import GENERATION_LABEL, POOL_LABEL, marked


def check_server_types(
    pools: Sequence[Pool], catalogue: Sequence[ServerType], existing: Sequence[Server], default: str, generation: int
) -> Iterator[Problem]:
    """A type and location that the cluster already runs pass: a retirement must not block every other change."""
    running = {(server.server_type, server.location) for server in existing}
    types = {server_type.name: server_type for server_type in catalogue}
    for pool in pools:
        wanted, path = pool.server_type or default, f"{pool.path}.server_type"
        for location in dict.fromkeys(pool.locations[: pool.count]):
            sold = [name for name, server_type in types.items() if _is_sold(server_type, location)]
            if wanted not in sold and (wanted, location) not in running:
                yield Problem(path, f"Hetzner sells no {wanted} in {location}. Use one of: {', '.join(sold)}.")
        for server in existing:
            reason = _obstacle(server, types.get(server.server_type), types.get(wanted))
            if reason and _is_resized(server, pool, generation):
                yield Problem(
                    path,
                    f"{wanted} {reason}, so {server.name} cannot be resized to it. Raise {pool.path}.generation "
                    "as well: a new server then takes over the cluster, at a new address.",
                )


def _is_sold(server_type: ServerType, location: str) -> bool:
    ends = (place.unavailable_after for place in server_type.locations if place.name == location)
    return any(not end or datetime.fromisoformat(end) > datetime.now(UTC) for end in ends)


def _is_resized(server: Server, pool: Pool, generation: int) -> bool:
    same = {POOL_LABEL: marked(pool.name, generation), GENERATION_LABEL: str(pool.generation)}
    return same.items() <= server.labels.items() and pool.resizes_in_place and f"-{pool.key(0)}-" in server.name


def _obstacle(server: Server, old: ServerType | None, new: ServerType | None) -> str | None:
    """Hetzner would refuse these only after the provider has powered the server off."""
    if old and new and new.architecture != old.architecture:
        return "is another architecture"
    return "has a smaller disk" if new and new is not old and new.disk < server.primary_disk_size else None
