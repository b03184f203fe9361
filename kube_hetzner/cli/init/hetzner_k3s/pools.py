"""`masters_pool` and `worker_node_pools`, and the images of their nodes."""

import re

from ..converting.conversion import Conversion
from ..converting.old_config import Part
from .node_setup import IGNORED_IF_AUTOSCALED, carry_setup

_DEFAULT_LOCATION = "fsn1"
_GROWS = "The root partition always fills the disk."


def carry_pools(top: Part, new: Conversion) -> None:
    pools = {"control_plane": top.section("masters_pool")}
    _carry_masters(top, pools["control_plane"], new)
    for number, pool in enumerate(top.sections("worker_node_pools")):
        if "external" in pool:
            pool.leave_out_whole("Dedicated servers need network.vswitch. List them as the hosts of a pool.")
            continue
        path = f"node_pools.{_name(pool, number, new)}"
        if path in pools:
            pool.refuse("name", f"comes to the same as {pools[path].path('name')}. Rename one of the two.")
        pools[path] = pool
        _carry_workers(top, pool, path, new)
    for path, pool in pools.items():
        _carry_nodes(pool, path, new)
    autoscaled = [path for path, pool in pools.items() if path != "control_plane" and _is_autoscaled(pool)]
    _carry_images(top, pools, autoscaled, new)
    carry_setup(top, pools, autoscaled, new)
    top.ignore("k3s_upgrade_concurrency")
    top.leave_out("grow_root_partition_automatically", _GROWS, unless=True)

    if top.section("addons").section("traefik").flag("enabled", False) and not _has_room_for_ingress(top, pools):
        new.put("ingress.pools", ["control-plane"], "addons.traefik")
        new.differs("Traefik runs on the control planes, as no static worker is free of taints. See ingress.pools.")


def _carry_masters(top: Part, masters: Part, new: Conversion) -> None:
    key = "locations"
    locations = masters.texts(key, [_DEFAULT_LOCATION]) or [_DEFAULT_LOCATION]
    masters.ignore("name")
    new.put("location", locations[0], masters.path(key), needed=True)
    new.put("control_plane.count", masters.number("instance_count", 1), masters.path("instance_count"), needed=True)
    if len(set(locations)) > 1:
        new.put("control_plane.locations", locations, masters.path(key), needed=True)
    key = "schedule_workloads_on_masters"
    new.put("control_plane.schedulable", top.flag(key, False), key, needed=True)


def _name(pool: Part, number: int, new: Conversion) -> str:
    given = pool.text("name")
    name = re.sub(r"[^a-z0-9]+", "-", given.lower()).strip("-") or f"pool-{number}"
    if name != given:
        new.differs(f"{pool.place} is named {name}, as a pool's name has only lower-case letters, digits and hyphens.")
    return name


def _carry_workers(top: Part, pool: Part, path: str, new: Conversion) -> None:
    scaling = pool.section("autoscaling")
    if _is_autoscaled(pool):
        limits = {"min": scaling.number("min_instances", 0), "max": scaling.number("max_instances", 0)}
        new.put(f"{path}.autoscale", limits, scaling.place, needed=True)
        pool.ignore("instance_count")  # It has no effect there either.
    else:
        new.put(f"{path}.count", pool.number("instance_count", 1), pool.place, needed=True)
        scaling.ignore("min_instances", "max_instances")
    new.put(f"{path}.location", pool.text("location", _DEFAULT_LOCATION), pool.path("location"), needed=True)
    if (at_once := top.number("k3s_upgrade_concurrency", 1)) != 1:
        new.put(f"{path}.max_unavailable", at_once, "k3s_upgrade_concurrency")


def _carry_nodes(pool: Part, path: str, new: Conversion) -> None:
    if not pool.text("instance_type"):
        pool.refuse("instance_type", "is missing. Add it, or check the indentation.")
    new.put(f"{path}.server_type", pool.text("instance_type"), pool.path("instance_type"))
    for label in filter(_is_whole, pool.sections("labels")):
        new.put([*path.split("."), "labels", label.text("key")], label.text("value"), label.place)
    for taint in filter(_is_whole, pool.sections("taints")):
        value, _, effect = taint.text("value").partition(":")
        new.add(f"{path}.taints", f"{taint.text('key')}={value}:{effect or 'NoSchedule'}", taint.place)
    pool.leave_out("legacy_instance_type", "Servers are named after their pool.")
    pool.leave_out("include_cluster_name_as_prefix", "Every server's name starts with the cluster's.", unless=True)
    pool.leave_out("grow_root_partition_automatically", _GROWS, unless=True)


def _is_whole(pair: Part) -> bool:
    if not (is_whole := "key" in pair and "value" in pair):
        pair.leave_out_whole("It lacks its key or its value, so hetzner-k3s skips it too.")
    return is_whole


def _carry_images(top: Part, pools: dict[str, Part], autoscaled: list[str], new: Conversion) -> None:
    is_another_system = top.text("snapshot_os", "default") != "default"

    def carry(part: Part, key: str, path: str) -> None:
        if is_another_system and part.text(key).isdigit():
            part.leave_out(key, "Nodes run Ubuntu or Debian.")
        else:
            new.put(path, part.text(key), part.path(key))

    top.leave_out("snapshot_os", "Nodes run Ubuntu or Debian.", unless="default")
    top.ignore("autoscaling_image")
    carry(top, "image", "image")
    for path, pool in pools.items():
        if path in autoscaled:
            pool.leave_out("image", IGNORED_IF_AUTOSCALED)
            carry(top, "autoscaling_image", f"{path}.image")
        else:
            carry(pool, "image", f"{path}.image")


def _is_autoscaled(pool: Part) -> bool:
    return pool.section("autoscaling").flag("enabled", False)


def _has_room_for_ingress(top: Part, pools: dict[str, Part]) -> bool:
    workers = (pool for path, pool in pools.items() if path != "control_plane" and not _is_autoscaled(pool))
    return top.flag("schedule_workloads_on_masters", False) or any(
        pool.number("instance_count", 1) and not pool.sections("taints") for pool in workers
    )
