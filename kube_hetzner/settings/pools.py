"""The pools that the settings ask for, with every inherited value worked out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..common.names import CONTROL_PLANE
from .model import Autoscale, ControlPlane, DedicatedHost, NodePool, NodeSetup, Settings
from .values.kubernetes import CONTROL_PLANE_TAINT, Taint, admits_any_pod

# A group holds ten, and a replacement exists for a while beside its predecessor.
PLACEMENT_GROUP_SIZE = 5


@dataclass(frozen=True)
class Pool:
    name: str
    count: int  # How many servers Pulumi creates, which is 0 for a pool that is autoscaled or lists its hosts.
    autoscale: Autoscale | None
    hosts: Mapping[str, DedicatedHost]
    server_type: str | None
    image: str | None
    locations: Sequence[str]
    labels: Mapping[str, str]
    taints: Sequence[Taint]
    annotations: Mapping[str, str]
    k3s_config: Mapping[str, Any]
    node_setup: NodeSetup
    ingress: bool
    generation: int
    max_unavailable: int

    @property
    def is_control_plane(self) -> bool:
        return self.name == CONTROL_PLANE

    @property
    def max_servers(self) -> int:
        """Returns the most servers that the pool may have in Hetzner Cloud."""
        return self.autoscale.max if self.autoscale else self.count

    @property
    def max_nodes(self) -> int:
        return self.max_servers + len(self.hosts)

    @property
    def static_nodes(self) -> int:
        return self.count + len(self.hosts)

    @property
    def resizes_in_place(self) -> bool:
        """Tells whether to resize, which cuts a whole pool's power but keeps a lone control plane's disk and IP."""
        return self.is_control_plane and self.count == 1

    @property
    def path(self) -> str:
        return "control_plane" if self.is_control_plane else f"node_pools.{self.name or repr(self.name)}"

    @property
    def node_names(self) -> list[str]:
        """Returns what messages call the pool's nodes."""
        static = [*map(self.key, range(self.count)), *self.hosts]
        return [f"the autoscaled nodes of {self.name}"] if self.autoscale else static

    def key(self, index: int) -> str:
        return f"{self.name}-{index}"

    def location(self, index: int) -> str:
        return self.locations[index % len(self.locations)]

    def spread(self, nodes: int) -> Counter[str]:
        """Returns how many of so many nodes each location gets."""
        return Counter(map(self.location, range(nodes)))


def control_plane_taints(taints: Sequence[Taint], *, schedulable: bool) -> list[Taint]:
    already = any((t.key, t.effect) == (CONTROL_PLANE_TAINT.key, CONTROL_PLANE_TAINT.effect) for t in taints)
    return [*taints] if schedulable or already else [*taints, CONTROL_PLANE_TAINT]


def plan_pools(settings: Settings) -> list[Pool]:
    """Returns the control plane, then the other pools by name: their order in the settings means nothing."""

    def pool(name: str, nodes: ControlPlane | NodePool, taints: Sequence[Taint], *, open_to_pods: bool) -> Pool:
        autoscale = nodes.autoscale if isinstance(nodes, NodePool) else None
        hosts = nodes.hosts if isinstance(nodes, NodePool) else None
        return Pool(
            name=name,
            count=0 if autoscale or hosts is not None else nodes.count,
            autoscale=autoscale,
            hosts=dict(sorted((hosts or {}).items())),
            server_type=nodes.server_type,
            image=nodes.image or settings.image,
            locations=nodes.locations or [nodes.location or settings.location],
            labels=nodes.labels,
            taints=taints,
            annotations=nodes.annotations,
            k3s_config=nodes.k3s_config,
            node_setup=nodes.node_setup,
            generation=nodes.generation,
            max_unavailable=nodes.max_unavailable if isinstance(nodes, NodePool) else 1,
            ingress=open_to_pods if settings.ingress.pools is None else name in settings.ingress.pools,
        )

    workers = [
        pool(name, nodes, nodes.taints, open_to_pods=admits_any_pod(nodes.taints))
        for name, nodes in sorted(settings.node_pools.items())
    ]
    control_plane = settings.control_plane
    schedulable = control_plane.schedulable
    if schedulable is None:
        schedulable = not any(worker.static_nodes and admits_any_pod(worker.taints) for worker in workers)
    taints = control_plane_taints(control_plane.taints, schedulable=schedulable)
    return [pool(CONTROL_PLANE, control_plane, taints, open_to_pods=schedulable), *workers]
