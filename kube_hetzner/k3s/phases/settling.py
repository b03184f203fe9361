"""The last phase: the add-ons come to run."""

from collections.abc import Sequence

from pulumi import Output, Resource
from pulumi_kubernetes.helm.v3 import Release

from ...engine.scope import Scope
from .. import steps
from ..installation import Members, StartedCluster


def wait_for_addons(scope: Scope, cluster: StartedCluster, members: Members, releases: Sequence[Release]) -> Resource:
    """Waits until a cloud controller has seen every node, and the releases' pods run.

    Helm would wait for dead nodes, and count a DaemonSet as ready with one pod missing, which may be its only one.
    """
    names = [Output.format("{} {} {:.0f}", each.namespace, each.name, each.status.revision) for each in releases]
    scope = scope.with_steps_of(cluster.scope)
    desired = {"wanted": cluster.membership.names, "releases": steps.lines(names), **cluster.membership.revision}
    return steps.Step(scope, "settle", "settle", cluster.coordinator.login, with_controller=True).run(
        desired, after=[members.step, *members.dns, *releases]
    )
