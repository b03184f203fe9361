"""Judges what is wrong with a cluster, and chooses a repair for each thing.

It is a pure function of two kinds of facts: what the stack has recorded, and what a survey has found. So that a
control plane's own `python3` can run it, this package and all that it imports use only the standard library of
Python 3.8.
"""

from __future__ import annotations

from . import ageing, backups, drift, machines, pods, reports, services, unknowns, upkeep, volumes, watch, workloads
from .facts import Survey
from .finding import Action, Case, Finding, Level, Repair, problem
from .recorded import Recorded


def diagnose(recorded: Recorded, survey: Survey) -> list[Finding]:
    """Returns the findings, with causes before their effects. What only follows from another problem is left out."""
    case = Case(recorded, survey)
    findings = _unfinished(case) if recorded.is_unfinished else _finished(case)
    return [*findings, *drift.billing_outside_the_stack(case), *unknowns.unasked(case)]


def _finished(case: Case) -> list[Finding]:
    survey = case.survey
    changed = [*drift.differences(case)]
    if obstacle := machines.what_hides_the_control_planes(case):
        return [*obstacle, *changed, *backups.missing(case)]
    if not survey.has_quorum:
        workers = [each for each in survey.conditions if not each.machine.is_control_plane]
        lost = [*machines.lost_quorum(case), *machines.troubled(case, workers)]
        return [*lost, *reports.of_machines(case), *changed, *backups.missing(case)]

    down = [*machines.troubled(case, survey.conditions)]
    in_kubernetes = [*pods.cannot_start(case), *workloads.short(case), *services.dns(case)]
    causes = [*down, *reports.of_machines(case), *reports.of_nodes(case), *changed]
    effects = [] if _has_a_problem([*down, *changed]) else [*services.members(case), *services.api(case)]
    if not _has_a_problem([*down, *changed, *in_kubernetes]):
        effects += [*services.targets(case)] or [*services.ingress(case)]
    chores = [*backups.missing(case), *backups.failing(case), *volumes.nearly_full(case), *volumes.backups(case)]
    chores += [*upkeep.due(case), *pods.waiting_long(case), *watch.of_healing(case), *watch.of_alerts(case)]
    return [*causes, *in_kubernetes, *effects, *chores, *ageing.ends_of_life(case), *ageing.hardening(case)]


def _unfinished(case: Case) -> list[Finding]:
    """Judges a cluster whose first `up` has not ended. Another `up` adds all that is missing, so it comes last."""
    obstacles = machines.what_hides_the_control_planes(case) or [*machines.troubled(case, case.survey.conditions)]
    causes = [*obstacles, *reports.of_machines(case), *reports.of_nodes(case), *pods.cannot_start(case)]
    causes += [*workloads.short(case), *drift.differences(case)]
    text = (
        "The stack has no outputs for this cluster, so its first `up` has not ended, or the program does not export "
        "them. Its servers bill already. To go on:"
    )
    return [*causes, problem(text, Repair(Action.UP))]


def _has_a_problem(findings: list[Finding]) -> bool:
    return any(each.level == Level.PROBLEM for each in findings)
