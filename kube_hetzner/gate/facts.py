"""All that the gate knows about a `K3sCluster`: its settings, its state, its Hetzner project and its contents."""

import asyncio
import os
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass

from ..common.names import REPLACING_VARIABLE
from ..engine.scope import Scope
from ..engine.sdk import is_protected
from ..errors import Problem
from ..hetzner.api.client import HetznerClient
from ..hetzner.network.private_network import frozen_network
from ..hetzner.planning.changes import ServerChanges
from ..hetzner.planning.plan import Plan
from ..hetzner.servers.dedicated import frozen_hosts
from ..k3s.config.immutable import frozen_in_a_cluster
from ..k3s.snapshots.snapshot_upload import check_file
from ..preview.settings_record import SettingsDiff, compare_settings
from ..settings.model import Settings
from ..settings.values.fields import NETWORK_ZONES
from ..state.names import FOUND
from .backups.survey import BackupFacts, survey_backups
from .chart_values import check_chart_values
from .contents.edits import Edits
from .contents.survey import Contents
from .k3s_facts import K3sFacts, gather_k3s
from .lookups import Lookups, look_up
from .user_data import check_user_data


@dataclass(frozen=True)
class Facts:
    scope: Scope  # The scope of the cluster's generation. It has the state.
    owner: str
    plan: Plan  # It has the settings and the inventory.
    servers: ServerChanges
    edits: Edits
    lookups: Lookups
    contents: Contents
    k3s: K3sFacts
    diff: SettingsDiff
    backups: BackupFacts
    is_protected: bool  # By the setting, or by Pulumi's resource option.
    # What is wrong with inputs that only the gate can wait for: the values of outputs, and a snapshot's file.
    bad_inputs: Sequence[Problem]

    @property
    def settings(self) -> Settings:
        return self.plan.settings


async def gather(
    scope: Scope,
    client: HetznerClient,
    owner: str,
    settings: Settings,
    edits: Edits,
    *,
    planning: asyncio.Future[Plan],
    surveying: Awaitable[Contents],
) -> Facts:
    """Asks all other questions while the inventory is taken and the cluster is surveyed."""

    async def servers_and_k3s() -> tuple[ServerChanges, K3sFacts]:
        plan = await planning
        servers = ServerChanges.of(scope, plan, servers_to_replace())
        network = frozen_network(settings.network, NETWORK_ZONES[settings.location])
        frozen = [*network, *frozen_in_a_cluster(settings), *frozen_hosts(settings, plan.pools)]
        return servers, await gather_k3s(scope, settings, frozen, adds_nodes=bool(servers.ordered))

    is_founded = scope.stored.get("Command", scope.name(FOUND)) is not None
    plan, contents, (servers, k3s), lookups, diff, bad_file = await asyncio.gather(
        planning,
        surveying,
        servers_and_k3s(),
        look_up(scope, client, owner, settings, planning),
        compare_settings(scope.of_generation(0), settings),
        check_file(None if is_founded else settings.restore),
    )
    protected = settings.protect or is_protected(scope.parent)
    bad_inputs = await check_user_data(settings, plan.pools) + await check_chart_values(settings, plan.pools) + bad_file
    backups = await survey_backups(scope, owner, settings, diff.paths)
    return Facts(scope, owner, plan, servers, edits, lookups, contents, k3s, diff, backups, protected, bad_inputs)


def servers_to_replace() -> list[str]:
    """Returns the logical names of the servers that `kube-hetzner replace` was asked for."""
    return os.environ.get(REPLACING_VARIABLE, "").split(",")
