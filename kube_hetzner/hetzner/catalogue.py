"""Checks the server types against what Hetzner sells today."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from pulumi_hcloud.outputs import GetServerTypesServerTypeResult

from ..errors import Problem
from ..settings.pools import Pool


def on_sale(catalogue: Sequence[GetServerTypesServerTypeResult]) -> dict[str, list[str]]:
    """The types' names, by location."""
    offers: dict[str, list[str]] = {}
    for server_type in catalogue:
        for place in server_type.locations:
            if not place.unavailable_after or datetime.fromisoformat(place.unavailable_after) > datetime.now(UTC):
                offers.setdefault(place.name, []).append(server_type.name)
    return offers


def check_server_types(
    pools: Sequence[Pool], *, offers: Mapping[str, Sequence[str]], running: Sequence[Sequence[str]], default: str
) -> Iterator[Problem]:
    """A type and location that the cluster already runs pass: a retirement must not block every other change."""
    for pool in pools:
        server_type = pool.server_type or default
        for location in dict.fromkeys(pool.locations[: pool.count]):
            sold = offers.get(location, [])
            if server_type not in sold and (server_type, location) not in map(tuple, running):
                message = f"Hetzner sells no {server_type} in {location}. Use one of: {', '.join(sold)}."
                yield Problem(f"{pool.path}.server_type", message)
