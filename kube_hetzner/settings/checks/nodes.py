"""The pools: their names, places and options."""

import math
import re
from collections.abc import Iterator, Sequence

from ...common.names import CONTROL_PLANE
from ...common.option_values import disabled_parts
from ...errors import Problem
from ..k3s_options import is_server_only
from ..model import Nodes, Settings
from ..pools import PLACEMENT_GROUP_SIZE, Pool
from ..values.fields import NETWORK_ZONES
from ..values.kubernetes import CONTROL_PLANE_TAINT, admits_coredns
from ..values.reading import DNS_LABEL
from .options import server_layers

MAX_NODE_NAME = 63
MAX_PLACEMENT_GROUPS = 50
STATIC_SUFFIX = "1a2b3c4"  # What Pulumi adds to a server's logical name.
# The length of our node group's id, and of the id that the autoscaler adds for each server.
AUTOSCALED_SUFFIX = "1a2b3c4d5e-1a2b3c4d5e6f7a8b"
KUBERNETES_OWN = r"(.*\.)?(kubernetes|k8s)\.io/.*"
NODES_MAY_SET = r"(.*\.)?(kubelet|node)\.kubernetes\.io/.*"


def host_names(name: str, settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if not re.fullmatch(DNS_LABEL, name):
        yield Problem("name", f"{name!r} cannot start a host name. Use lower-case letters, digits and inner hyphens.")
        return
    prefix = f"{name}-g{settings.generation}" if settings.generation else name
    for pool in (pool for pool in pools if not pool.hosts):
        node = f"{prefix}-{pool.key(max(pool.count - 1, 0))}-{STATIC_SUFFIX}"
        node = f"{name}-{pool.name}-{AUTOSCALED_SUFFIX}" if pool.autoscale else node
        if (excess := len(node) - MAX_NODE_NAME) > 0:
            path, what = ("name", "cluster") if pool.is_control_plane else (pool.path, "pool")
            yield Problem(path, f"makes node names too long ({node}). Shorten the {what}'s name by {excess}.")


def pool_names(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    for name in settings.node_pools:
        path = f"node_pools.{name or repr(name)}"
        if name == CONTROL_PLANE:
            yield Problem(path, "is a reserved name. Use the control_plane setting, or another name.")
        elif not re.fullmatch(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?", name):
            yield Problem(path, f"{name!r} is not a usable name. Use lower-case letters, digits and inner hyphens.")


def zones(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    zone = NETWORK_ZONES[settings.location]
    sections: dict[str, Nodes] = {"control_plane": settings.control_plane}
    sections |= {f"node_pools.{name}": pool for name, pool in settings.node_pools.items()}
    for path, nodes in sections.items():
        if nodes.location and nodes.locations:
            yield Problem(path, "has both location and locations. Keep one.")
        field, locations = ("location", [nodes.location]) if nodes.location else ("locations", nodes.locations)
        for location in locations:
            if NETWORK_ZONES[location] != zone:
                yield Problem(
                    f"{path}.{field}",
                    f"{location} is in {NETWORK_ZONES[location]}, but the cluster's location ({settings.location}) is "
                    f"in {zone}, and a network spans one zone. Change one of the two.",
                )


def options(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    for pool in pools[1:]:
        for option in filter(is_server_only, pool.k3s_config):
            yield Problem(
                f"{pool.path}.k3s_config.{option}",
                "is an option of control planes. Move it to the top-level k3s_config.",
            )


def room_for_dns(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    disabled = [part for options in server_layers(settings).values() for part in disabled_parts(options)]
    if "coredns" not in disabled and not any(pool.static_nodes and admits_coredns(pool.taints) for pool in pools):
        yield Problem(
            "control_plane.taints",
            "keep CoreDNS off the control plane, and no other static node takes it, so the cluster would have no DNS. "
            "Remove them, or add a pool with a node and no taint.",
        )


def schedulable(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    nodes, closed = settings.control_plane, (CONTROL_PLANE_TAINT.key, CONTROL_PLANE_TAINT.effect)
    if nodes.schedulable and any((taint.key, taint.effect) == closed for taint in nodes.taints):
        message = f"is true, but the taint {CONTROL_PLANE_TAINT} in control_plane.taints keeps workloads off."
        yield Problem("control_plane.schedulable", f"{message} Keep one of the two.")


def placement_groups(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    # One more placement group, which is empty, carries the label of the restore guard.
    if (count := 1 + sum(math.ceil(pool.count / PLACEMENT_GROUP_SIZE) for pool in pools)) > MAX_PLACEMENT_GROUPS:
        yield Problem(
            "node_pools",
            f"need {count} placement groups, at least one for each pool, but a Hetzner project holds "
            f"{MAX_PLACEMENT_GROUPS}. Use fewer pools.",
        )


def autoscaling(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    for pool in pools:
        if not pool.autoscale:
            continue
        path = f"{pool.path}.autoscale"
        if "count" in settings.node_pools[pool.name].model_fields_set:
            yield Problem(pool.path, "has both count and autoscale. Keep one.")
        if pool.autoscale.min > pool.autoscale.max:
            yield Problem(path, f"has a min of {pool.autoscale.min}, above its max of {pool.autoscale.max}. Swap them.")
        if not settings.addons.ccm.enabled:
            yield Problem(path, "needs the CCM, which tells the autoscaler each node's server. Turn addons.ccm on.")
        for key in pool.labels:
            if re.fullmatch(KUBERNETES_OWN, key) and not re.fullmatch(NODES_MAY_SET, key):
                yield Problem(
                    f"{pool.path}.labels.{key}",
                    "is a label that a node may not give itself, as an autoscaled one must. Use another prefix.",
                )
