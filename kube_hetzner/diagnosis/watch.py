"""Whether the services for alerts and healing work, and what healing has done. `watch/` writes these records."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from ..common.watch import ALERTS, HEALING, PAUSES, SILENCE
from ..inspection.answers import Record
from .copies import moment
from .facts import Survey
from .finding import Action, Case, Finding, Repair, notice, on, problem, quote

LEADERLESS, RECENT = timedelta(minutes=2), timedelta(days=1)


def of_healing(case: Case) -> Iterator[Finding]:
    survey = case.survey
    if not case.recorded.has_healing:
        return
    yield from _leaderless(survey, HEALING, "Nothing is healed", Action.START_HEALING)
    ledger = _record(survey, HEALING).get("ledger", {})
    for name, incident in ledger.get("incidents", {}).items():
        if incident["phase"] == "stopped" and (condition := survey.of_node(name)):
            machine, text = condition.machine, f"Healing has stopped for {condition.machine.key}, which keeps failing."
            if machine.urn:
                yield problem(f"{text} Give it a new server:", on(Action.REPLACE, machine))
            else:
                yield problem(f"{text} Delete its server in the Hetzner Console, and the autoscaler orders another.")
    if ledger.get("holding"):
        yield notice(f"Healing holds still, as {quote(ledger['holding'])}.")
    for deed in ledger.get("deeds", []):
        if survey.time - (time := _time(deed["time"])) < RECENT:
            yield notice(f"Healing, at {time:%H:%M} UTC: {quote(deed['text'])}.")


def of_alerts(case: Case) -> Iterator[Finding]:
    survey = case.survey
    if not case.recorded.has_alerts:
        return
    yield from _leaderless(survey, ALERTS, "No alert is sent", Action.START_ALERTS)
    ledger = _record(survey, ALERTS).get("ledger", {})
    if ledger.get("failure"):
        text = (
            f"The webhook does not take the alerts, of which {len(ledger['outbox'])} wait: {quote(ledger['failure'])}."
        )
        yield problem(f"{text} Check the receiver and alerts.webhook. This tries it:", Repair(Action.TEST_ALERTS))
    if (end := _time(_record(survey, PAUSES).get(SILENCE, 0))) > survey.time:
        yield notice(f"The alerts are silenced until {end:%Y-%m-%d %H:%M} UTC.", Repair(Action.END_SILENCE))


def _leaderless(survey: Survey, service: str, effect: str, start: Action) -> Iterator[Finding]:
    for lease in survey.listed("watch-leases") or []:
        renewed = moment(f"{lease['spec']['renewTime'][:19]}Z")
        if lease["metadata"]["name"] == service and survey.time - renewed > LEADERLESS:
            machine = next(each.machine for each in survey.control_planes if each.inspection)
            text = f"{effect}, as no control plane runs the service {service}. This starts it on one:"
            yield problem(text, on(start, machine))


def _record(survey: Survey, name: str) -> Record:
    return next((each.watch[name] for each in survey.inspections if name in each.watch), {})


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)
