"""Machines that are gone, off, silent or not ready, and the loss of etcd's quorum that they may cause."""

from collections.abc import Iterator, Sequence

from ...k3s.controller.decisions import quorum
from ..inspection import Inspection
from ..machines import GATEWAY, keys_of
from ..survey import DELETED, OFF, Condition
from .finding import Case, Finding, notice

NO_QUORUM = "etcd has no quorum, so the API is down."


def what_hides_them_all(case: Case) -> Finding | None:
    """The gateway, or a firewall. Nothing can be said of the machines behind it."""
    conditions, is_at_hetzner = case.survey.conditions, case.cluster.is_at_hetzner
    for condition in conditions:
        if condition.machine.role == GATEWAY and condition.is_gone_or_off:
            return _trouble(case, condition)
    running = [each for each in conditions if not each.is_gone_or_off]
    if not running or any(each.inspection for each in running):
        return None
    if is_at_hetzner and len(running) == 1 and case.survey.api_error:
        return None  # It is more likely that this one machine hangs.
    first = running[0]
    text = f"No node answers over SSH. For {first.machine.key}: {first.silence}"
    if is_at_hetzner:
        return Finding(f"{text} Put this machine's address in firewall.ssh_sources, and run:", case.up)
    return Finding(
        f"{text} Check the network, the firewall and your keys, until this logs in:",
        case.command_on(first.machine, "true"),
    )


def lost_quorum(case: Case) -> Iterator[Finding]:
    """Starting the members again loses nothing, so `recover` is offered only when too few are left for that."""
    control_planes = case.survey.control_planes
    left = [each for each in control_planes if each.may_hold_data]
    if not left:
        text = f"{NO_QUORUM} No control plane has its data any more. Choose a snapshot to restore from:"
        yield Finding(text, case.command("snapshots", "list"))
    elif len(left) < quorum(len(control_planes)) and any(each.server != OFF for each in left):
        gone = keys_of([each.machine for each in control_planes if each not in left])
        yield Finding(f"{NO_QUORUM} It has lost {gone} for good.", case.command("recover"))
    elif off := [each.machine for each in left if each.server == OFF]:
        yield Finding(f"{NO_QUORUM} Power on {keys_of(off)}:", case.command("reboot", *(each.key for each in off)))
    elif repairs := [*troubled(case, left)]:
        last_resort = f"If too few control planes can be brought back, use `{case.command('recover')}`."
        yield from (each._replace(text=f"{NO_QUORUM} {each.text}") for each in repairs)
        yield from [notice(last_resort)] if len(control_planes) > 1 else []
    else:
        yield Finding(
            f"{NO_QUORUM} k3s may still be starting. If this lasts, `{case.command('logs', left[0].machine.key)}` "
            "says why. The last resort is:",
            case.command("recover"),
        )


def troubled(case: Case, conditions: Sequence[Condition]) -> Iterator[Finding]:
    return filter(None, (_trouble(case, condition) for condition in conditions))


def _trouble(case: Case, condition: Condition) -> Finding | None:
    machine, key = condition.machine, condition.machine.key
    if condition.server == DELETED:
        return Finding(f"The server of {key} has been deleted.", case.command("replace", key))
    if condition.is_fenced:
        return Finding(f"{key} is off the private network, and waits to be replaced.", case.command("replace", key))
    if condition.server == OFF:
        return Finding(f"{key} is powered off.", case.command("reboot", key))
    if machine.login is None:
        # With the API down, that is true of every autoscaled node.
        text = f"{key} has not joined yet. The autoscaler deletes a server that never does."
        return notice(text) if case.survey.knows_the_nodes else None
    if condition.inspection:
        return None if machine.role == GATEWAY else _trouble_with_k3s(case, condition, condition.inspection)
    text = f"{key} does not answer over SSH: {condition.silence}"
    if case.cluster.is_at_hetzner and machine.server_id:
        return Finding(text, case.command("reboot", key))
    return Finding(f"{text} Start it. If it is lost, take it out of the program, and run:", case.up)


def _trouble_with_k3s(case: Case, condition: Condition, inspection: Inspection) -> Finding | None:
    machine, key = condition.machine, condition.machine.key
    if not inspection.has_joined:
        return None if machine.is_autoscaled else Finding(f"{key} has not joined the cluster.", case.up)
    is_missing = case.survey.knows_the_nodes and condition.node is None
    if is_missing and machine.is_control_plane and machine.urn:
        return Finding(f"The Node of {key} has been deleted, which takes it out of etcd.", case.command("replace", key))
    if inspection.service in ("inactive", "failed"):
        return Finding(
            f"k3s is stopped on {key}.", case.command_on(machine, "systemctl", "start", "--no-block", machine.unit)
        )
    if is_missing:
        restart = case.command_on(machine, "systemctl", "restart", "--no-block", machine.unit)
        return Finding(f"The Node of {key} has been deleted.", restart)
    is_working = condition.is_ready and (inspection.is_ready or not machine.is_control_plane)
    if case.survey.knows_the_nodes and not is_working:
        text = f"{key} is not ready. If that lasts, read `{case.command('logs', key)}`, or try:"
        return Finding(text, case.command("reboot", key))
    return None
