"""The second phase: the first control plane creates the cluster. Then any running control plane can act for it."""

from dataclasses import dataclass

from pulumi import Output, Resource

from .. import steps
from ..admin import Admin
from ..nodes.coordinator import Coordinator, choose_coordinator
from ..nodes.node import last_line_of
from ..snapshots.backups import restore_data
from ..snapshots.snapshot_upload import with_upload
from ..tokens import join_tokens
from .preparation import PreparedNodes


@dataclass(frozen=True)
class FoundedCluster:
    nodes: PreparedNodes
    init_step: Resource
    token: Output[str]
    cluster_id: Output[str]
    coordinator: Coordinator
    admin: Admin
    as_server: steps.Data  # What a control plane needs to join.
    as_agent: steps.Data  # What a worker needs to join.
    access: steps.Data  # What the coordinator needs to reach the API, and the nodes that have joined.
    full_access: steps.Data | None  # It also opens nodes that have not joined. Only a `K3sCluster` has such a key.


def found_cluster(nodes: PreparedNodes) -> FoundedCluster:
    scope, blueprint, tokens, peers = nodes.scope, nodes.blueprint, nodes.tokens, {"peers": nodes.peers}
    first, settings = nodes.control_planes[0], blueprint.settings
    data = {**tokens.for_initialization, **restore_data(blueprint, tokens.salt), **peers}
    founding = with_upload(scope, blueprint.restore, first.host.key)
    init_step = first.initialize_cluster(founding, data, protect=settings.protection)
    token, cluster_id = tokens.once_initialized(init_step), last_line_of(init_step, "cluster id")
    coordinator = choose_coordinator(scope, nodes.control_planes, init_step)
    admin = Admin(scope, coordinator.login, settings.api.credentials_generation, after=[init_step])
    server_tokens, agent_tokens = join_tokens(token, cluster_id)
    access = {**nodes.membership.peer_access, **admin.files, **peers}
    return FoundedCluster(
        nodes=nodes,
        init_step=init_step,
        token=token,
        cluster_id=cluster_id,
        coordinator=coordinator,
        admin=admin,
        as_server={**server_tokens, **admin.files, **peers, "wanted": nodes.membership.names},
        as_agent={**agent_tokens, **peers},
        access=access,
        full_access=None if blueprint.node_key is None else {**access, "peer-key": blueprint.node_key},
    )
