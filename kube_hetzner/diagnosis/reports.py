"""What a machine, its kubelet or etcd itself reports as wrong, whether or not we know a repair."""

from __future__ import annotations

from collections.abc import Iterator

from ..inspection.answers import Record
from ..inspection.machines import ClusterMachine
from ..remote.controller.facts import is_ready
from .finding import Action, Case, Finding, Repair, Target, notice, on, problem, quote

ETCD_WARNING = 0.8  # Of its quota, at which etcd refuses all writes.
_PRESSURES = {
    "DiskPressure": "is short of disk space",
    "MemoryPressure": "is short of memory",
    "PIDPressure": "runs too many processes",
}
# Most conditions of a Node are good while they are False. The names of the others end like this.
_GOOD_WHILE_TRUE = ("Ready", "Healthy", "EtcdIsVoter")


def of_machines(case: Case) -> Iterator[Finding]:
    for machine, inspection in ((each.machine, each.inspection) for each in case.survey.conditions if each.inspection):
        if inspection.is_read_only:
            text = f"The disk of {machine.key} has become read-only, as Linux makes it after an error."
            yield problem(f"{text} A boot checks it:", on(Action.REBOOT, machine))
        if units := [unit for unit in inspection.failed_units if unit != f"{machine.unit}.service"]:
            yield notice(f"On {machine.key}, systemd reports as failed: {quote(', '.join(units))}.")
    yield from _of_etcd(case)


def _of_etcd(case: Case) -> Iterator[Finding]:
    """Names each fault of etcd once, as an alarm holds for all members, and their databases are alike."""
    answering = [(each.machine, each.inspection) for each in case.survey.control_planes if each.inspection]
    room = "Delete objects that you do not need. Each control plane gives the room back when k3s next starts there."
    usage, fullest = max(((each.etcd_usage or 0, machine.key) for machine, each in answering), default=(0, ""))
    if usage >= ETCD_WARNING:
        yield problem(f"The database of etcd on {fullest} fills {usage:.0%} of its quota, where writes end. {room}")
    for machine, inspection in answering:
        # Without a quorum every member is unhealthy, and only an alarm tells more.
        if inspection.etcd_fault and (inspection.is_ready or "ALARM" in inspection.etcd_fault):
            text = f"etcd on {machine.key} reports that it is not healthy: {quote(inspection.etcd_fault)}."
            yield problem(text, on(Action.SHOW_LOGS, machine))
            return


def of_nodes(case: Case) -> Iterator[Finding]:
    for node in case.survey.nodes or []:
        name = node["metadata"]["name"]
        condition = case.survey.of_node(name)
        if condition is None and not is_ready(node):
            text = f"The Node {name} is not ready, and is of no machine that this stack knows."
            yield notice(text, _describe(name))
        elif condition is None or not condition.is_down:  # What a node that is down last said is out of date.
            for each in filter(_is_bad, node["status"].get("conditions", [])):
                yield _of_condition(each, name, condition.machine if condition else None)


def _is_bad(condition: Record) -> bool:
    bad = "False" if condition["type"].endswith(_GOOD_WHILE_TRUE) else "True"
    return bool(condition["status"] == bad)


def _of_condition(condition: Record, name: str, machine: ClusterMachine | None) -> Finding:
    kind, key = condition["type"], machine.key if machine else name
    said = quote(": ".join(filter(None, [kind, condition.get("message") or condition.get("reason")])))
    if kind in _PRESSURES:
        text = f"{key} {_PRESSURES[kind]}, so it evicts pods and takes no new ones ({said})."
        if kind == "DiskPressure" and machine:
            text += " This deletes its unused images and old journals. If that is not enough, move data off it:"
            return problem(text, on(Action.FREE_DISK, machine))
        return problem(f"{text} Give its pods limits, or its pool a larger server_type.", _describe(name))
    # Any program may add a condition, and we cannot be sure which way round another's is meant.
    level = problem if kind in ("NetworkUnavailable", "EtcdIsVoter") else notice
    return level(f"{key} reports {quote(kind)} as {condition['status']} ({said}).", _describe(name))


def _describe(name: str) -> Repair:
    return Repair(Action.DESCRIBE, target=Target("node", name))
