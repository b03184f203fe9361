"""Refuses the changes that the pod network or a dedicated server could not follow."""

from collections.abc import Iterator

from ..engine.stashes import REBUILD
from ..errors import Problem
from ..settings.model import CLOUD_MTU
from .labels import MTU_LABEL
from .plan import Plan


def check_mtu(plan: Plan) -> Iterator[Problem]:
    """Every pod keeps the MTU that it started with, and flannel's own interface keeps it until a reboot."""
    network, servers = plan.settings.network, plan.servers_of(plan.pools[0])
    running = int(servers[0].labels.get(MTU_LABEL, CLOUD_MTU)) if servers else network.effective_mtu
    if running == network.effective_mtu:
        return
    change = f"would change the MTU from {running} to {network.effective_mtu}, which running pods cannot follow."
    if network.vswitch and network.mtu is None:
        yield Problem("network.vswitch", f"{change} Remove it, or {REBUILD}.")
    else:
        yield Problem("network.mtu", f"{change} Set it to {running}, or {REBUILD}.")


def check_rebuild_with_hosts(plan: Plan) -> Iterator[Problem]:
    for pool in (pool for pool in plan.pools if pool.hosts and plan.is_rebuild):
        message = "cannot be in the old cluster and in the new one. Take them out and run `up`, and then rebuild."
        yield Problem(f"{pool.path}.hosts", f"{message} Add them again afterwards.")
