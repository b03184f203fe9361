"""What the gate asks Hetzner beside the inventory. Each question is asked only if the settings call for it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pulumi import Output

from ..engine.scope import Scope
from ..engine.sdk import value_of
from ..engine.threads import ask_at_once
from ..hetzner.api.client import HetznerClient
from ..hetzner.api.labels import ENCRYPTED_LABEL, OWNER_LABEL
from ..hetzner.api.rest import HetznerApi
from ..hetzner.lineage import running_copies
from ..hetzner.planning.availability import read_images
from ..hetzner.planning.plan import Plan
from ..hetzner.traffic.adoption import read_balancer
from ..hetzner.traffic.dns import read_records, zone_client
from ..hetzner.volume_passphrase import stored_passphrase
from ..settings.dns import api_record_name
from ..settings.model import Settings, Volumes

Record = Mapping[str, Any]


class Zone(NamedTuple):
    mode: str | None  # None if the token sees no such zone.
    records: Mapping[str, Sequence[Record]]  # By the full name.


class Passphrase(NamedTuple):
    is_stored: bool = False
    is_dropped: bool = False
    is_changed: bool = False
    volumes: Sequence[str] = ()  # The names of the volumes that need the stored passphrase.


@dataclass(frozen=True)
class Lookups:
    is_another_project: bool = False
    images: Sequence[Record] | None = None
    zone: Zone | None = None
    floating_ips: Mapping[str, str] = field(default_factory=dict)  # The user's addresses, by their settings' paths.
    running_copies: Sequence[str] = ()  # The servers of the cluster that the snapshot to restore comes from.
    passphrase: Passphrase = field(default_factory=Passphrase)
    balancer: Record | None = None  # The load balancer of the user's.


async def look_up(
    scope: Scope, client: HetznerClient, owner: str, settings: Settings, planning: asyncio.Future[Plan]
) -> Lookups:
    """Asks all questions at once. Only a question that depends on the servers waits for the plan."""

    async def about_servers() -> Any:
        plan = await planning

        def is_ours(volume: Record) -> bool:
            """Goes by the server too, as a restored cluster's volumes have the label of the cluster that made them."""
            return volume["labels"].get(OWNER_LABEL) == owner or volume["server"] in {each.id for each in plan.existing}

        return await asyncio.gather(
            _is_another_project(scope, client, owner, plan),
            client.request(lambda api: read_images(api, plan)),
            look_up_passphrase(scope, client, settings.addons.csi, is_ours),
        )

    (is_another_project, images, passphrase), zone, copies, balancer = await asyncio.gather(
        about_servers(),
        _read_zone(client, settings),
        _running_copies(client, settings, owner),
        _users_balancer(client, settings),
    )
    return Lookups(is_another_project, images, zone, await _users_floating_ips(settings), copies, passphrase, balancer)


async def look_up_passphrase(
    scope: Scope, client: HetznerClient | None, settings: Volumes, is_ours: Callable[[Record], bool]
) -> Passphrase:
    """Finds the volumes that need the stored passphrase, at Hetzner, since a volume outlives its cluster's API."""
    if (stored := stored_passphrase(scope)) is None:
        return Passphrase()
    is_dropped = not settings.has_passphrase
    is_changed = await value_of(Output.from_input(settings.encryption_passphrase)) not in (None, stored)
    found = None
    if client and (is_dropped or is_changed):
        found = await client.request(lambda api: api.all("volumes", ENCRYPTED_LABEL))
    return Passphrase(True, is_dropped, is_changed, [volume["name"] for volume in found or [] if is_ours(volume)])


async def _is_another_project(scope: Scope, client: HetznerClient, owner: str, plan: Plan) -> bool:
    """Returns whether the token sees no firewall of ours. Every cluster has a firewall, which outlasts its servers."""
    if plan.existing or not scope.stored.of_kind("Firewall"):
        return False
    return await client.request(lambda api: api.all("firewalls", f"{OWNER_LABEL}={owner}")) == []


async def _read_zone(client: HetznerClient, settings: Settings) -> Zone | None:
    if not (dns := settings.dns):
        return None

    def read(api: HetznerApi) -> Zone:
        mode = (api.call("GET", f"zones/{dns.zone}") or {}).get("zone", {}).get("mode")
        names = [*dns.names, *filter(None, [api_record_name(settings)])] if mode == "primary" else []
        return Zone(mode, ask_at_once(lambda name: read_records(api, dns.zone, name), names))

    return await zone_client(client, settings).request(read)


async def _users_floating_ips(settings: Settings) -> dict[str, str]:
    given = {"api.floating_ip": settings.api.floating_ip, "ingress.floating_ip": settings.ingress.floating_ip}
    known = {path: await value_of(Output.from_input(address)) for path, address in given.items()}
    return {path: address for path, address in known.items() if isinstance(address, str)}


async def _users_balancer(client: HetznerClient, settings: Settings) -> Record | None:
    number = await value_of(Output.from_input(settings.ingress.load_balancer_id))
    return await read_balancer(client, number) if number else None


async def _running_copies(client: HetznerClient, settings: Settings, owner: str) -> list[str]:
    token = await value_of(Output.from_input(settings.restore.k3s_token)) if settings.restore else None
    return (await client.request(lambda api: running_copies(api, token, owner)) or []) if token else []
