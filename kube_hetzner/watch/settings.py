"""What an `up` tells the services, in a Secret."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..common.watch import NAMESPACE, SETTINGS_SECRET
from ..inspection.machines import ClusterMachine
from ..remote.kube_api import KubeApi


@dataclass(frozen=True)
class WatchSettings:
    """Every field is plain JSON."""

    cluster: str
    identity: str  # It tells this cluster's records from those that came with a snapshot of another.
    stack: str
    nodes: Sequence[Mapping[str, Any]]  # The static nodes, each as the fields of a `ClusterMachine`.
    node_groups: Sequence[str]  # The autoscaler's.
    network_id: int
    drain_timeout: int
    hetzner: Mapping[str, Any] | None = field(repr=False)  # The token and the endpoint.
    heals: bool = False
    # Each has an `id`, a `purpose` (`api` or `ingress`), and the names of the `nodes` that can hold it.
    floating_ips: Sequence[Mapping[str, Any]] = ()
    webhook: str | None = field(default=None, repr=False)
    format: str | None = None
    heartbeat: str | None = field(default=None, repr=False)
    # The remaining fields are what `status` reads from the state.
    k3s_options: Mapping[str, Any] = field(default_factory=dict)
    is_protected: bool = False
    releases: Sequence[Sequence[Any]] = ()
    volume_backups: Sequence[Any] | None = None
    bucket: Mapping[str, Any] | None = field(default=None, repr=False)
    # The most seconds for which a schedule that is kept brings no snapshot, and no backup of volumes.
    snapshot_gap: float | None = None
    volume_backup_gap: float | None = None

    @property
    def machines(self) -> list[ClusterMachine]:
        return [ClusterMachine(login=None, **each) for each in self.nodes]

    @property
    def control_planes(self) -> list[ClusterMachine]:
        return [each for each in self.machines if each.is_control_plane]


def read_settings(api: KubeApi) -> WatchSettings:
    if not (secret := api.get(f"/api/v1/namespaces/{NAMESPACE}/secrets/{SETTINGS_SECRET}")):
        raise OSError(f"the Secret {SETTINGS_SECRET} is missing")
    return WatchSettings(**json.loads(base64.b64decode(secret["data"]["settings"])))
