"""An installation of k3s, as the later phases, the add-ons and the providers see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pulumi import Input, Output, Resource
from pulumi_command import remote

from ..engine.scope import Scope
from . import steps
from .admin import Admin
from .blueprint import Blueprint, HostLogin
from .nodes.autoscaled import AutoscaledPool
from .nodes.coordinator import Coordinator
from .nodes.membership import Membership
from .nodes.node import Node


@dataclass(frozen=True)
class StartedCluster:
    scope: Scope
    blueprint: Blueprint
    version: Input[str]
    identity: Output[str]  # Tells this installation from any other, and is known before it has a CA.
    cluster_id: Output[str]
    token: Output[str]
    endpoint: Output[str]
    admin: Admin
    coordinator: Coordinator
    gateway: HostLogin | None
    nodes: Sequence[Node]  # The control planes come first.
    autoscaled: Mapping[str, AutoscaledPool]
    membership: Membership
    access: steps.Data  # What the coordinator needs to ask the API of any control plane.
    joining: steps.Data  # What the coordinator needs to join any of the nodes again.
    init_step: Resource  # It lasts as long as the cluster's data does.
    api_reachable: Resource  # The API answers at `endpoint`, though other nodes may still be joining.
    all_joined: steps.Prerequisites


@dataclass(frozen=True)
class Members:
    step: remote.Command  # The cluster's nodes are the wanted nodes.
    api_reachable: Resource  # The API answers again, after any control plane has left.
    dns: Sequence[Resource]  # CoreDNS is spread over those nodes. It is empty if CoreDNS is turned off.
