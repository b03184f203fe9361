"""Chooses the server types that the settings leave open, and checks the plan against what Hetzner can supply."""

from collections.abc import Sequence
from typing import NamedTuple

import pulumi_hcloud as hcloud
from pulumi import Output
from pulumi_hcloud.outputs import GetServersServerResult as Server
from pulumi_hcloud.outputs import GetServerTypesServerTypeResult as ServerType

from ..engine.sdk import value_of
from ..engine.stashes import remember, remember_once_final
from ..errors import refuse
from ..settings.model import INITIAL_DEFAULTS, Settings
from ..settings.pools import Pool
from .availability import check_balancer_types, check_gateway_type, check_images, check_server_types, gateway_location
from .catalogue import Catalogue
from .limits import check_peak, check_reserved_address
from .network_guard import check_mtu, check_rebuild_with_hosts
from .plan import Plan, servers_of
from .project import Project
from .rebuild_guard import check_generation


class Market(NamedTuple):
    catalogue: Catalogue
    existing: Sequence[Server]


class Planner:
    """Its `plan` fails if Hetzner cannot supply what the settings ask for, so nothing must be bought before that."""

    def __init__(self, project: Project, settings: Settings, pools: Sequence[Pool]) -> None:
        self._project, self._settings, self._pools = project, settings, pools
        self._types: Output[Sequence[ServerType]] = project.pricing.apply(
            lambda _: hcloud.get_server_types_output(opts=project.lookup).server_types
        )
        self.default_image = remember(project.generation_scope, "default-image", INITIAL_DEFAULTS["image"])
        choice: Output[tuple[str, bool]] = Output.from_input(self._choose_default_type())
        self.default_type = remember_once_final(
            project.generation_scope, "default-server-type", choice[0], may_change=choice[1]
        )
        defaults = Output.all(self.default_type, self.default_image)
        self.plan: Output[Plan] = defaults.apply(lambda known: self._checked_plan(*known))
        self.gateway_type: Output[str] = self.plan.apply(self._gateway_type)

    def server_type(self, pool: Pool) -> Output[str]:
        return self.plan.apply(lambda plan: plan.server_type(pool))

    async def _market(self) -> Market | None:
        """What Hetzner sells, and at what price. It is None in a preview that does not know the token."""
        # One by one, because `Output.all` would turn the look-ups' results into plain dictionaries.
        types, existing = await value_of(self._types), await value_of(self._project.existing_servers)
        if types is None or existing is None:
            return None
        return Market(Catalogue.from_provider(types, await value_of(self._project.pricing)), existing)

    async def _choose_default_type(self) -> tuple[str, bool]:
        """Returns the type, and whether it may still change, as it may after a first `up` whose order was refused."""
        if not (market := await self._market()):
            return INITIAL_DEFAULTS["server_type"], False
        unnamed = [pool for pool in self._pools if pool.server_type is None]
        locations = {location for pool in unnamed for location in pool.spread(pool.max_servers)} or {
            self._settings.location
        }
        is_bought = any(servers_of(pool, market.existing, self._settings.generation) for pool in unnamed)
        is_open = any(pool.count for pool in unnamed) and not is_bought
        return market.catalogue.cheapest(locations, for_nodes=True), is_open

    async def _checked_plan(self, default_type: str, default_image: str) -> Plan:
        market = await self._market()
        plan = Plan(self._settings, self._pools, market.existing if market else [], default_type, default_image)
        refuse([*check_generation(plan), *check_mtu(plan), *check_rebuild_with_hosts(plan)])
        if market:
            catalogue = market.catalogue
            problems = [*check_server_types(plan, catalogue), *check_balancer_types(plan, catalogue), *check_peak(plan)]
            problems += check_reserved_address(plan)
            problems += check_gateway_type(plan, catalogue, await self._gateway_type(plan))
            problems += await self._project.client.request(lambda api: [*check_images(api, plan, catalogue)]) or []
            refuse(dict.fromkeys(problems))
        return plan

    async def _gateway_type(self, plan: Plan) -> str:
        if named := self._settings.network.gateway_server_type:
            return named
        if plan.gateway and not plan.orders_a_gateway:
            return plan.gateway.server_type
        market = await self._market()
        return market.catalogue.cheapest([gateway_location(plan)], for_nodes=False) if market else plan.default_type
