"""The order of the steps that make a k3s cluster of a blueprint's hosts.

`start_cluster` starts k3s on every host. The add-ons that nodes need can then be installed. `reconcile_members` waits
for the nodes and removes the unwanted ones, and `wait_for_addons` ends when the cluster can run workloads.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pulumi import Input, Output, Resource
from pulumi_command import remote
from pulumi_kubernetes.helm.v3 import Release

from ..engine.outputs import after, fingerprint
from ..engine.scope import Scope
from . import steps
from .admin import Admin
from .blueprint import Blueprint, ControlPlaneSteps, Host
from .config.group_config import GroupConfig
from .config.last_rollout import kept_version, record_rollout, tell_of_restarts
from .config.option_warnings import warn_of_options
from .nodes.autoscaled import AutoscaledPool
from .nodes.before_rollout import distribute_ssh_keys, prepare_for_restarts
from .nodes.coordinator import Coordinator, choose_coordinator
from .nodes.gateway import Gateway
from .nodes.membership import Membership, ingress_data
from .nodes.node import Node, data_for_peers, last_line_of, roll_in_turn
from .nodes.workers import update_directly, update_from_coordinator
from .snapshots.backups import restore_data, try_backup
from .snapshots.snapshot_upload import with_upload
from .ssh_retries import SshRetries
from .tokens import Tokens, join_tokens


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


def start_cluster(scope: Scope, blueprint: Blueprint) -> StartedCluster:
    scope, settings = dataclasses.replace(scope, step_hooks=SshRetries(scope).hooks), blueprint.settings
    version = settings.k3s_version or kept_version(scope)
    warn_of_options(scope, blueprint)
    tokens, membership = Tokens(scope, blueprint), Membership(scope, blueprint)
    gateway = Gateway(scope, blueprint.gateway, blueprint) if blueprint.gateway else None

    # Every host is prepared at once.
    groups = [blueprint.control_plane, *(group for group in blueprint.workers if group.hosts or group.template)]
    configs = [
        GroupConfig(scope, blueprint, group, version, membership.authorized_peer_key, tokens.salt) for group in groups
    ]
    control_planes, *pools = (
        [Node(scope, host, config, gateway.login if gateway else None) for host in group.hosts]
        for group, config in zip(groups, configs, strict=True)
    )
    first, nodes = control_planes[0], [node for group in (control_planes, *pools) for node in group]
    wanted_peers = [node.host.private_ip for node in control_planes]
    peers = steps.distinct_lines(wanted_peers, blueprint.running_control_planes)

    # The first control plane creates the cluster. From then on, any that runs can act for it.
    data = {**tokens.for_initialization, **restore_data(blueprint, tokens.salt), "peers": peers}
    founding = with_upload(scope, blueprint.restore, first.host.key)
    init_step = first.initialize_cluster(founding, data, protect=settings.protection)
    token, cluster_id = tokens.once_initialized(init_step), last_line_of(init_step, "cluster id")
    coordinator = choose_coordinator(scope, control_planes, init_step)
    admin = Admin(scope, coordinator.login, settings.api.credentials_generation, after=[init_step])
    server_tokens, agent_tokens = join_tokens(token, cluster_id)
    as_server = {**server_tokens, **admin.files, "peers": peers, "wanted": membership.names}
    as_agent = {**agent_tokens, "peers": peers}

    # Control planes that exist are changed first, and one at a time. No agent may run a newer k3s than they do.
    frozen = [each.store(scope, once=init_step) for each in blueprint.frozen]
    checked: list[Input[Resource]] = [*frozen, after(init_step, tell_of_restarts(scope, blueprint, configs))]
    access = {**membership.peer_access, **admin.files, "peers": peers}
    # Unlike the peer key, the cluster's SSH key also opens a node that has not joined yet.
    full_access = None if blueprint.node_key is None else {**access, "peer-key": blueprint.node_key}
    restart_context = access
    if full_access:
        restart_context = {**full_access, **data_for_peers(control_planes, as_server=as_server, as_agent={})}
    before_rollout = [
        distribute_ssh_keys(coordinator, first.group, access, after=checked),
        prepare_for_restarts(coordinator, control_planes, restart_context, after=[*checked, membership.wanted]),
        *([gateway.authorize()] if gateway else []),
    ]
    control_planes_changed = roll_in_turn(control_planes, after=before_rollout)[-1]

    # New control planes join one at a time, as etcd demands.
    server_joins = _join_in_turn(control_planes, as_server, after=[control_planes_changed, membership.wanted])
    directed = blueprint.direct_api_traffic(blueprint.api_ip, ControlPlaneSteps(control_planes_changed, server_joins))
    backup = try_backup(scope, coordinator.login, settings.backups, tokens.salt, after=server_joins[-1:])

    # The workers and the add-ons need only the first control plane.
    api_is_up = [server_joins[0], admin.authorized]
    if full_access is None:
        workers_updated = update_directly(pools, as_agent, after=api_is_up)
    else:
        workers_updated = update_from_coordinator(
            coordinator, pools, as_agent, membership=membership, access=full_access, after=api_is_up
        )
    rolled_out = record_rollout(scope, blueprint, version, configs, after=[control_planes_changed, *workers_updated])
    forwarded = [gateway.forward(first.host.private_ip, after=api_is_up)] if gateway else []
    endpoint = Output.from_input(blueprint.api_host).apply(_endpoint)
    machines = [[node.host.machine_id, node.host.size] for node in control_planes]
    api_reachable = admin.probe(
        "probe", endpoint, ip=blueprint.api_ip, rerun_on=machines, after=[*api_is_up, *forwarded, *directed]
    )

    return StartedCluster(
        scope=scope,
        blueprint=blueprint,
        version=version,
        identity=Output.unsecret(tokens.salt.apply(fingerprint)),
        cluster_id=cluster_id,
        token=token,
        endpoint=endpoint,
        admin=admin,
        coordinator=coordinator,
        nodes=nodes,
        autoscaled={
            config.name: AutoscaledPool(scope, config, config.template, as_agent["token"], steps.lines(wanted_peers))
            for config in configs
            if config.template
        },
        membership=membership,
        joining={"peers": peers, **data_for_peers(nodes, as_server=as_server, as_agent=as_agent)},
        init_step=init_step,
        api_reachable=api_reachable,
        all_joined=[*server_joins, *directed, *workers_updated, rolled_out, admin.authorized, *backup],
    )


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
    """`after` is what makes nodes Ready, or takes the pods and the traffic of those that leave."""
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


def _join_in_turn(nodes: Sequence[Node], data: steps.Data, after: Sequence[Resource]) -> list[Resource]:
    joins: list[Resource] = []
    for node in nodes:
        joins.append(node.join(data, after=[*after, *joins[-1:]]))
    return joins


def _endpoint(host: str) -> str:
    return f"https://[{host}]:6443" if ":" in host else f"https://{host}:6443"
