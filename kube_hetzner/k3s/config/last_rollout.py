"""What the nodes last ran, so that a later run can refuse a step that k3s cannot take, and tell of restarts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pulumi import Input, Output, Resource, Stash, log

from ...common.names import CONTROL_PLANE
from ...engine.outputs import known_or_unknown, resolved
from ...engine.scope import Scope
from ...engine.stashes import keep, record
from ...lifecycle.versions import minor
from ...settings.model import INITIAL_DEFAULTS, K3sSettings
from ...state.names import APPLIED
from ...state.upgrades import has_digest_changed
from ..blueprint import Blueprint
from .group_config import GroupConfig

# Holds the version for when none is set: the last that was, or else the default that the cluster was created with.
KEPT_VERSION = "default-k3s-version"


def kept_version(scope: Scope) -> Output[str]:
    return keep(scope, KEPT_VERSION, INITIAL_DEFAULTS["k3s_version"]).input


def wanted_version(scope: Scope, settings: K3sSettings) -> str:
    """Returns the version that `kept_version` or the setting will give."""
    return settings.k3s_version or scope.stored.last_value(scope.name(KEPT_VERSION)) or INITIAL_DEFAULTS["k3s_version"]


def last_rollout(scope: Scope) -> Mapping[str, Any]:
    """Returns the `version` and the `pools` of the last rollout that reached every node, or an empty mapping."""
    return scope.stored.last_record(scope.name(APPLIED)) or {}


def is_new_minor(scope: Scope, settings: K3sSettings) -> bool:
    running = last_rollout(scope).get("version")
    return running is not None and minor(wanted_version(scope, settings)) > minor(running)


def record_rollout(
    scope: Scope, blueprint: Blueprint, version: Input[str], groups: Sequence[GroupConfig], after: Sequence[Resource]
) -> Resource:
    """Records the version once every node runs it. Any sooner, and a mistyped version could not be taken back."""
    applied = record(scope, APPLIED, {"version": version, "pools": _pools(groups)}, after=after)
    if blueprint.settings.k3s_version is None:
        return applied
    return Stash(scope.name(KEPT_VERSION), input=version, opts=scope.options(depends_on=[applied]))


def tell_of_restarts(scope: Scope, blueprint: Blueprint, groups: Sequence[GroupConfig]) -> Output[None]:
    """Resolves once the restarts are in the log. The gate cannot tell of them, as they follow from rendered files."""

    def tell(pools: Mapping[str, Any]) -> None:
        for risk in restart_risks(last_rollout(scope).get("pools", {}), pools, len(blueprint.control_plane.hosts)):
            log.warn(risk, scope.parent)

    return resolved(_pools(groups)).apply(tell)


def _pools(groups: Sequence[GroupConfig]) -> dict[str, Any]:
    return {
        group.name: {what: known_or_unknown(digest) for what, digest in group.digests.items()}
        | {"autoscaled": group.template.template_hash if group.template else None}
        for group in groups
    }


def restart_risks(old: Mapping[str, Any], new: Mapping[str, Any], control_planes: int) -> Iterator[str]:
    def changed(what: str) -> list[str]:
        return [pool for pool in old if pool in new and has_digest_changed(old[pool], new[pool], what)]

    if pools := sorted({*changed("restart"), *changed("files")}):
        outage = " With one control plane, the API is down meanwhile." * (
            CONTROL_PLANE in pools and control_planes == 1
        )
        yield f"This restarts k3s on the nodes of {', '.join(pools)}, in turn. Pods keep running.{outage}"
    if pools := changed("setup"):
        yield f"This applies node_setup again on the nodes of {', '.join(pools)}, with all its commands."
    for pool, was in old.items():
        if was["autoscaled"] and was["autoscaled"] != new.get(pool, {}).get("autoscaled"):
            yield f"This drains and deletes the autoscaled nodes that {pool} has now."
