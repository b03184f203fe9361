"""Refuses a lower `generation`, which would delete the cluster, and what only a rebuild can or cannot change."""

from collections.abc import Iterator

from ...engine.frozen import REBUILD
from ...errors import Caution, Problem
from ...hetzner.api.labels import MTU_LABEL
from ...hetzner.generation import committed_generation
from ...settings.model import CLOUD_MTU
from ..facts import Facts


def check_generation(facts: Facts) -> Iterator[Problem]:
    """Refuses a lower number, unless the old control plane exists and the rebuild can still be undone."""
    plan, reached = facts.plan, committed_generation(facts.scope)
    wanted, running = plan.settings.generation, plan.newest_generation
    if running > wanted and plan.is_rebuild:
        now = f"is {wanted}" if "generation" in plan.settings.model_fields_set else "is not set"
        yield Problem(
            "generation",
            f"{now}, but the cluster is at generation {running}. Going on would delete it, with all that is in "
            f"Kubernetes. Set it to {running} to keep the cluster, or to {running + 1} if you mean to rebuild it.",
        )
    elif wanted < reached:
        yield Problem(
            "generation",
            f"cannot go back to {wanted}, as your Kubernetes resources have begun to move to generation {reached}, "
            f"and Pulumi would delete them in the old cluster. Set it to {reached}, and `up` ends the rebuild. That "
            "deletes the old servers, so if you need their data, first take a snapshot there and later restore it.",
        )
    elif plan.is_undo:
        yield Caution(
            "",
            f"This undoes the rebuild: the servers of generation {running} are deleted, and the cluster of generation "
            f"{wanted} keeps all that it had.",
        )


def check_mtu(facts: Facts) -> Iterator[Problem]:
    """Refuses another MTU. A pod keeps the MTU that it started with, and flannel's interface does until a reboot."""
    network, servers = facts.settings.network, facts.plan.servers_of(facts.plan.pools[0])
    running = int(servers[0].labels.get(MTU_LABEL, CLOUD_MTU)) if servers else network.effective_mtu
    if running == network.effective_mtu:
        return
    change = f"would change the MTU from {running} to {network.effective_mtu}, which running pods cannot follow."
    if network.vswitch and network.mtu is None:
        yield Problem("network.vswitch", f"{change} Remove it, or {REBUILD}.")
    else:
        yield Problem("network.mtu", f"{change} Set it to {running}, or {REBUILD}.")


def check_rebuild_with_hosts(facts: Facts) -> Iterator[Problem]:
    for pool in (pool for pool in facts.plan.pools if pool.hosts and facts.plan.is_rebuild):
        message = "cannot be in the old cluster and in the new one. Take them out and run `up`, and then rebuild."
        yield Problem(f"{pool.path}.hosts", f"{message} Add them again afterwards.")


def check_restore(facts: Facts) -> Iterator[Problem]:
    """Refuses a copy beside its source. The CCM finds load balancers by Services' ids, which a snapshot keeps."""
    if names := facts.lookups.running_copies:
        yield Problem(
            "restore",
            f"the snapshot's cluster still runs in this project ({', '.join(names)}), and its copy would take over its "
            "load balancers. Destroy it first, or restore into another Hetzner project.",
        )
