"""The fourth phase: new workers join, and the others get their pool's settings. None runs a newer k3s than a server."""

from collections.abc import Sequence

from pulumi import Input, Output, Resource

from ...engine.outputs import fingerprint
from ...engine.sdk import has_engine
from .. import steps
from ..config.last_rollout import record_rollout
from ..installation import StartedCluster
from ..nodes.autoscaled import AutoscaledPool
from ..nodes.node import Node, data_for_peers, roll_in_turn
from .control_planes import ControlPlaneSteps
from .founding import FoundedCluster
from .policies import apply_policies


def update_workers(
    cluster: FoundedCluster, control_planes: ControlPlaneSteps, api_directed: steps.Prerequisites = ()
) -> StartedCluster:
    """Joins and updates the workers, and waits for the API. `api_directed` leads its address to the control planes."""
    nodes, admin = cluster.nodes, cluster.admin
    scope, blueprint = nodes.scope, nodes.blueprint
    api_is_up = [control_planes.joins[0], admin.authorized]  # Workers and add-ons need only the first control plane.
    if cluster.full_access is None:
        updated = _update_directly(cluster, after=api_is_up)
    else:
        updated = _update_from_coordinator(cluster, cluster.full_access, after=api_is_up)
    recorded = record_rollout(scope, blueprint, nodes.version, nodes.configs, after=[control_planes.changed, *updated])
    policies = apply_policies(cluster.coordinator, blueprint.settings.hardening, cluster.access, after=api_is_up)

    addresses = [node.host.private_ip for node in nodes.control_planes]
    forwarded = [nodes.gateway.forward(addresses[0], after=api_is_up)] if nodes.gateway else []
    endpoint = Output.from_input(blueprint.api_host).apply(_endpoint)
    machines = [[node.host.machine_id, node.host.size] for node in nodes.control_planes]
    api_reachable = admin.probe(
        "probe", endpoint, ip=blueprint.api_ip, rerun_on=machines, after=[*api_is_up, *forwarded, *api_directed]
    )

    everyone = [node for group in (nodes.control_planes, *nodes.pools) for node in group]
    joining = data_for_peers(everyone, as_server=cluster.as_server, as_agent=cluster.as_agent)
    return StartedCluster(
        scope=scope,
        blueprint=blueprint,
        version=nodes.version,
        identity=Output.unsecret(nodes.tokens.salt.apply(fingerprint)),
        cluster_id=cluster.cluster_id,
        token=cluster.token,
        endpoint=endpoint,
        admin=admin,
        coordinator=cluster.coordinator,
        gateway=nodes.gateway.login if nodes.gateway else None,
        nodes=everyone,
        autoscaled={
            pool.name: AutoscaledPool(scope, pool, pool.template, cluster.as_agent["token"], steps.lines(addresses))
            for pool in nodes.configs
            if pool.template
        },
        membership=nodes.membership,
        access=cluster.access,
        joining={"peers": nodes.peers, **joining},
        init_step=cluster.init_step,
        api_reachable=api_reachable,
        all_joined=[
            *control_planes.joins,
            *api_directed,
            *updated,
            recorded,
            *policies,
            admin.authorized,
            *control_planes.backup,
        ],
    )


def _update_directly(cluster: FoundedCluster, after: Sequence[Resource]) -> list[Resource]:
    """Gives each worker steps of its own, for hosts whose SSH port may be closed on the private network."""
    joins = [node.join(cluster.as_agent, after) for pool in cluster.nodes.pools for node in pool]
    return [*joins, *(roll for pool in cluster.nodes.pools for roll in roll_in_turn(pool, after))]


def _update_from_coordinator(cluster: FoundedCluster, access: steps.Data, after: Sequence[Resource]) -> list[Resource]:
    """Serves all workers with one step, so that the state holds their scripts and their pool's files only once."""
    groups = {pool[0].group: pool for pool in cluster.nodes.pools if pool}
    workers, membership = [node for pool in groups.values() for node in pool], cluster.nodes.membership
    if not workers:
        return []
    desired = {**membership.revision, **{f"pools/{group.name}/revision": group.revision for group in groups}}
    context = {
        **access,
        **data_for_peers(workers, as_server={}, as_agent=cluster.as_agent),
        **membership.max_unavailable,
        **{f"order/{group.name}": steps.lines([node.host.name for node in pool]) for group, pool in groups.items()},
        **{f"hosts/{node.host.key}/outage": _outage(node) for node in workers},
    }
    after = [*after, *(node.prepared for node in workers)]
    return [cluster.coordinator.run("rollout", desired, context=context, after=after)]


def _outage(node: Node) -> Input[str]:
    """Returns why the node cannot answer, if its owner knows. The step then does not wait for the node."""
    find_outage = node.login.outage
    if not (find_outage and has_engine()):
        return ""

    async def describe(_: str) -> str:
        return await find_outage() or ""

    return Output.from_input(node.host.machine_id).apply(describe)


def _endpoint(host: str) -> str:
    return f"https://[{host}]:6443" if ":" in host else f"https://{host}:6443"
