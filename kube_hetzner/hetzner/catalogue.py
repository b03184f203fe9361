"""Checks the server types against what Hetzner sells today."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pulumi import log
from pulumi_hcloud.outputs import GetServersServerResult as Server
from pulumi_hcloud.outputs import GetServerTypesServerTypeResult as ServerType

from ..errors import Problem
from ..settings.model import FOUNDING_DEFAULTS
from ..settings.pools import Pool
from .labels import CLUSTER_LABEL, GENERATION_LABEL, POOL_LABEL, marked
from .sweep import Api


class Offer(NamedTuple):
    architecture: str
    disk: int
    memory: float
    locations: list[str]  # Where it can be ordered.


Catalogue = Mapping[str, Offer]


def read_catalogue(types: Sequence[ServerType]) -> Catalogue:
    def offer(kind: ServerType) -> Offer:
        places = [place.name for place in kind.locations if _is_to_come(place.unavailable_after)]
        return Offer(kind.architecture, kind.disk, kind.memory, places)

    return {kind.name: offer(kind) for kind in types}


def check_server_types(
    pools: Sequence[Pool], catalogue: Catalogue, existing: Sequence[Server], default: str, generation: int
) -> Iterator[Problem]:
    """For nodes that exist it only warns: a retirement must not block every other change."""
    for pool in pools:
        wanted, path = pool.server_type or default, f"{pool.path}.server_type"
        labels = {POOL_LABEL: marked(pool.name, generation), GENERATION_LABEL: str(pool.generation)}
        staying = [server for server in existing if labels.items() <= server.labels.items()]
        for location, count in pool.spread(pool.most).items():
            if message := _not_sold(catalogue, wanted, location):
                running = sum((server.server_type, server.location) == (wanted, location) for server in staying)
                if running >= count or (pool.autoscale and existing and wanted in catalogue):
                    log.warn(f"{path}: its nodes keep running, but none can be added or replaced. {message}")
                else:
                    yield Problem(path, message)
        if not pool.most and wanted not in catalogue:
            yield Problem(path, _not_sold(catalogue, wanted, pool.location(0)))
        for server in staying:
            reason = _obstacle(server, catalogue.get(server.server_type), catalogue.get(wanted), wanted)
            if reason and pool.resizes_in_place and f"-{pool.key(0)}-" in server.name:
                yield Problem(
                    path,
                    f"{wanted} {reason}, so {server.name} cannot be resized to it. Raise {pool.path}.generation "
                    "as well: a new server then takes over the cluster, at a new address.",
                )


def check_early(api: Api, cluster: str, pools: Sequence[Pool], *, places_hold: bool) -> Iterator[Problem]:
    """The part of `check_server_types` that needs no state. Without `places_hold`, any location will do."""

    def offer(kind: Mapping[str, Any]) -> Offer:
        ends = {place["name"]: (place["deprecation"] or {}).get("unavailable_after") for place in kind["locations"]}
        return Offer(
            kind["architecture"], kind["disk"], kind["memory"], [*filter(lambda p: _is_to_come(ends[p]), ends)]
        )

    catalogue = {kind["name"]: offer(kind) for kind in api.all("server_types")}
    running = {
        server["server_type"]["name"]
        for server in api.all("servers", CLUSTER_LABEL)
        if server["labels"][CLUSTER_LABEL] == cluster
    }
    for pool in pools:
        if (wanted := pool.server_type) is None or wanted in running:
            continue
        if wanted not in catalogue or (pool.most and (places_hold or not catalogue[wanted].locations)):
            for location in dict.fromkeys(pool.locations[: max(pool.most, 1)]):
                if message := _not_sold(catalogue, wanted, location):
                    yield Problem(f"{pool.path}.server_type", message)


def small_type(catalogue: Catalogue, location: str) -> str:
    sold = [name for name, offer in catalogue.items() if location in offer.locations]
    default = FOUNDING_DEFAULTS["server_type"]
    return default if default in sold else min(sold, key=lambda name: catalogue[name].memory, default=default)


def _is_to_come(end: str | None) -> bool:
    return not end or datetime.fromisoformat(end) > datetime.now(UTC)


def _not_sold(catalogue: Catalogue, wanted: str, location: str) -> str:
    sold = [name for name, offer in catalogue.items() if location in offer.locations]
    return "" if wanted in sold else f"Hetzner sells no {wanted} in {location}. Use one of: {', '.join(sold)}."


def _obstacle(server: Server, old: Offer | None, new: Offer | None, wanted: str) -> str | None:
    """Hetzner would refuse these only after the provider has powered the server off."""
    if old and new and new.architecture != old.architecture:
        return "is another architecture"
    return (
        "has a smaller disk" if new and wanted != server.server_type and new.disk < server.primary_disk_size else None
    )
