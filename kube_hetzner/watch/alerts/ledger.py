"""Which alerts are due, as pure functions. An alert stays in the outbox until the receiver has taken it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Mapping, NamedTuple

from ...diagnosis.finding import Finding
from ..healing.ledger import DAY_SECONDS, Deed

# With these limits the ledger fits a ConfigMap, and each alert fits a message in Discord.
MOST_OPEN, MOST_WAITING, LONGEST_TEXT = 100, 300, 1000
PROBLEM, REMINDER, ENDED, HEALING, OVERFLOW, TEST = "problem", "reminder", "ended", "healing", "overflow", "test"


class Alert(NamedTuple):
    state: str
    text: str
    repair: str | None
    time: float


class Trouble(NamedTuple):
    text: str
    repair: str | None = None  # A command.


class Check(NamedTuple):
    troubles: Mapping[str, Trouble]  # By their subjects.
    is_complete: bool = True  # Otherwise a problem that is missing from it may not have ended.


@dataclass(frozen=True)
class AlertLedger:
    open: Mapping[str, Alert] = field(default_factory=dict)  # The last alert about each subject.
    outbox: Sequence[Alert] = ()
    deeds_told_until: float = 0
    failure: str = ""  # Why the outbox cannot be sent.

    @classmethod
    def read(cls, stored: Mapping[str, Any] | None, now: float) -> AlertLedger:
        if not stored:
            return cls(deeds_told_until=now)
        opened, outbox = stored["open"].items(), tuple(Alert(*each) for each in stored["outbox"])
        return cls(**{**stored, "open": {subject: Alert(*each) for subject, each in opened}, "outbox": outbox})

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def queuing(self, *alerts: Alert) -> AlertLedger:
        """Adds alerts. Of an outbox that is full, the oldest give way to a note that they are lost."""
        outbox = (*self.outbox, *alerts)
        if len(outbox) > MOST_WAITING:
            text = "More alerts have waited than can be kept, so some of the oldest are left out."
            outbox = (Alert(OVERFLOW, text, None, outbox[0].time), *outbox[1 - MOST_WAITING :])
        return replace(self, outbox=outbox)


def subject_of(finding: Finding) -> str:
    """Returns what stays the same while a problem lasts: as a rule its first clause, without the numbers in it."""
    clause = re.split(r"[.:] ", finding.text)[0]
    return finding.subject or re.sub(r"(?<![\w-])\d\S*|\d{8,}", "", clause).rstrip(".:")


def is_unconfirmed(ledger: AlertLedger, check: Check) -> bool:
    """Tells whether a problem seems to have started or ended, which a second check must confirm."""
    has_started = len(ledger.open) < MOST_OPEN and check.troubles.keys() - ledger.open.keys()
    return bool(has_started or (check.is_complete and ledger.open.keys() - check.troubles.keys()))


def after_checks(ledger: AlertLedger, earlier: Check, latest: Check, now: float) -> AlertLedger:
    """Queues what two checks in a row agree on, so that a pod's restart wakes nobody."""
    opened, due = dict(ledger.open), []
    for subject, last in ledger.open.items():
        if all(check.is_complete and subject not in check.troubles for check in (earlier, latest)):
            due.append(Alert(ENDED, last.text, None, now))
            del opened[subject]
    for subject, trouble in latest.troubles.items():
        if told := opened.get(subject):
            is_due = now >= told.time + DAY_SECONDS and told not in ledger.outbox
        else:
            is_due = subject in earlier.troubles and len(opened) < MOST_OPEN
        if is_due:
            opened[subject] = Alert(REMINDER if told else PROBLEM, _shortened(trouble.text), trouble.repair, now)
            due.append(opened[subject])
    return replace(ledger, open=opened).queuing(*due)


def after_deeds(ledger: AlertLedger, deeds: Sequence[Deed]) -> AlertLedger:
    new = [Alert(HEALING, each.text, None, each.time) for each in deeds if each.time > ledger.deeds_told_until]
    return replace(ledger, deeds_told_until=new[-1].time).queuing(*new) if new else ledger


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 4]} ..."
