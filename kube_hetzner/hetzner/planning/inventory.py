"""What the Hetzner project held when this run began."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pulumi import Output, log

from ...engine.sdk import value_of
from ...errors import KubeHetznerError, SettingsError
from ...settings.model import Settings
from ..api.catalogue import Catalogue
from ..api.client import HetznerClient
from ..api.labels import OWNER_LABEL


@dataclass(frozen=True)
class Server:
    id: int
    name: str
    labels: Mapping[str, str]
    server_type: str
    location: str
    status: str = "running"
    image: str | None = None  # Its name, or else its id. None if the image has been deleted.
    primary_disk_size: int = 0
    private_ips: Sequence[str] = ()
    delete_protection: bool = False

    @classmethod
    def from_api(cls, record: Mapping[str, Any]) -> Self:
        image = record["image"]
        return cls(
            id=record["id"],
            name=record["name"],
            labels=record["labels"],
            server_type=record["server_type"]["name"],
            location=record["location"]["name"],
            status=record["status"],
            image=(image["name"] or str(image["id"])) if image else None,
            primary_disk_size=record["primary_disk_size"],
            private_ips=[network["ip"] for network in record["private_net"]],
            delete_protection=record["protection"]["delete"],
        )


@dataclass(frozen=True)
class Inventory:
    is_known: bool = False  # It is not under Pulumi's mocks, nor in a preview that does not know the token.
    servers: Sequence[Server] = ()  # The cluster's servers, without the autoscaler's.
    catalogue: Catalogue = field(default_factory=lambda: Catalogue({}, None))
    balancer_types: Sequence[Mapping[str, Any]] = ()  # They are asked for only if the settings want a load balancer.
    # These two are asked for only if the settings have one. A network of the user's that does not exist has only an id.
    floating_ips: Sequence[Mapping[str, Any]] = ()
    network: Mapping[str, Any] | None = None


async def take_inventory(client: HetznerClient, owner: str, settings: Settings) -> Inventory:
    async def read(kind: str, *, is_needed: bool = True) -> Sequence[Mapping[str, Any]]:
        return (await client.request(lambda api: api.all(kind)) if is_needed else None) or ()

    # This request comes first, and shows whether Hetzner can be asked at all.
    servers = await client.request(lambda api: api.all("servers", f"{OWNER_LABEL}={owner}"))
    if servers is None:
        return Inventory()
    fronts = (settings.api, settings.ingress)
    types, pricing, balancer_types, floating_ips, network = await asyncio.gather(
        read("server_types"),
        _read_prices(client),
        read("load_balancer_types", is_needed=any(front.load_balancer for front in fronts)),
        read("floating_ips", is_needed=any(front.floating_ip is not False for front in fronts)),
        _read_network(client, settings),
    )
    catalogue = Catalogue.from_api(types, pricing)
    return Inventory(True, [*map(Server.from_api, servers)], catalogue, balancer_types, floating_ips, network)


async def _read_prices(client: HetznerClient) -> Any:
    try:
        return await client.request(lambda api: api.call("GET", "pricing")["pricing"])
    except SettingsError:
        raise
    except KubeHetznerError as error:
        log.warn(f"Going on without Hetzner's prices. {error}")
        return None


async def _read_network(client: HetznerClient, settings: Settings) -> Mapping[str, Any] | None:
    if (number := await value_of(Output.from_input(settings.network.existing_id))) is None:
        return None
    return await client.request(
        lambda api: (api.call("GET", f"networks/{number}") or {}).get("network", {"id": number})
    )
