"""Checks whether the nodes that can hold a Floating IP serve, and whether etcd can spare a control plane."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ...inspection import ingress_probe
from ...inspection.machines import ClusterMachine
from ...remote.controller import observe
from ...remote.controller.decisions import is_quorum
from ...remote.controller.facts import Health

CHECKS_AT_ONCE = 8


def not_serving(purpose: str, machines: Sequence[ClusterMachine]) -> list[str]:
    """Returns the names of the nodes on which the API, or else Traefik, does not answer."""
    addresses = [each.private_ip for each in machines]
    if purpose == "api":
        health = observe.health(addresses)
        return [each.name for each in machines if health[each.private_ip] != Health.READY]
    with ThreadPoolExecutor(CHECKS_AT_ONCE) as threads:
        return [each.name for each, error in zip(machines, threads.map(ingress_probe.obstacle, addresses)) if error]


def is_spared_by_etcd(node: str) -> bool:
    """Tells whether the other members are seen to be a quorum."""
    voters = [each for each in observe.members(observe.HERE) or [] if each.is_voter]
    health = observe.health(each.address for each in voters if each.node != node)
    return is_quorum(sum(each == Health.READY for each in health.values()), len(voters))
