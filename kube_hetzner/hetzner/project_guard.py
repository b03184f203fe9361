"""Refuses a token of another Hetzner project than the one that the cluster runs in."""

import contextlib
from collections.abc import Mapping
from typing import Any

from pulumi import Output, ResourceHook, ResourceHookArgs, ResourceHookBinding, ResourceHookOptions

from ..engine.scope import Scope
from ..engine.sdk import has_engine, value_of
from ..errors import KubeHetznerError, Problem, SettingsError
from .client import HetznerClient
from .labels import OWNER_LABEL


def refuse_another_project(scope: Scope, owner: Output[str]) -> ResourceHookBinding | None:
    """Hooks that check a new token before the state stores it.

    With a stored token that sees no server, a refresh would drop every server from the state.
    """

    async def sees_the_cluster(inputs: Mapping[str, Any] | None) -> bool:
        client, selector = HetznerClient((inputs or {})["token"], None), f"{OWNER_LABEL}={await value_of(owner)}"
        return bool(await client.request(lambda api: api.all("firewalls", selector)))

    async def check(args: ResourceHookArgs) -> None:
        if not (args.new_inputs or {}).get("token") or await sees_the_cluster(args.new_inputs):
            return
        is_elsewhere = False
        with contextlib.suppress(KubeHetznerError):  # A token that was revoked, or never worked, tells nothing.
            is_elsewhere = await sees_the_cluster(args.old_inputs)
        if is_elsewhere:
            message = (
                "belongs to another Hetzner project than the one that this cluster runs in. Use a token of the "
                "cluster's project. If you mean to move the cluster, destroy it first."
            )
            raise SettingsError([Problem("hcloud_token", message)])

    if not has_engine():
        return None
    hook = ResourceHook(scope.name("same-project"), check, ResourceHookOptions(on_dry_run=True))
    return ResourceHookBinding(before_update=[hook])
