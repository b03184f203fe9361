"""The private network: one of our own, or a subnet in the user's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Network
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource, ResourceHookBinding

from ..engine.sdk import value_of
from ..engine.stashes import remember_checked
from ..errors import Problem, SettingsError, refuse
from ..settings import model
from ..settings.checks.network import check_ranges
from .project import Project

EVERYWHERE = "0.0.0.0/0"


@dataclass(frozen=True)
class Network:
    id: Output[str]
    cidr: Input[str]
    is_shared: bool  # It is the user's, and outlives the cluster.
    subnet: hcloud.NetworkSubnet
    vswitch: hcloud.NetworkSubnet | None
    sweep: Resource  # Cleans up on destroy. All that uses the network must wait for it, so as to be deleted first.

    @cached_property
    def gateway(self) -> Output[str]:
        return Output.from_input(self.cidr).apply(lambda cidr: str(IPv4Network(cidr)[1]))


def make_network(project: Project, settings: model.Network) -> Network:
    if settings.existing_id is not None:
        return _subnet_in_existing_network(project, settings, settings.existing_id)
    scope, checked = project.scope, _forbid_changes(project, settings)
    options = scope.options(protect=project.protection)
    network = hcloud.Network(
        scope.name("network"),
        ip_range=str(settings.cidr),
        labels=checked.labels(),
        delete_protection=project.hetzner_protection,
        opts=options,
    )
    # A /24 holds all that Hetzner lets a network have, and leaves the rest of the range to the user.
    ip_range = str(next(settings.cidr.subnets(new_prefix=24)))
    subnet = _subnet(checked, network.id, ip_range, hooks=project.cleanup.clear_subnet("subnet"))
    sweep = project.cleanup.sweep_on_destroy(project.selector(), network.id, None, before=subnet)
    vswitch = _couple_vswitch(checked.after(subnet), network.id, settings)
    return Network(network.id, str(settings.cidr), is_shared=False, subnet=subnet, vswitch=vswitch, sweep=sweep)


def _subnet_in_existing_network(project: Project, settings: model.Network, network_id: Input[str]) -> Network:
    found = _look_up(project, settings, network_id)
    # Free room is checked only on the first run, because our own subnet may since have taken the last free range.
    free: Output[str] = project.when_ready(found["free"])
    ip_range = remember_checked(project.scope, "subnet-range", free, lambda known: _require_room(known, settings))
    # No hook deletes a leftover subnet here. In the user's network, nothing shows that a subnet in our way is ours.
    subnet = _subnet(_forbid_changes(project.after(ip_range), settings), found["id"], ip_range, hooks=None)
    sweep = project.cleanup.sweep_on_destroy(project.selector(), found["id"], ip_range, before=subnet)
    vswitch = _couple_vswitch(project.after(subnet), found["id"], settings)
    return Network(found["id"], found["cidr"], is_shared=True, subnet=subnet, vswitch=vswitch, sweep=sweep)


def _forbid_changes(project: Project, settings: model.Network) -> Project:
    """Returns the project with these checks as prerequisites. A refused run stores none of the later settings."""
    ranges = {"network.cidr": str(settings.cidr), "the network zone of location": project.zone}
    same_ranges = project.after(project.forbid_change("network-settings", ranges))
    same_network = same_ranges.after(
        same_ranges.forbid_change("network-choice", {"network.existing_id": settings.existing_id})
    )
    addresses = {"network.private_nodes": settings.private_nodes}
    return same_network.after(same_network.forbid_change("node-addresses", addresses, until_rebuild=True))


def _subnet(
    project: Project, network_id: Output[str], ip_range: Input[str], *, hooks: ResourceHookBinding | None
) -> hcloud.NetworkSubnet:
    checked_id: Output[str] = project.when_ready(network_id)
    return hcloud.NetworkSubnet(
        project.scope.name("subnet"),
        network_id=checked_id.apply(int),
        type="cloud",
        network_zone=project.zone,
        ip_range=ip_range,
        opts=project.scope.options(hooks=hooks),
    )


def _couple_vswitch(project: Project, network_id: Output[str], settings: model.Network) -> hcloud.NetworkSubnet | None:
    if not settings.vswitch:
        return None
    checked_id: Output[str] = project.when_ready(network_id)
    hooks = project.cleanup.clear_subnet("vswitch") if settings.existing_id is None else None
    return hcloud.NetworkSubnet(
        project.scope.name("vswitch"),
        network_id=checked_id.apply(int),
        type="vswitch",
        vswitch_id=settings.vswitch.id,
        network_zone=project.zone,
        ip_range=str(settings.vswitch.cidr),
        opts=project.scope.options(hooks=hooks, delete_before_replace=True),  # A vSwitch has one subnet at a time.
    )


def _look_up(project: Project, settings: model.Network, network_id: Input[str]) -> Output[dict[str, str]]:
    async def read(number: str) -> dict[str, str]:
        unseen: dict[str, Any] = {"network": {"ip_range": str(settings.cidr), "subnets": [], "routes": []}}
        reply = await project.client.request(lambda api: api.call("GET", f"networks/{number}") or {})
        if reply == {}:
            raise SettingsError(
                [Problem("network.existing_id", f"this project has no network {number}. Check the id.")]
            )
        network = (reply or unseen)["network"]
        free = next(_free_subnets(network, settings), "")
        if not await value_of(project.existing_servers):  # Once servers exist, the network has our own default route.
            refuse(_check(network, settings, project.zone))
        if reply and settings.vswitch:
            refuse(_check_vswitch(network, settings.vswitch))
        return {"id": number, "cidr": network["ip_range"], "free": str(free)}

    return project.when_ready(network_id).apply(read)


def _free_subnets(network: Mapping[str, Any], settings: model.Network) -> Iterator[IPv4Network]:
    taken = [IPv4Network(subnet["ip_range"]) for subnet in network["subnets"]]
    taken += [IPv4Network(route["destination"]) for route in network["routes"] if route["destination"] != EVERYWHERE]
    taken += [settings.vswitch.cidr] if settings.vswitch else []
    for candidate in IPv4Network(network["ip_range"]).subnets(new_prefix=24):
        is_allowed = "cidr" not in settings.model_fields_set or candidate.subnet_of(settings.cidr)
        if is_allowed and not any(map(candidate.overlaps, taken)):
            yield candidate


def _require_room(free: str, settings: model.Network) -> None:
    if not free:
        where = " within network.cidr" if "cidr" in settings.model_fields_set else ""
        message = f"has no free /24{where}. Free one, or extend the network's range."
        raise SettingsError([Problem("network.existing_id", message)])


def _check(network: Mapping[str, Any], settings: model.Network, zone: str) -> Iterator[Problem]:
    path, whole = "network.existing_id", IPv4Network(network["ip_range"])
    yield from check_ranges(settings, 0, {"existing_id": whole})
    if others := {subnet["network_zone"] for subnet in network["subnets"]} - {zone}:
        yield Problem(path, f"is in {others.pop()}, and the cluster's location in {zone}. Change one of the two.")
    if settings.private_nodes and any(route["destination"] == EVERYWHERE for route in network["routes"]):
        yield Problem(path, f"has a route for {EVERYWHERE}, which the gateway of private nodes needs. Remove it.")


def _check_vswitch(network: Mapping[str, Any], vswitch: model.Vswitch) -> Iterator[Problem]:
    others = [IPv4Network(each["ip_range"]) for each in network["subnets"] if each["type"] != "vswitch"]
    if not vswitch.cidr.subnet_of(IPv4Network(network["ip_range"])) or any(map(vswitch.cidr.overlaps, others)):
        message = f"{vswitch.cidr} is no free part of the existing network's {network['ip_range']}. Move it."
        yield Problem("network.vswitch.cidr", message)
