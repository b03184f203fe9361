"""The third phase: the control planes that exist are changed, and new control planes join, one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from pulumi import Input, Resource

from ...engine.outputs import after
from .. import steps
from ..config.last_rollout import is_new_minor, tell_of_restarts
from ..nodes.node import data_for_peers, roll_in_turn
from ..snapshots.backups import try_backup
from .founding import FoundedCluster


@dataclass(frozen=True)
class ControlPlaneSteps:
    changed: Resource  # The control planes that exist have the new settings, and answer a load balancer's health check.
    joins: Sequence[Resource]  # A step for each control plane, in their order.
    backup: Sequence[Resource]  # The trial snapshot, if there is a bucket.


def update_control_planes(cluster: FoundedCluster) -> ControlPlaneSteps:
    nodes = cluster.nodes
    scope, blueprint = nodes.scope, nodes.blueprint
    checked: list[Input[Resource]] = [each.store(scope, once=cluster.init_step) for each in blueprint.frozen]
    checked.append(after(cluster.init_step, tell_of_restarts(scope, blueprint, nodes.configs)))
    before_restarts = [
        _distribute_ssh_keys(cluster, after=checked),
        _prepare_for_restarts(cluster, after=[*checked, nodes.membership.wanted]),
        *([nodes.gateway.authorize()] if nodes.gateway else []),
    ]
    changed = roll_in_turn(nodes.control_planes, after=before_restarts)[-1]
    joins: list[Resource] = []
    for node in nodes.control_planes:
        joins.append(node.join(cluster.as_server, after=[changed, nodes.membership.wanted, *joins[-1:]]))
    backup = try_backup(scope, cluster.coordinator.login, blueprint.settings.backups, nodes.tokens.salt, joins[-1:])
    return ControlPlaneSteps(changed, joins, backup)


def _distribute_ssh_keys(cluster: FoundedCluster, after: Sequence[Input[Resource]]) -> Resource:
    """Brings the keys to all living nodes. The rollout stops at a dead node, and would leave a revoked key."""
    keys = {"authorized-keys": cluster.nodes.configs[0].files["authorized-keys"]}
    return cluster.coordinator.run("keys", keys, context=cluster.access, after=after)


def _prepare_for_restarts(cluster: FoundedCluster, after: Sequence[Input[Resource]]) -> Resource:
    """Joins a dead control plane's replacement, has all nodes download, and upgrades the control planes that leave."""
    staying, files = cluster.nodes.control_planes, cluster.nodes.configs[0].files
    desired = {"version": files["version"], "wanted": steps.lines([node.host.name for node in staying])}
    context = cluster.access
    if cluster.full_access:
        context = {**cluster.full_access, **data_for_peers(staying, as_server=cluster.as_server, as_agent={})}
    context = {**context, **{name: files[name] for name in ("role", "config.yaml", "download-url", "snapshot-prefix")}}
    settings = cluster.nodes.blueprint.settings
    if is_new_minor(cluster.nodes.scope, settings):
        context |= {"is-new-minor": "", "ignore-removed": steps.lines(settings.ignore_removed)}
    return cluster.coordinator.run("before-restart", desired, context=context, after=after, with_controller=True)
