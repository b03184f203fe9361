"""Two steps that come before the rollout, and reach other nodes from the coordinator."""

from collections.abc import Sequence

from pulumi import Resource

from .. import steps
from ..config.group_config import GroupConfig
from .coordinator import Coordinator
from .node import Node


def distribute_ssh_keys(
    coordinator: Coordinator, config: GroupConfig, access: steps.Data, after: steps.Prerequisites
) -> Resource:
    """The rollout stops at the first dead node, and a revoked key must not stay on the living ones behind it."""
    return coordinator.run("keys", {"authorized-keys": config.files["authorized-keys"]}, context=access, after=after)


def prepare_for_restarts(
    coordinator: Coordinator, staying: Sequence[Node], context: steps.Data, after: steps.Prerequisites
) -> Resource:
    """Joins the replacement of a dead control plane, and upgrades those that leave, which have no `roll`."""
    files = staying[0].group.files
    desired = {"version": files["version"], "wanted": steps.lines([node.host.name for node in staying])}
    context = {**context, **{name: files[name] for name in ("role", "config.yaml", "download-url", "snapshot-prefix")}}
    return coordinator.run("before-restart", desired, context=context, after=after, with_controller=True)
