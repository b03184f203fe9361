"""What a preview says beside its list of resources: the cost, the risks, and whether Pulumi will be needlessly slow."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pulumi
from pulumi import Input, Output, Resource

from ..engine.outputs import in_background, known_or_unknown
from ..engine.sdk import is_known, parallelism, value_of
from ..engine.stashes import on_change, previous_value
from ..hetzner.infrastructure import Infrastructure
from ..hetzner.labels import POOL_LABEL
from ..hetzner.limits import quota_advice
from ..hetzner.plan import Plan, index_in
from ..settings.kubernetes import CONTROL_PLANE_TAINT
from .cost import Item, billed, describe_cost
from .risks import Existing, Wanted, abandoned, address_risks, gateway_risks, renaming_risks, server_risks, volume_risks

SPARE_OPERATIONS = 2  # Extra parallelism, for the resources that are created beside the nodes' own steps.
_PLACES_NODES = r"location|(control_plane|node_pools\.[^.]+)(\.(count|locations?|schedulable|autoscale\b.*))?"


def report_on_infrastructure(cloud: Infrastructure, api_ip: Input[str], changed: Output[list[str]]) -> None:
    """`changed` are the paths of the settings that change."""
    report = PreviewReport(cloud)
    in_background(report.describe_plan(changed))
    report.describe_addresses({"api_ip": api_ip, "ingress_ip": cloud.ingress_ip, "egress_ip": cloud.egress_ip})
    balancers = [each.attachment for each in (cloud.api.balancer, cloud.ingress.balancer) if each]
    report.describe_cost(billed_resources=[*cloud.servers.values(), *balancers])


class PreviewReport:
    def __init__(self, cloud: Infrastructure) -> None:
        self._project, self._planner, self._machines = cloud.project, cloud.planner, cloud.machines

    def describe_addresses(self, addresses: Mapping[str, Input[str] | None]) -> None:
        known = {name: known_or_unknown(address) for name, address in addresses.items()}
        on_change(self._project.scope, "addresses", known, lambda old, new: self._warn(address_risks(old, new)))

    def describe_cost(self, billed_resources: Sequence[Resource]) -> None:
        project, planner = self._project, self._planner
        items: Output[list[Item]] = planner.plan.apply(
            lambda plan: planner.gateway_type.apply(
                lambda kind: billed(plan.settings, plan.pools, plan.server_type, kind)
            )
        )
        previous = previous_value(project.scope, "bill", items, after=billed_resources)

        async def describe() -> None:
            if (pricing := await value_of(project.pricing)) and (wanted := await value_of(items)):
                today = (await value_of(previous) or wanted) if await value_of(project.existing_servers) else []
                pulumi.log.info(describe_cost(wanted, [Item(*each) for each in today], pricing), project.scope.parent)

        if pulumi.runtime.is_dry_run():
            in_background(describe())

    def _warn(self, risks: Iterable[str]) -> None:
        for risk in risks:
            pulumi.log.warn(risk, self._project.scope.parent)

    async def describe_plan(self, changed: Output[list[str]]) -> None:
        project, plan = self._project, await value_of(self._planner.plan)
        if plan is None or await value_of(project.existing_servers) is None:
            return
        self._advise_parallelism(sum(order.servers for order in plan.orders))
        if advice := quota_advice(plan):
            pulumi.log.info(advice, project.scope.parent)
        if not pulumi.runtime.is_dry_run():
            return
        existing = [server for server in await self._existing(plan) if server.key or not plan.is_undo]
        wanted = {
            machine.host.key: Wanted(machine.pool.server_type, not await is_known(machine.server.id))
            for machine in self._machines
        }
        self._warn(server_risks(existing, wanted))
        if (gateway := plan.gateway) and not plan.orders_a_gateway:
            self._warn(gateway_risks(gateway.server_type, plan.settings.network.gateway_server_type))
        await self._describe_volumes(plan, existing, await value_of(changed) or [])

    async def _describe_volumes(self, plan: Plan, existing: Sequence[Existing], changed: Sequence[str]) -> None:
        project = self._project
        left = abandoned(existing, {pool.name: list(pool.spread(pool.max_servers)) for pool in plan.pools})
        left -= {order.location for order in plan.orders}  # A renamed pool's new nodes take over there.
        has_driver = plan.settings.addons.csi.enabled
        # An autoscaled pool's servers are not among those that exist, and it may have none.
        moves = bool(left) or any(re.fullmatch(_PLACES_NODES, path) for path in changed)
        workers = [pool for pool in plan.pools if CONTROL_PLANE_TAINT not in pool.taints]
        served = {location for pool in workers for location in pool.spread(pool.max_servers)} if moves else None
        if moves or (existing and not has_driver):
            selector = str(await value_of(project.selector()))
            volumes = await project.client.request(lambda api: api.all("volumes", selector)) or []
            self._warn(volume_risks(volumes, left, has_driver=has_driver, served=served))

    async def _existing(self, plan: Plan) -> list[Existing]:
        """A server that stays is known by its id, and any other by its name, which somebody may have changed."""
        staying = {await value_of(machine.server.id): machine for machine in self._machines}
        existing = []
        for server in plan.existing:
            if server.networks and (label := server.labels.get(POOL_LABEL)):  # It is a node.
                pool = label.partition(".")[0]
                index = index_in(pool, server.name)
                key: str | None = server.name if index is None else f"{pool}-{index}"
                if machine := staying.get(str(server.id)):
                    key = machine.host.key
                    self._warn(renaming_risks(await value_of(machine.server.name), server.name))
                is_current = label == self._project.with_generation(pool)
                existing.append(Existing(key if is_current else None, pool, server.server_type, server.location))
        return existing

    def _advise_parallelism(self, new_servers: int) -> None:
        limit, enough = parallelism(), new_servers + SPARE_OPERATIONS
        if new_servers and limit and 0 < limit < enough:
            self._warn(
                [
                    f"Pulumi runs {limit} operations at once, and {new_servers} new servers mostly wait. "
                    f"It is much faster with: pulumi up --parallel {max(enough, 100)}"
                ]
            )
