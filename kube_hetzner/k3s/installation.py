"""An installation of k3s, as the later phases, the add-ons and the providers see it."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pulumi import Input, Output, Resource
from pulumi_command import remote
from pulumi_kubernetes.helm.v3 import Release

from ..engine.scope import Scope
from . import steps
from .admin import Admin
from .blueprint import Blueprint, Host
from .nodes.autoscaled import AutoscaledPool
from .nodes.coordinator import Coordinator
from .nodes.membership import Membership, ingress_data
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
    nodes: Sequence[Node]  # The control planes come first.
    autoscaled: Mapping[str, AutoscaledPool]
    membership: Membership
    joining: steps.Data  # What the coordinator needs to join any of the nodes again.
    init_step: Resource  # It lasts as long as the cluster's data does.
    api_reachable: Resource  # The API answers at `endpoint`, though other nodes may still be joining.
    all_joined: steps.Prerequisites


@dataclass(frozen=True)
class Members:
    step: remote.Command  # The cluster's nodes are the wanted ones.
    api_reachable: Resource  # The API answers again, after any control plane has left.


def wait_for_ingress(cluster: StartedCluster, hosts: Sequence[Host], after: Sequence[Resource]) -> Resource:
    """Waits until Traefik serves on these hosts. It does not wait in a first cluster, with no traffic to lose."""
    context = {"wanted": cluster.membership.names, **ingress_data(hosts)}
    context |= {"takes-over": ""} if cluster.scope.generation else {}
    return cluster.coordinator.run(
        "ingress",
        cluster.membership.revision,
        context=context,
        after=[*cluster.all_joined, *after],
        with_controller=True,
    )


def reconcile_members(cluster: StartedCluster, after: steps.Prerequisites = ()) -> Members:
    """Removes unwanted nodes. Pass the CNI, the autoscaler and the traffic steps as `after`, so that pods can move."""
    login, membership = cluster.coordinator.login, cluster.membership
    step = membership.enforce(cluster.coordinator, cluster.joining, after=[*cluster.all_joined, *after])
    membership.record(login, cluster.nodes, after=[step])
    rollouts = [pool.roll_out(login, membership.peer_access, after=[step]) for pool in cluster.autoscaled.values()]
    api_reachable = cluster.admin.probe(
        "probe-again",
        cluster.endpoint,
        ip=cluster.blueprint.api_ip,
        rerun_on=steps.last_run(step),
        after=[step, *rollouts],
    )
    return Members(step, api_reachable)


def wait_for_addons(scope: Scope, cluster: StartedCluster, members: Members, releases: Sequence[Release]) -> Resource:
    """Waits until a cloud controller has seen every node, and the releases' pods run.

    Helm would wait for dead nodes, and count a DaemonSet as ready with one pod missing, which may be its only one.
    """
    names = [Output.format("{} {} {:.0f}", each.namespace, each.name, each.status.revision) for each in releases]
    scope = dataclasses.replace(scope, providers=cluster.scope.providers, step_hooks=cluster.scope.step_hooks)
    desired = {"wanted": cluster.membership.names, "releases": steps.lines(names), **cluster.membership.revision}
    return steps.Step(scope, "settle", "settle", cluster.coordinator.login, with_controller=True).run(
        desired, after=[members.step, *releases]
    )
