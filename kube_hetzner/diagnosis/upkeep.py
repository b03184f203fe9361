"""What needs doing before it hurts: certificates, cordoned nodes and reboots."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from ..inspection.machines import keys_of
from .finding import Action, Case, Finding, notice, on, problem

# A node's daily timer renews its certificates in their last 89 days.
CERTIFICATE_WARNING = timedelta(days=80)


def due(case: Case) -> Iterator[Finding]:
    answering = [(each.machine, each.inspection) for each in case.survey.conditions if each.inspection]
    for machine, inspection in answering:
        end = inspection.certificates_end
        if end and (left := end - case.survey.time) < CERTIFICATE_WARNING:
            when = "has ended" if left <= timedelta() else f"ends in {left.days} days" if left.days > 1 else "ends soon"
            text = f"A certificate of {machine.key} {when}, and the daily renewal has not replaced it."
            yield problem(text, on(Action.RENEW_CERTIFICATES, machine))
    for each in case.survey.conditions:
        if each.is_cordoned:
            yield notice(f"{each.machine.key} is cordoned, and takes no new pods.", on(Action.UNCORDON, each.machine))
    if waiting := [machine for machine, inspection in answering if inspection.needs_reboot]:
        yield notice(f"Updates wait for a reboot of {keys_of(waiting)}.", on(Action.REBOOT, *waiting))
