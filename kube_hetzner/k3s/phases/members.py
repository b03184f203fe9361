"""The sixth phase: the nodes that are no longer wanted leave."""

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
    return Members(step, api_reachable)
