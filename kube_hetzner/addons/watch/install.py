"""The step that installs, changes and removes the services for alerts and healing."""

import dataclasses
import json
from collections.abc import Sequence

from pulumi import Output, Resource
from pulumi_kubernetes.helm.v3 import Release

from ...diagnosis.recorded import VeleroNames
from ...engine.outputs import fingerprint
from ...engine.scope import Scope
from ...engine.stashes import record
from ...hetzner.infrastructure import Infrastructure
from ...k3s import steps
from ...k3s.installation import StartedCluster
from ...settings.model import Settings
from ...state.names import WATCH
from ...watch.settings import WatchSettings
from .description import describe, floating_ips
from .pauses import pause_on_destroy
from .program import program_files


def is_or_was_watched(scope: Scope, settings: Settings) -> bool:
    """Tells whether the cluster has the step. It stays once it exists, as no step on a node has a delete."""
    return bool(_services(settings) or scope.stored.get("Stash", scope.name(WATCH)))


def install_watch(
    scope: Scope,
    cloud: Infrastructure,
    k3s: StartedCluster,
    token: Output[str],
    releases: Sequence[Release],
    volume_backups: VeleroNames | None,
    *,
    after: Sequence[Resource],
) -> list[Resource]:
    settings, services = cloud.settings, _services(cloud.settings)
    if not is_or_was_watched(scope, settings):
        return []
    for_nodes = {"services": steps.lines(services), **steps.in_folder("program", program_files() if services else {})}
    desired = {
        **steps.in_folder("pools/watch", for_nodes),
        "edition": fingerprint([services, program_files()])[:16] if services else "",
        "control-planes": steps.lines([host.name for host in k3s.blueprint.control_plane.hosts]),
    }
    if services:
        described = describe(cloud, k3s, token, releases, volume_backups)
        # The cluster's token keeps a URL from being guessed by the digest of these files.
        desired |= {"settings": described.apply(_as_json), "salt": k3s.token, **k3s.membership.revision}
    step = k3s.coordinator.run("watch", desired, context=k3s.membership.peer_access, after=after)

    is_on = {"alerts": settings.alerts.is_on, "healing": settings.healing.enabled}
    record(scope, WATCH, {**is_on, "floating_ips": floating_ips(cloud)}, after=[step])
    if services:
        pause_on_destroy(scope, k3s, after=step)
    return [step]


def _services(settings: Settings) -> list[str]:
    return [name for name, is_on in (("alerts", settings.alerts.is_on), ("healing", settings.healing.enabled)) if is_on]


def _as_json(described: WatchSettings) -> str:
    return json.dumps(dataclasses.asdict(described), sort_keys=True)
