"""Lets a stack's resources move on to a cluster that has been rebuilt.

Pulumi replaces them, since their provider is new, and would then fail to delete the old copies from a cluster
that is gone. A standing `deleted_with` would also skip them when this stack alone is destroyed, so a state migration
sets it only on the resources that belong to a former cluster.
"""

import re
from typing import Any

import pulumi

from ..engine.sdk import has_engine


def forget_on_rebuild(providers: str, *, current: str) -> None:
    """Makes Pulumi skip the deletion of resources whose provider has a matching name and is not the `current` one."""
    if not has_engine():
        return

    def mark(state: dict[str, Any]) -> dict[str, Any]:
        provider = state.get("provider", "").rpartition("::")[0]
        name = provider.rpartition("::")[2]
        if state.get("deletedWith"):  # And Pulumi refuses any migration while a killed `up` has operations pending.
            return state
        return state | {"deletedWith": provider} if name != current and re.fullmatch(providers, name) else state

    def migrate(args: pulumi.StateMigrationArgs) -> pulumi.StateMigrationResult | None:
        marked = [mark(state) for state in args.old_state]
        return pulumi.StateMigrationResult(marked) if marked != args.old_state else None

    def attach(args: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult | None:
        if not args.type_.startswith("kubernetes:"):
            return None
        opts = args.opts.merge(pulumi.ResourceOptions(state_migrations=[migrate]))
        return pulumi.ResourceTransformationResult(args.props, opts)

    pulumi.runtime.register_stack_transformation(attach)
