"""The first phase: every host is prepared at once."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from pulumi import Input

from ...engine.scope import Scope
from ...engine.stack_traces import short_stack_traces
from .. import steps
from ..blueprint import Blueprint
from ..config.group_config import GroupConfig
from ..config.last_rollout import kept_version
from ..config.option_warnings import warn_of_options
from ..hardening.profile import choose_hardening
from ..nodes.gateway import Gateway
from ..nodes.membership import Membership
from ..nodes.node import Node
from ..ssh_retries import SshRetries
from ..tokens import Tokens


@dataclass(frozen=True)
class PreparedNodes:
    scope: Scope
    blueprint: Blueprint
    version: Input[str]
    tokens: Tokens
    membership: Membership
    gateway: Gateway | None
    configs: Sequence[GroupConfig]
    control_planes: Sequence[Node]
    pools: Sequence[Sequence[Node]]
    peers: Input[str]  # The private addresses of the control planes that are wanted or still run, one to a line.


@short_stack_traces()
def prepare_nodes(scope: Scope, blueprint: Blueprint) -> PreparedNodes:
    scope = dataclasses.replace(scope, step_hooks=SshRetries(scope).hooks)
    version = blueprint.settings.k3s_version or kept_version(scope)
    warn_of_options(scope, blueprint)
    tokens, membership = Tokens(scope, blueprint), Membership(scope, blueprint)
    gateway = Gateway(scope, blueprint.gateway, blueprint) if blueprint.gateway else None
    groups = [blueprint.control_plane, *(group for group in blueprint.workers if group.hosts or group.template)]
    hardening, peer_key = choose_hardening(scope, blueprint.settings), membership.authorized_peer_key
    configs = [GroupConfig(scope, blueprint, group, version, peer_key, tokens.salt, hardening) for group in groups]
    control_planes, *pools = (
        [Node(scope, host, config, gateway.login if gateway else None, blueprint.key_ring) for host in group.hosts]
        for group, config in zip(groups, configs, strict=True)
    )
    peers = steps.distinct_lines([node.host.private_ip for node in control_planes], blueprint.running_control_planes)
    return PreparedNodes(scope, blueprint, version, tokens, membership, gateway, configs, control_planes, pools, peers)
