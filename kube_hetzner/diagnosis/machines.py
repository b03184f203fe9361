"""Machines that are gone, off, silent or not ready, and the loss of etcd's quorum that they may cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..common.names import GATEWAY
from ..inspection.answers import Inspection
from ..inspection.machines import keys_of
from ..remote.controller.decisions import is_quorum
from .drift import admitted_to, has_lost_its_ssh_rule
from .facts import DELETED, OFF, Condition
from .finding import Action, Case, Finding, Repair, notice, on, problem, quote

NO_QUORUM = "etcd has no quorum, so the API is down."
# What ssh says when it could not connect. Behind a jump host of the user's, it does not know whether it could.
_NO_CONNECTION = ("connect to host", "UNKNOWN port")


def what_hides_the_control_planes(case: Case) -> list[Finding]:
    """Returns why no control plane can be asked, if some run. Silence alone says nothing of their health."""
    survey = case.survey
    for condition in survey.conditions:
        if condition.machine.role == GATEWAY and condition.is_gone_or_off:
            return [*troubled(case, [condition])]
    running = [each for each in survey.conditions if not each.is_gone_or_off]
    silent = [each for each in running if each.machine.is_control_plane]
    if survey.inspections or not silent:
        return []
    if any(each.inspection for each in running):
        # The way to the other machines is open. Where Hetzner's word proves the quorum lost, that is judged as usual.
        return [] if survey.knows_the_quorum and not survey.has_quorum else [*troubled(case, survey.conditions)]
    first = next((each for each in running if each.machine.role == GATEWAY), silent[0])
    return [_no_answer_at_all(case, first), *troubled(case, [c for c in survey.conditions if c.is_gone_or_off])]


def _no_answer_at_all(case: Case, first: Condition) -> Finding:
    machine = first.machine
    text = f"No node answers over SSH. For {machine.key}: {first.silence}"
    login = on(Action.TRY_LOGIN, machine)
    if not case.recorded.is_at_hetzner:
        return problem(f"{text} Check the network, the firewall and your keys, until this logs in:", login)
    hang = f"If the server hangs, `kube-hetzner reboot {machine.key}` offers to reset it."
    if "Connection refused" in first.silence:  # Hetzner's firewalls drop what they do not admit, and refuse nothing.
        return problem(f"{text} Its sshd does not run, or is still starting. {hang} This tries again:", login)
    if not any(words in first.silence for words in _NO_CONNECTION):
        cause = "That does not point to a firewall, which would have kept ssh from connecting."
        return problem(f"{text} {cause} {hang} This tries again:", login)
    if has_lost_its_ssh_rule(case):
        return problem(f"{text} The likely cause is a changed firewall.", Repair(Action.REFRESH_AND_UP))
    sources = admitted_to(case, "22")
    if sources:
        cause = f"The likely cause is firewall.ssh_sources, which admits only {', '.join(sources)}."
        if case.survey.api_error and admitted_to(case, "6443"):  # An `up` would wait in vain for the API.
            advice = "Add this machine's public address to it, and to firewall.api_sources:"
            return problem(f"{text} {cause} {advice}", Repair(Action.ADMIT_TO_SSH_AND_API))
        return problem(f"{text} {cause} Add this machine's public address:", Repair(Action.ADMIT_TO_SSH))
    cause = (
        "The firewall admits everybody, so this machine's own network may block SSH."
        if sources is None
        else "With network.private_ssh, this machine must be inside the cluster's network, as through a VPN."
    )
    return problem(f"{text} {cause} {hang} This tries again:", login)


def lost_quorum(case: Case) -> Iterator[Finding]:
    """Says why etcd has no quorum. It offers `recover` only when too few members are left to start them again."""
    control_planes = case.survey.control_planes
    left = [each for each in control_planes if each.may_hold_data]
    if not left:
        text = f"{NO_QUORUM} No control plane has its data any more. Choose a snapshot to restore from:"
        yield problem(text, Repair(Action.LIST_SNAPSHOTS))
    elif not is_quorum(len(left), len(control_planes)) and any(each.server != OFF for each in left):
        gone = keys_of([each.machine for each in control_planes if each not in left])
        yield problem(f"{NO_QUORUM} It has lost {gone} for good.", Repair(Action.RECOVER))
    elif off := [each.machine for each in left if each.server == OFF]:
        yield problem(f"{NO_QUORUM} Power on {keys_of(off)}:", on(Action.POWER_ON, *off))
    else:
        starting = (
            f"k3s may still be starting.{_failing_checks(left[0].inspection)} If this lasts, its journal says why:"
        )
        causes = [*troubled(case, left)] or [problem(starting, on(Action.SHOW_LOGS, left[0].machine))]
        yield from (each._replace(text=f"{NO_QUORUM} {each.text}") for each in causes)
        if len(control_planes) > 1:
            yield notice("If too few control planes can be brought back, the last resort is `kube-hetzner recover`.")


def troubled(case: Case, conditions: Sequence[Condition]) -> Iterator[Finding]:
    for condition in conditions:
        if not condition.is_being_scaled and (finding := _trouble(case, condition)):
            yield finding._replace(subject=condition.machine.name)


def _trouble(case: Case, condition: Condition) -> Finding | None:
    machine, key = condition.machine, condition.machine.key
    is_unfinished = case.recorded.is_unfinished
    if condition.server == DELETED:
        repair = Repair(Action.REFRESH_AND_UP) if is_unfinished else on(Action.REPLACE, machine)
        return problem(f"The server of {key} has been deleted.", repair)
    if condition.is_fenced and not is_unfinished:
        return problem(f"{key} is off the private network, and waits to be replaced.", on(Action.REPLACE, machine))
    if condition.server == OFF:
        return problem(f"{key} is powered off.", on(Action.POWER_ON, machine))
    if condition.inspection:
        return None if machine.role == GATEWAY else _trouble_with_k3s(case, condition, condition.inspection)
    if not condition.is_asked:
        return _trouble_in_kubernetes(condition)
    if machine.login is None:
        # With the API down, that is true of every autoscaled node.
        text = f"{key} has not joined yet. The autoscaler deletes a server that never does."
        return notice(text) if case.survey.knows_the_nodes and machine.is_autoscaled else None
    return _silence(condition)


def _trouble_in_kubernetes(condition: Condition) -> Finding | None:
    machine, key = condition.machine, condition.machine.key
    if condition.node is None:
        action = Action.REPLACE if machine.is_control_plane else Action.RESTART_K3S
        return problem(f"The Node of {key} has been deleted.", on(action, machine))
    if condition.is_ready:
        return None
    action = Action.REBOOT if machine.server_id else Action.SHOW_LOGS
    return problem(f"{key} is not ready.{_kubelets_word(condition)}", on(action, machine))


def _silence(condition: Condition) -> Finding:
    machine = condition.machine
    text = f"{machine.key} does not answer over SSH: {condition.silence}"
    if condition.is_seen_to_hang:
        text += " Kubernetes has lost it too."
        if machine.server_id:
            return problem(text, on(Action.REBOOT, machine))
        return problem(f"{text} Start it. If it is lost, take it out of the program, and run:", Repair(Action.UP))
    if condition.is_ready:
        text += " Kubernetes still calls it Ready, so it has only just failed, or only SSH has."
    if machine.server_id:
        text += f" If it hangs, `kube-hetzner reboot {machine.key}` offers to reset it."
    return problem(f"{text} This tries again:", on(Action.TRY_LOGIN, machine))


def _trouble_with_k3s(case: Case, condition: Condition, inspection: Inspection) -> Finding | None:
    machine, key = condition.machine, condition.machine.key
    if not inspection.has_joined:
        text = f"{key} has not joined the cluster."
        if case.recorded.is_unfinished:
            return notice(f"{text} If k3s was started there, its journal says why:", on(Action.SHOW_LOGS, machine))
        return None if machine.is_autoscaled else problem(text, Repair(Action.UP))
    if condition.has_lost_its_data:
        text = f"{key} has lost its copy of etcd's data, so k3s cannot start there."
        if machine.urn:
            return problem(text, on(Action.REPLACE, machine))
        return problem(f"{text} Install it afresh, put its new host key in the program, and run:", Repair(Action.UP))
    is_missing = case.survey.knows_the_nodes and condition.node is None
    if is_missing and machine.is_control_plane and machine.urn:
        return problem(f"The Node of {key} has been deleted, which takes it out of etcd.", on(Action.REPLACE, machine))
    if inspection.service in ("inactive", "failed"):
        return problem(f"k3s is stopped on {key}.", on(Action.START_K3S, machine))
    if is_missing:
        return problem(f"The Node of {key} has been deleted.", on(Action.RESTART_K3S, machine))
    is_working = condition.is_ready and (inspection.is_ready or not machine.is_control_plane)
    if not case.survey.knows_the_nodes or is_working:
        return None
    text = f"{key} is not ready.{_kubelets_word(condition)}{_failing_checks(inspection)}"
    if case.recorded.is_unfinished:  # With Cilium, no node is ready before that add-on is installed.
        return notice(text, on(Action.SHOW_LOGS, machine))
    return problem(f"{text} If that lasts, read `kube-hetzner logs {key}`, or try:", on(Action.REBOOT, machine))


def _kubelets_word(condition: Condition) -> str:
    for each in condition.node["status"].get("conditions", []) if condition.node else []:
        if each["type"] == "Ready" and each["status"] != "True" and each.get("message"):
            return f" Kubernetes says: {quote(each['message'])}."
    return ""


def _failing_checks(inspection: Inspection | None) -> str:
    checks = inspection.failing_checks if inspection else ()
    return f" Its API fails these checks: {quote(', '.join(checks))}." if checks else ""
