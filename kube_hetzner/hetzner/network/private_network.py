"""The private network: a network of our own, or a subnet in the user's network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Network
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource, ResourceHookBinding

from ...engine.frozen import DESTROY, REBUILD, Frozen
from ...engine.outputs import after
from ...engine.stashes import remember
from ...settings import model
from ..project import Project

EVERYWHERE = "0.0.0.0/0"
SUBNET_RANGE = "subnet-range"  # The Stash with the cluster's range in a network of the user's.


@dataclass(frozen=True)
class PrivateNetwork:
    id: Output[str]
    cidr: Input[str]
    is_shared: bool  # It is the user's, and outlives the cluster.
    subnet: hcloud.NetworkSubnet
    vswitch: hcloud.NetworkSubnet | None
    sweep: Resource  # Cleans up on destroy. All that uses the network must wait for it, so as to be deleted first.

    @cached_property
    def gateway(self) -> Output[str]:
        return Output.from_input(self.cidr).apply(lambda cidr: str(IPv4Network(cidr)[1]))


def make_network(project: Project, settings: model.Network) -> PrivateNetwork:
    for frozen in frozen_network(settings, project.zone):
        frozen.store(project.generation_scope)
    if settings.existing_id is not None:
        return _subnet_in_existing_network(project, settings, settings.existing_id)
    scope = project.scope
    options = scope.options(protect=project.protection)
    network = hcloud.Network(
        scope.name("network"),
        ip_range=str(settings.cidr),
        labels=project.labels(),
        delete_protection=project.hetzner_protection,
        opts=options,
    )
    # A /24 holds all that Hetzner lets a network have, and leaves the rest of the range to the user.
    ip_range = str(next(settings.cidr.subnets(new_prefix=24)))
    subnet = _subnet(project, network.id, ip_range, hooks=project.cleanup.clear_subnet("subnet"))
    sweep = project.cleanup.sweep_on_destroy(project.selector(), network.id, None, before=subnet)
    vswitch = _couple_vswitch(project.after(subnet), network.id, settings)
    return PrivateNetwork(network.id, str(settings.cidr), is_shared=False, subnet=subnet, vswitch=vswitch, sweep=sweep)


def _subnet_in_existing_network(project: Project, settings: model.Network, network_id: Input[str]) -> PrivateNetwork:
    # Where Hetzner could not be asked, the network counts as empty.
    found = project.inventory.network or {"ip_range": str(settings.cidr), "subnets": [], "routes": []}
    number: Output[str] = project.when_ready(network_id)
    ip_range = remember(project.scope, SUBNET_RANGE, after(str(next(free_subnets(found, settings), "")), number))
    # No hook deletes a leftover subnet here. In the user's network, nothing shows that a subnet in our way is ours.
    subnet = _subnet(project, number, ip_range, hooks=None)
    sweep = project.cleanup.sweep_on_destroy(project.selector(), number, ip_range, before=subnet)
    vswitch = _couple_vswitch(project.after(subnet), number, settings)
    cidr = after(found["ip_range"], number)
    return PrivateNetwork(number, cidr, is_shared=True, subnet=subnet, vswitch=vswitch, sweep=sweep)


def frozen_network(settings: model.Network, zone: str) -> list[Frozen]:
    return [
        Frozen("network-settings", {"network.cidr": str(settings.cidr), "the network zone of location": zone}, DESTROY),
        Frozen("network-choice", {"network.existing_id": settings.existing_id}, DESTROY),
        Frozen("node-addresses", {"network.private_nodes": settings.private_nodes}, REBUILD),
    ]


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


def free_subnets(network: Mapping[str, Any], settings: model.Network) -> Iterator[IPv4Network]:
    taken = [IPv4Network(subnet["ip_range"]) for subnet in network["subnets"]]
    taken += [IPv4Network(route["destination"]) for route in network["routes"] if route["destination"] != EVERYWHERE]
    taken += [settings.vswitch.cidr] if settings.vswitch else []
    for candidate in IPv4Network(network["ip_range"]).subnets(new_prefix=24):
        is_allowed = "cidr" not in settings.model_fields_set or candidate.subnet_of(settings.cidr)
        if is_allowed and not any(map(candidate.overlaps, taken)):
            yield candidate
