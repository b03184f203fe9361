"""Which servers the load balancers send traffic to.

A load balancer selects its targets by a label, and may use a new target before checking it. So where others already
serve, a server is ordered without that label, and gets it from here once it can serve too. Pulumi ignores these labels
on a server that exists.
"""

import asyncio
import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pulumi
import pulumi_hcloud as hcloud
from pulumi import Output, Resource

from ...engine.outputs import in_background
from ...engine.sdk import has_engine, value_of
from ...settings.model import Settings
from ...settings.pools import Pool
from ..api.labels import API_LABEL, INGRESS_LABEL
from ..api.rest import HetznerApi
from ..api.server_actions import set_labels
from ..project import Project

# How long a load balancer may take to count a new target as healthy: up to three checks, 3 s apart, and some slack.
SECONDS_TO_PASS_THE_CHECKS = 12
# Hetzner does not say how soon a label makes a server a target, so after that time we ask this often, this far apart.
LOOKS_AT_THE_CHECKS, SECONDS_BETWEEN_LOOKS = 24, 5


@dataclass(frozen=True)
class Targets:
    """The servers that have the label by which a load balancer selects them."""

    project: Project
    label: str
    pools: Sequence[str]  # The names of the pools whose servers should have it.
    is_added_late: bool  # False if there is no load balancer, or if we cannot tell when a server serves.

    @property
    def value(self) -> str:
        return self.project.with_generation("true")

    @property
    def selector(self) -> Output[str]:
        return self.project.selector(f"{self.label}={self.value}")

    def labels_for_an_order(self, pool: Pool) -> dict[str, str]:
        existing = self.project.inventory.servers
        comes_later = self.is_added_late and any(server.labels.get(self.label) == self.value for server in existing)
        return {self.label: self.value} if pool.name in self.pools and not comes_later else {}

    def add(self, servers: Sequence[hcloud.Server], *, after: Sequence[Resource]) -> Output[None]:
        """Resolves once the load balancer uses all these servers. It waits for `after` only if one lacks the label."""

        async def add() -> None:
            if (added := await self._change(servers, self.value, after)) and self.is_added_late:
                await asyncio.sleep(SECONDS_TO_PASS_THE_CHECKS)
                await self._await_checks(added)

        return in_background(add())

    async def _await_checks(self, servers: Sequence[int]) -> None:
        """Waits until the load balancer calls these servers healthy. It gives up, as a dead server must not block."""
        off = {server.id for server in self.project.inventory.servers if server.status == "off"}
        ours, selector = str(await value_of(self.project.selector())), str(await value_of(self.selector))
        ask = functools.partial(unproven_targets, balancers=ours, selector=selector, servers=sorted({*servers} - off))
        for _ in range(LOOKS_AT_THE_CHECKS):
            if not (waiting := await self.project.client.request(ask)):
                return
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
        pulumi.log.warn(
            f"The load balancer does not yet count the servers with the ids {waiting} as healthy. Going on without "
            "them. `kube-hetzner status` shows its targets.",
            self.project.scope.parent,
        )

    def remove(self, servers: Sequence[hcloud.Server], *, after: Sequence[Resource]) -> None:
        """Takes the label off the servers. This cuts their connections, so `after` must have ended all requests."""
        in_background(self._change(servers, None, after))

    async def _change(
        self, servers: Sequence[hcloud.Server], wanted: str | None, after: Sequence[Resource]
    ) -> list[int]:
        """Returns the servers that it changed. It goes by what Hetzner has, so it finishes what a killed `up` began."""
        if pulumi.runtime.is_dry_run() or not has_engine():
            return []
        listed = {str(server.id): server.labels for server in self.project.inventory.servers}
        wrong = []
        for server in servers:
            if number := await value_of(server.id):
                labels: Mapping[str, str] = listed.get(number) or await value_of(server.labels) or {}
                wrong += [number] if labels.get(self.label) != wanted else []
        if wrong:
            await value_of(Output.all(None, *(step.urn for step in after)))
        for number in wrong:
            await self.project.client.request(
                functools.partial(set_labels, server=number, changes={self.label: wanted})
            )
        return [*map(int, wrong)]


def unproven_targets(api: HetznerApi, balancers: str, selector: str, servers: Collection[int]) -> list[int]:
    """Returns the servers that fail a check, or await their first, at a load balancer that selects by `selector`.

    `balancers` selects the load balancers. A load balancer with no service yet checks nothing, so no server waits.
    """
    selections = [
        target
        for balancer in api.all("load_balancers", balancers)
        for target in balancer["targets"]
        if balancer["services"] and (target.get("label_selector") or {}).get("selector") == selector
    ]
    healthy = {
        target["server"]["id"]
        for selection in selections
        for target in selection.get("targets") or []
        if {check["status"] for check in target.get("health_status") or []} == {"healthy"}
    }
    return [server for server in servers if selections and server not in healthy]


def api_targets(project: Project, settings: Settings, pools: Sequence[Pool]) -> Targets:
    """Returns the API's targets. Without a load balancer no server needs the label, and none must lose it."""
    has_balancer = settings.api.load_balancer
    return Targets(project, API_LABEL, [pools[0].name] if has_balancer else [], is_added_late=has_balancer)


def ingress_targets(project: Project, settings: Settings, pools: Sequence[Pool]) -> Targets:
    is_added_late = settings.ingress.load_balancer and settings.addons.traefik.enabled
    return Targets(project, INGRESS_LABEL, [pool.name for pool in pools if pool.ingress], is_added_late)
