"""The pools of control planes, of agents and of autoscaled nodes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..converting.conversion import Conversion
from ..converting.old_config import Part
from .switches import either, is_on

_CONTROL_PLANES = "control_plane_nodepools"
_NO_NODES = "It has no nodes. A pool can be added to nodePools at any time."
_NOT_SHARED = "The control planes are one pool here, which gets only what all of them had."


class Layout(NamedTuple):
    """What the other settings need to know about the nodes."""

    is_single_node: bool
    has_private_nodes: bool
    has_room_for_ingress: bool


class _Nodes(NamedTuple):
    """Nodes that are alike: a pool with a count, or one entry of a pool's `nodes`."""

    pool: Part
    own: Part  # The entry, or else the pool again.
    name: str
    size: int

    def part_with(self, key: str) -> Part:
        """Returns the part whose value holds for these nodes."""
        if key not in self.own and key not in self.pool:
            self.pool.refuse(key, "is missing. Add it.")
        self.pool.ignore(key)
        return self.own if key in self.own else self.pool

    def text(self, key: str) -> str:
        return self.part_with(key).text(key)

    def listed(self, key: str) -> dict[str, str]:
        """Returns the items of a list, each with its place. A node adds its labels and taints to those of its pool."""
        parts = [self.own] if key == "kubelet_args" else [self.pool, self.own]
        return {item: f"{part.path(key)}[{n}]" for part in parts for n, item in enumerate(part.texts(key)) if item}

    def annotations(self) -> dict[str, str]:
        sections = [part.section("annotations") for part in (self.pool, self.own)]
        return {key: section.text(key) for section in sections for key in section}


def carry_pools(top: Part, new: Conversion) -> Layout:
    control_planes = [*_static_nodes(top.sections(_CONTROL_PLANES))]
    agents = [*_static_nodes(top.sections("agent_nodepools"))]
    autoscaled = [*_autoscaled_nodes(top.sections("autoscaler_nodepools"))]
    everything = [*control_planes, *agents, *autoscaled]
    is_single_node = sum(nodes.size for nodes in everything) == 1
    is_schedulable = top.flag("allow_scheduling_on_control_plane", False) or is_single_node

    _carry_control_planes(top, control_planes, new)
    new.put("control_plane.schedulable", is_schedulable, "allow_scheduling_on_control_plane", needed=True)
    paths = _paths([*agents, *autoscaled], new)
    for path, nodes in zip(paths, agents, strict=False):
        new.put(f"{path}.count", nodes.size, nodes.own.place, needed=True)
        _carry_alike([nodes], path, new)
        _carry_worker(top, nodes, path, "agent", new)
    for path, nodes in zip(paths[len(agents) :], autoscaled, strict=True):
        _carry_autoscaled(nodes, path, new)
        _carry_worker(top, nodes, path, "autoscaler", new)

    parts = [part for nodes in everything for part in (nodes.pool, nodes.own)]
    is_public = [is_on(part, "enable_public_ipv4", "disable_ipv4") for part in parts]
    is_public.append(is_on(top, "autoscaler_enable_public_ipv4", "autoscaler_disable_ipv4") or not autoscaled)
    has_room = is_schedulable or any(not nodes.listed("taints") for nodes in agents)
    return Layout(is_single_node, not all(is_public), has_room)


def _static_nodes(pools: Sequence[Part]) -> Iterator[_Nodes]:
    for pool in pools:
        entries, name = pool.section("nodes"), pool.text("name")
        found = [_Nodes(pool, entries.section(key), f"{name}-{key}", 1) for key in entries]
        if "nodes" not in pool and "count" not in pool:
            pool.refuse("count", "is missing. Add it.")
        if count := pool.number("count", 0):
            found.append(_Nodes(pool, pool, name, count))
        if not found:
            pool.leave_out_whole(_NO_NODES)
        yield from found


def _autoscaled_nodes(pools: Sequence[Part]) -> Iterator[_Nodes]:
    for pool in pools:
        if "max_nodes" not in pool:
            pool.refuse("max_nodes", "is missing. Add it.")
        if size := pool.number("max_nodes", 0):
            yield _Nodes(pool, pool, pool.text("name"), size)
        else:
            pool.leave_out_whole(_NO_NODES)


