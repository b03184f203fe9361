"""Takes each kind of component through the gate. Each function blocks until the verdict, and raises if it refuses.

A refresh and a destroy always pass.
"""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pulumi import log

from ..addons.wanted import Wanted
from ..common.names import AT_A_TIME_VARIABLE
from ..engine.scope import Scope
from ..engine.sdk import block_on
from ..errors import Caution, refuse
from ..hetzner.api.client import HetznerClient
from ..hetzner.planning.changes import ServerChanges, a_few_at_a_time
from ..hetzner.planning.inventory import Inventory, take_inventory
from ..hetzner.planning.plan import Plan
from ..hetzner.planning.planner import make_plan
from ..hetzner.traffic.entry_nodes import keep_ingress_address
from ..k3s.blueprint import Blueprint
from ..k3s.snapshots.snapshot_upload import check_file
from ..preview.report import announce, outlook_of
from ..preview.setting_changes import Outlook
from ..preview.settings_record import compare_settings
from ..settings.model import AddonsSettings, Settings
from ..settings.pools import Pool
from ..settings.values.manifests import Identity
from ..state.names import FOUND, PREPARE
from .chart_values import check_traefik_values
from .contents.edits import Edits
from .contents.survey import survey
from .facts import Facts, gather, servers_to_replace
from .guards.contents import check_contents, held_fields, taken_over
from .guards.k3s import check_immutable
from .guards.protection import check_protected_contents
from .guards.versions import check_version
from .guards.volumes import check_passphrase
from .k3s_facts import gather_k3s
from .lookups import Record, look_up_passphrase
from .verdict import judge, judge_servers, note_silence, pronounce

# Pulumi comes to all the servers of one `up` within this time.
SECONDS_BETWEEN_ORDERS = 5


@dataclass(frozen=True)
class Clearance:
    """What a cluster that has passed the gate must know of what the gate has found."""

    plan: Plan
    facts: Facts | None = None  # None in a refresh or a destroy.
    _unforeseen: list[str] = field(default_factory=list)

    @property
    def api_was_silent(self) -> bool:
        return bool(self.facts and self.facts.contents.silence)

    @property
    def held_fields(self) -> Mapping[Identity, Mapping[str, Any]]:
        return held_fields(self.facts.edits, self.facts.contents) if self.facts else {}

    @property
    def taken_over(self) -> Sequence[str]:
        return taken_over(self.facts.edits, self.facts.contents) if self.facts else []

    async def review_order(self, server: str) -> None:
        """Judges a replacement that `pulumi up --replace` has asked for, as no program can see that flag."""
        facts = self.facts
        if not (facts and (key := next((k for k, each in facts.servers.kept.items() if each.name == server), None))):
            return
        self._unforeseen.append(server)
        running = {str(each.id) for each in self.plan.existing if each.status != "off"}
        if any(each.id not in running for each in facts.servers.kept.values() if each.name != server):
            await asyncio.sleep(SECONDS_BETWEEN_ORDERS)  # The dead server may be replaced too.
        servers = ServerChanges.of(facts.scope, self.plan, [*servers_to_replace(), *self._unforeseen])
        refuse(each for each in judge_servers(replace(facts, servers=servers)) if not isinstance(each, Caution))
        log.warn(
            f"This replaces {key}: it leaves once its successor has joined, and its disk is lost.", facts.scope.parent
        )


def pass_cluster(
    scope: Scope, client: HetznerClient, owner: str, settings: Settings, pools: Sequence[Pool]
) -> Clearance:
    """Takes a `K3sCluster` through the gate. `scope` is the scope of the cluster's generation."""
    if scope.stored.is_hidden:
        return Clearance(make_plan(scope, settings, pools, Inventory()))

    async def plan_servers() -> Plan:
        inventory = await take_inventory(client, owner, settings)
        plan = make_plan(scope, settings, keep_ingress_address(inventory, settings, pools), inventory)
        most = os.environ.get(AT_A_TIME_VARIABLE)
        return a_few_at_a_time(scope, plan, int(most)) if most else plan

    async def run() -> Clearance:
        edits, planning = Edits.of(scope, Wanted.of_cluster(settings)), asyncio.ensure_future(plan_servers())
        facts = await gather(scope, client, owner, settings, edits, planning=planning, surveying=survey(scope, edits))
        plan = facts.plan
        pronounce(scope, judge(facts))
        nodes = {pool.path: pool.node_names for pool in plan.pools}
        outlook = outlook_of(plan, facts.servers, facts.k3s.running_pools, is_upgrade=facts.k3s.is_upgrade)
        facts.diff.tell(scope, nodes, outlook)
        await announce(scope, client, owner, plan, facts.servers, facts.diff.paths)
        return Clearance(plan, facts)

    return block_on(run())


def pass_bootstrap(scope: Scope, blueprint: Blueprint, hosts: Mapping[str, Sequence[str]]) -> Blueprint:
    """Returns the blueprint, with whether the API was silent. `hosts` has each host's name, by its setting's path."""

    async def run() -> Blueprint:
        settings = blueprint.settings
        first_steps = [scope.name(f"{each.key}-{PREPARE}") for each in blueprint.hosts]
        adds_nodes = any(not scope.stored.get("Command", step) for step in first_steps)
        is_founded = scope.stored.get("Command", scope.name(FOUND)) is not None
        k3s, contents, diff, bad_file = await asyncio.gather(
            gather_k3s(scope, settings, blueprint.frozen, adds_nodes=adds_nodes),
            survey(scope, Edits(Wanted({}, {}), {}, {}, {}, {})),
            compare_settings(scope, settings),
            check_file(None if is_founded else blueprint.restore),
        )
        pronounce(scope, [*bad_file, *check_immutable(k3s), *check_version(k3s, settings), *note_silence(contents)])
        diff.tell(scope, hosts, Outlook(is_upgrade=k3s.is_upgrade))
        return replace(blueprint, api_was_silent=bool(contents.silence))

    return blueprint if scope.stored.is_hidden else block_on(run())


def pass_addons(
    scope: Scope,
    client: HetznerClient | None,
    settings: AddonsSettings,
    is_ours: Callable[[Record], bool],
    *,
    ingress_nodes: int,
    is_restored: bool,
) -> None:
    """Takes `HetznerAddons` through the gate. `is_ours` says whether a volume belongs to this cluster."""

    async def run() -> None:
        edits = Edits.of(scope, Wanted.of_addons(settings))
        passphrase, contents = await asyncio.gather(
            look_up_passphrase(scope, client, settings.csi, is_ours), survey(scope, edits)
        )
        problems = [*check_passphrase(passphrase, settings.csi, "csi", is_restored=is_restored)]
        problems += await check_traefik_values(settings.traefik, ingress_nodes, "")
        pronounce(scope, [*problems, *check_protected_contents(edits), *check_contents(edits, contents, ())])

    if not scope.stored.is_hidden:
        block_on(run())
