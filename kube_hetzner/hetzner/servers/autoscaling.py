"""The node groups of the cluster autoscaler. Their servers are not in Pulumi's state."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource

from ...engine.outputs import after, fingerprint, resolved
from ...settings.model import Settings
from ...settings.pools import Pool
from ..api.labels import GROUP_LABEL
from ..planning.plan import Plan
from ..project import Project
from .access import ServerAccess

# The autoscaler evicts the pods of DaemonSets without waiting for them. It does wait before it deletes the server of a
# Node that has this annotation.
DELAY_DELETION = {"delay-deletion.cluster-autoscaler.kubernetes.io/kube-hetzner": "ingress"}


@dataclass(frozen=True)
class NodeGroup:
    """The servers of one autoscaled pool in one location."""

    pool: Pool
    name: Output[str]
    location: str
    server_type: Input[str]
    image: Input[str]
    min_nodes: int
    max_nodes: int

    @property
    def selector(self) -> Output[str]:
        return Output.concat(GROUP_LABEL, "=", self.name)


@dataclass(frozen=True)
class Autoscaling:
    groups: Sequence[NodeGroup]
    access: ServerAccess
    firewall: Output[int] | None  # None for private nodes.
    server_labels: Mapping[str, str]


def must_delay_deletion(settings: Settings, pool: Pool) -> bool:
    """Returns whether the pool's nodes need time to finish the requests that a load balancer has sent them."""
    return pool.ingress and settings.ingress.load_balancer


def template_hash(pool: Pool, generation: int) -> str:
    """Returns a hash of the pool's settings that need new servers.

    A new hash deletes the pool's nodes, so never reorder this list.
    """
    immutable = [pool.name, pool.server_type, pool.image, sorted(pool.locations), pool.generation, generation]
    return fingerprint(immutable)[:10]


def node_groups(project: Project, plan: Plan, pool: Pool) -> Iterator[NodeGroup]:
    assert pool.autoscale
    server_type, image = pool.server_type or plan.default_type, plan.image(pool)
    min_nodes = pool.spread(pool.autoscale.min)
    for location, max_nodes in pool.spread(pool.max_servers).items():
        name = _group_name(project, pool, location)
        yield NodeGroup(pool, name, location, server_type, image, min_nodes[location], max_nodes)


def running_servers(project: Project, autoscaling: Autoscaling, once: Resource) -> Output[list[str]]:
    """Returns the names of the autoscaler's servers at that time. Only a rotation of the SSH key needs them."""

    async def ask(selectors: Sequence[str]) -> list[str]:
        found = await project.client.request(
            lambda api: [each for one in selectors for each in api.all("servers", one)]
        )
        return [server["name"] for server in found or []]

    ring = autoscaling.access.ring
    selectors = [group.selector for group in autoscaling.groups if ring and ring.earlier]
    known: Output[Any] = after(resolved(selectors), once)
    return known.apply(ask) if selectors else Output.from_input([])


def sweep_pool(project: Project, pool: Pool) -> Resource:
    """Makes a step whose deletion deletes the pool's servers.

    Static servers must depend on it. A destroy then runs it after them, when no autoscaler is left to order more.
    """
    names = [_group_name(project, pool, location) for location in sorted(set(pool.locations))]
    selectors = project.when_ready([Output.concat(GROUP_LABEL, "=", name) for name in names])
    return project.cleanup.sweep_groups(
        f"{pool.name}-{template_hash(pool, project.generation_scope.generation)}", selectors
    )


def _group_name(project: Project, pool: Pool, location: str) -> Output[str]:
    template = template_hash(pool, project.generation_scope.generation)
    unique = project.owner.apply(lambda owner: fingerprint([owner, template, location])[:10])
    return Output.concat(f"{project.scope.cluster}-{pool.name}-", unique)
