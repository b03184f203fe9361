"""The sixth phase: the nodes that are no longer wanted leave."""

from pulumi import Resource

from ...common.option_values import has_coredns
from ...settings.values.kubernetes import admits_coredns
from .. import steps
from ..installation import Members, StartedCluster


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
    return Members(step, api_reachable, _spread_coredns(cluster, after=step))


def _spread_coredns(cluster: StartedCluster, after: Resource) -> list[Resource]:
    """Gives CoreDNS a second pod if it has a second node. Before that node has joined, both would share the first."""
    blueprint = cluster.blueprint
    if not (has_coredns(blueprint.settings.k3s_config) and has_coredns(blueprint.control_plane.k3s_config)):
        return []
    nodes = sum(admits_coredns(host.taints) for host in blueprint.hosts)
    desired = {"dns-replicas": "2" if nodes > 1 else "1", **cluster.membership.revision}
    return [cluster.coordinator.run("coredns", desired, context={}, after=[after], with_controller=True)]
