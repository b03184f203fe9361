"""What needs doing before it hurts: certificates, cordoned nodes and reboots."""

from collections.abc import Iterator
from datetime import timedelta

from ..machines import keys_of
from ..messages import in_words
from .finding import Case, Finding, notice

# A node's daily timer renews its certificates in their last 89 days.
CERTIFICATE_WARNING = timedelta(days=80)


def due(case: Case) -> Iterator[Finding]:
    answering = [(each.machine, each.inspection) for each in case.survey.conditions if each.inspection]
    for machine, inspection in answering:
        end = inspection.certificates_end
        if end and (left := end - case.survey.time) < CERTIFICATE_WARNING:
            when = f"ends in {in_words(left)}" if left > timedelta() else "has ended"
            text = f"A certificate of {machine.key} {when}, and the daily renewal has not replaced it."
            yield Finding(text, case.command_on(machine, "systemctl", "start", "kube-hetzner-renew"))
    for each in case.survey.conditions:
        if each.node and each.node["spec"].get("unschedulable"):
            yield notice(
                f"{each.machine.key} is cordoned, and takes no new pods.", case.kubectl("uncordon", each.machine.name)
            )
    if waiting := [machine for machine, inspection in answering if inspection.needs_reboot]:
        reboot = case.command("reboot", *(machine.key for machine in waiting))
        yield notice(f"Updates wait for a reboot of {keys_of(waiting)}.", reboot)
