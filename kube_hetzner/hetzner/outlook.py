"""What a preview says beside its list of resources: the cost, the risks, and whether Pulumi will be needlessly slow."""

from collections.abc import Iterable, Mapping, Sequence

import pulumi
from pulumi import Input, Output
from pulumi.runtime.settings import SETTINGS

from ..outputs import known_or_unknown
from ..settings.model import Settings
from ..settings.pools import Pool
from .labels import POOL_LABEL
from .prices import billed, describe_cost
from .project import Project
from .risks import Existing, Wanted, abandoned, address_risks, server_risks, volume_risks
from .servers import Machine

SPARE_OPERATIONS = 2  # For what runs beside the nodes' own steps.


class Outlook:
    def __init__(
        self, project: Project, settings: Settings, pools: Sequence[Pool], machines: Sequence[Machine]
    ) -> None:
        self._project, self._settings, self._pools, self._machines = project, settings, pools, machines
        self.told: Output[None] = project.checked.apply(self._tell)

    def watch_addresses(self, addresses: Mapping[str, Input[str] | None]) -> None:
        known = {name: known_or_unknown(address) for name, address in addresses.items()}
        self._project.scope.on_change("addresses", known, lambda old, new: self._warn(address_risks(old, new)))

    def _warn(self, risks: Iterable[str]) -> None:
        for risk in risks:
            pulumi.log.warn(risk, self._project.scope.parent)

    async def _tell(self, _: None) -> None:
        project, existing = self._project, await self._existing()
        if existing is None:
            return
        self._advise_parallelism(len({machine.host.key for machine in self._machines} - {s.key for s in existing}))
        if not pulumi.runtime.is_dry_run():
            return
        default, small = str(await project.default_server_type.future()), str(await project.small_type.future())
        if pricing := await project.pricing.future():
            items = billed(self._settings, self._pools, default, small)
            pulumi.log.info(describe_cost(items, pricing), project.scope.parent)
        wanted = {
            machine.host.key: Wanted(machine.pool.server_type or default, not await machine.server.id.is_known())
            for machine in self._machines
        }
        self._warn(server_risks(existing, wanted))
        if left := abandoned(existing, {pool.name: list(pool.spread(pool.most)) for pool in self._pools}):
            selector = str(await project.selector().future())
            self._warn(volume_risks(await project.direct.ask(lambda api: api.all("volumes", selector)) or [], left))

    async def _existing(self) -> list[Existing] | None:
        if (found := await self._project.existing_servers.future()) is None:
            return None
        existing = []
        for server in found:
            if server.networks and (label := server.labels.get(POOL_LABEL)):  # Neither a stray nor the gateway.
                pool, index = label.partition(".")[0], server.name.split("-")[-2]
                key = f"{pool}-{index}" if label == self._project.mark(pool) else None
                existing.append(Existing(key, pool, server.server_type, server.location))
        return existing

    def _advise_parallelism(self, new_servers: int) -> None:
        if new_servers and SETTINGS.parallel and 0 < SETTINGS.parallel < (enough := new_servers + SPARE_OPERATIONS):
            self._warn(
                [
                    f"Pulumi runs {SETTINGS.parallel} operations at once, and {new_servers} new servers mostly wait. "
                    f"It is much faster with: pulumi up --parallel {max(enough, 100)}"
                ]
            )
