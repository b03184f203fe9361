"""What a run says before its first change: the risks, the cost, and whether Pulumi will be needlessly slow."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Input

from ..engine.outputs import known_or_unknown
from ..engine.scope import Scope
from ..engine.sdk import parallelism
from ..engine.stashes import on_change, record
from ..hetzner.api.client import HetznerClient
from ..hetzner.api.labels import OWNER_LABEL, POOL_LABEL, with_generation
from ..hetzner.infrastructure import Infrastructure
from ..hetzner.planning.changes import ServerChanges
from ..hetzner.planning.limits import quota_advice
from ..hetzner.planning.plan import Plan, index_in
from ..hetzner.servers.autoscaling import template_hash
from ..settings.values.kubernetes import CONTROL_PLANE_TAINT
from . import risks
from .cost import Item, billed, describe_cost
from .risks import ExistingServer, WantedServer
from .setting_changes import Outlook, listed

BILL = "bill"
SPARE_OPERATIONS = 2  # Extra parallelism, for the resources that are created beside the nodes' own steps.
_PLACES_NODES = r"location|(control_plane|node_pools\.[^.]+)(\.(count|locations?|schedulable|autoscale\b.*))?"


async def announce(
    scope: Scope, client: HetznerClient, owner: str, plan: Plan, servers: ServerChanges, changed: Sequence[str]
) -> None:
    """Logs the risks and the cost. `changed` are the paths of the settings that change."""
    if not plan.inventory.is_known:
        return
    existing = [server for server in _existing(plan, servers) if server.key or not plan.is_undo]
    _warn(scope, _advise_parallelism(sum(order.servers for order in plan.orders)))
    _warn(scope, _server_risks(plan, servers, existing))
    _warn(scope, await _volume_risks(client, owner, plan, existing, changed))
    if advice := quota_advice(plan):
        pulumi.log.info(advice, scope.parent)
    if pricing := plan.inventory.catalogue.pricing:
        wanted, last = _bill(plan), scope.stored.last_record(scope.of_generation(0).name(BILL))
        today = ([Item(*each) for each in last] if last else wanted) if plan.existing else []
        pulumi.log.info(describe_cost(wanted, today, pricing), scope.parent)


def outlook_of(plan: Plan, servers: ServerChanges, running_pools: Mapping[str, Any], *, is_upgrade: bool) -> Outlook:
    """Returns what the run does to the nodes. `running_pools` are the pools of the last rollout."""
    generation, replaced = plan.settings.generation, [*servers.replaced]
    for pool in plan.pools:
        template = running_pools.get(pool.name, {}).get("autoscaled")
        if pool.autoscale and template not in (None, template_hash(pool, generation)):
            replaced += pool.node_names
    wanted = {pool.key(index) for pool in plan.pools for index in range(pool.count)}
    removed = [server.key for server in _existing(plan, servers) if server.key and server.key not in wanted]
    return Outlook(is_upgrade, servers.added, removed, replaced, [pool.key(0) for pool, _ in plan.resizes])


def record_bill_and_addresses(cloud: Infrastructure, api_ip: Input[str]) -> None:
    """Stores the bill and the addresses. An `up` learns a new address only once it has it, and warns of it then."""
    scope = cloud.project.scope
    balancers = [each.attachment for each in (cloud.api.balancer, cloud.ingress.balancer) if each]
    record(scope, BILL, _bill(cloud.plan), after=[*cloud.servers.values(), *balancers])
    addresses = {"api_ip": api_ip, "ingress_ip": cloud.ingress_ip, "egress_ip": cloud.egress_ip}
    known = {name: known_or_unknown(address) for name, address in addresses.items()}
    on_change(scope, "addresses", known, lambda old, new: _warn(scope, risks.address_risks(old, new)))


def _bill(plan: Plan) -> list[Item]:
    return billed(plan.settings, plan.pools, plan.server_type, plan.gateway_type)


def _warn(scope: Scope, warnings: Iterable[str]) -> None:
    for warning in warnings:
        pulumi.log.warn(warning, scope.parent)


def _existing(plan: Plan, servers: ServerChanges) -> Iterator[ExistingServer]:
    """Yields the nodes' servers. A server that stays is known by its id, and any other by its changeable name."""
    staying = {server.id: key for key, server in servers.kept.items()}
    for server in plan.existing:
        if server.private_ips and (label := server.labels.get(POOL_LABEL)):
            pool = label.partition(".")[0]
            index = index_in(pool, server.name)
            key = staying.get(str(server.id), server.name if index is None else f"{pool}-{index}")
            is_current = label == with_generation(pool, plan.settings.generation)
            yield ExistingServer(key if is_current else None, pool, server.server_type, server.location)


def _server_risks(plan: Plan, servers: ServerChanges, existing: Sequence[ExistingServer]) -> Iterator[str]:
    nodes = {server.id: server.outputs.get("name") for server in servers.kept.values()}
    for server in (server for server in plan.existing if POOL_LABEL in server.labels):
        yield from risks.renaming_risks(nodes.get(str(server.id)), server.name)
    keys = {pool.key(index): pool for pool in plan.pools for index in range(pool.count)}
    types = {key: None if key in plan.postponed else pool.server_type for key, pool in keys.items()}
    yield from risks.server_risks(existing, {key: WantedServer(types[key], key not in servers.kept) for key in keys})
    if plan.postponed:
        yield f"This leaves {listed([*plan.postponed])} with the old image or type, for a later `up` to replace."
    if (gateway := plan.gateway) and not plan.orders_a_gateway:
        yield from risks.gateway_risks(gateway.server_type, plan.settings.network.gateway_server_type)


async def _volume_risks(
    client: HetznerClient, owner: str, plan: Plan, existing: Sequence[ExistingServer], changed: Sequence[str]
) -> Iterable[str]:
    locations = {pool.name: list(pool.spread(pool.max_servers)) for pool in plan.pools}
    left = {server.location for server in existing if server.location not in locations.get(server.pool, [])}
    left -= {order.location for order in plan.orders}  # A renamed pool's new nodes take over there.
    has_driver = plan.settings.addons.csi.enabled
    # An autoscaled pool's servers are not in the inventory, and it may have none.
    moves = bool(left) or any(re.fullmatch(_PLACES_NODES, path) for path in changed)
    if not (moves or (existing and not has_driver)):
        return []
    workers = [pool for pool in plan.pools if CONTROL_PLANE_TAINT not in pool.taints]
    served = {location for pool in workers for location in locations[pool.name]} if moves else None
    volumes = await client.request(lambda api: api.all("volumes", f"{OWNER_LABEL}={owner}")) or []
    return risks.volume_risks(volumes, left, has_driver=has_driver, served=served)


def _advise_parallelism(new_servers: int) -> Iterator[str]:
    limit, enough = parallelism(), new_servers + SPARE_OPERATIONS
    if new_servers and limit and 0 < limit < enough:
        yield (
            f"Pulumi runs {limit} operations at once, and {new_servers} new servers mostly wait. "
            f"It is much faster with: pulumi up --parallel {max(enough, 100)}"
        )
