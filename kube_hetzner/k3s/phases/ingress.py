"""The fifth phase: Traefik serves on the nodes that are about to get traffic."""

from collections.abc import Sequence

from pulumi import Resource

from ..blueprint import Host
from ..installation import StartedCluster
from ..nodes.membership import ingress_data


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
