"""What a cluster needs as the years pass: a newer Kubernetes, a newer operating system, and hardening."""

from __future__ import annotations

from collections.abc import Iterator

from ..inspection.machines import ClusterMachine, keys_of
from ..lifecycle import endings
from ..lifecycle.versions import is_exact, minor
from .finding import Action, Case, Finding, Level, Repair, notice

MOST_NAMED = 5


def ends_of_life(case: Case) -> Iterator[Finding]:
    """Yields notices that are alerts too. As problems, they would fail `status` in a pipeline for months."""
    today = case.survey.time.date()
    reported = {each.machine: each.node["status"].get("nodeInfo", {}) for each in case.survey.conditions if each.node}
    minors = [minor(version) for info in reported.values() if is_exact(version := info.get("kubeletVersion", ""))]
    if minors and (ending := endings.of_kubernetes(min(minors), today)):
        yield Finding(Level.NOTICE, ending, Repair(Action.UPGRADE), f"1.{min(minors)}", has_a_deadline=True)
    systems: dict[str, list[ClusterMachine]] = {}
    for machine, info in reported.items():
        if ending := endings.of_system(info.get("osImage", ""), today):
            systems.setdefault(ending, []).append(machine)
    for ending, machines in systems.items():
        nodes = keys_of(machines) if len(machines) <= MOST_NAMED else f"{len(machines)} nodes"
        fix = "Set a newer image for a cloud server, and install a machine of your own afresh."
        system = ending.partition(" reach")[0]
        yield Finding(Level.NOTICE, f"{ending} It runs on {nodes}. {fix}", subject=system, has_a_deadline=True)


def hardening(case: Case) -> Iterator[Finding]:
    if case.recorded.lacks_hardening:
        text = (
            "This cluster has no hardening profile. Set hardening to standard, which adds an audit log and restarts "
            "k3s in turn, or to none to hear no more of it."
        )
        yield notice(text)