def _carry_control_planes(top: Part, groups: Sequence[_Nodes], new: Conversion) -> None:
    if not groups:
        top.refuse(_CONTROL_PLANES, "has no node. Give a pool a count of 1 or more.")
    if len({nodes.text("server_type") for nodes in groups}) > 1:
        top.refuse(_CONTROL_PLANES, "has several server types, and control planes have one here. Choose it in a copy.")
    count = sum(nodes.size for nodes in groups)
    new.put("control_plane.count", count, _CONTROL_PLANES, needed=True)

    # Nodes take the locations in turn, so a location is repeated only if it has more nodes than the others.
    locations = [nodes.text("location") for nodes in groups for _ in range(min(nodes.size, 100))]
    distinct = list(dict.fromkeys(locations))
    key = "load_balancer_location"
    new.put("location", top.text(key) or distinct[0], key if key in top else _CONTROL_PLANES, needed=True)
    if len(distinct) == 1:
        new.put("control_plane.location", distinct[0], _CONTROL_PLANES, needed=True)
    else:
        is_even = len(set(map(locations.count, distinct))) == 1
        new.put("control_plane.locations", distinct if is_even else locations, _CONTROL_PLANES, needed=True)
    _carry_alike(groups, "control_plane", new)
    _carry_options(top, groups, "control_plane", "control_plane", new)


def _paths(workers: Sequence[_Nodes], new: Conversion) -> list[str]:
    taken: dict[str, _Nodes] = {}
    for nodes in workers:
        if not (name := re.sub(r"[^a-z0-9]+", "-", nodes.name.lower()).strip("-")):
            nodes.pool.refuse("name", "is missing. Add it.")
        if name in taken:
            nodes.pool.refuse("name", f"comes to the same as {taken[name].pool.path('name')}. Rename one of the two.")
        if nodes.own is not nodes.pool:
            new.differs("Each entry of a pool's nodes is a pool of its own, as all nodes of a pool are alike here.")
        taken[name] = nodes
    return [f"node_pools.{name}" for name in taken]


def _carry_worker(top: Part, nodes: _Nodes, path: str, role: str, new: Conversion) -> None:
    new.put(f"{path}.location", nodes.text("location"), nodes.part_with("location").path("location"), needed=True)
    _carry_options(top, [nodes], path, role, new)


def _carry_alike(groups: Sequence[_Nodes], path: str, new: Conversion) -> None:
    """Carries over the server type, labels, taints and annotations that all these nodes have."""
    _carry_type_and_annotations(groups, path, new)
    for label, origin in _shared(groups, "labels").items():
        key, _, value = label.partition("=")
        new.put([*path.split("."), "labels", key], value, origin)
    for taint, origin in _shared(groups, "taints").items():
        new.add(f"{path}.taints", taint, origin)


def _carry_autoscaled(nodes: _Nodes, path: str, new: Conversion) -> None:
    pool = nodes.pool
    new.put(f"{path}.autoscale", {"min": pool.number("min_nodes", 0), "max": nodes.size}, pool.place, needed=True)
    _carry_type_and_annotations([nodes], path, new)
    for key in (labels := pool.section("labels")):
        new.put([*path.split("."), "labels", key], labels.text(key), labels.path(key))
    for taint in pool.sections("taints"):
        new.add(f"{path}.taints", f"{taint.text('key')}={taint.text('value')}:{taint.text('effect')}", taint.place)


def _carry_type_and_annotations(groups: Sequence[_Nodes], path: str, new: Conversion) -> None:
    first = groups[0]
    new.put(f"{path}.server_type", first.text("server_type"), first.part_with("server_type").path("server_type"))
    for nodes in groups:
        for key, value in nodes.annotations().items():
            if any(other.annotations().get(key) != value for other in groups):
                nodes.own.tell(nodes.own.path("annotations"), _NOT_SHARED)
            elif nodes is first:
                new.put([*path.split("."), "annotations", key], value, nodes.own.path("annotations"))


def _carry_options(top: Part, groups: Sequence[_Nodes], path: str, role: str, new: Conversion) -> None:
    """Carries over k3s's options for these nodes, with the kubelet's arguments in the order that the module has."""
    arguments = _shared(groups, "kubelet_args")
    for scope in ("global", role):
        key = either(top, f"{scope}_kubelet_args", f"k3s_{scope}_kubelet_args")
        arguments |= {argument: f"{key}[{n}]" for n, argument in enumerate(top.texts(key))}
    custom = top.section("control_planes_custom_config" if role == "control_plane" else "agent_nodes_custom_config")
    # The module's own options give way to the custom ones, lists included.
    for argument, origin in arguments.items() if "kubelet-arg" not in custom else ():
        if new.is_free_of_secrets(argument, origin):
            new.add(f"{path}.k3s_config.kubelet-arg", argument, origin)
    for key in custom:
        if new.is_free_of_secrets(f"{key}={custom.value(key)}", custom.path(key)):
            new.put([*path.split("."), "k3s_config", key], custom.value(key), custom.path(key))


def _shared(groups: Sequence[_Nodes], key: str) -> dict[str, str]:
    lists = [nodes.listed(key) for nodes in groups]
    shared = {item: origin for item, origin in lists[0].items() if all(item in each for each in lists)}
    for origin in (origin for each in lists for item, origin in each.items() if item not in shared):
        groups[0].pool.tell(origin, _NOT_SHARED)
    return shared
