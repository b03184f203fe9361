"""When an alert is due."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_hetzner.diagnosis.finding import problem
from kube_hetzner.watch.alerts import ledger as limits
from kube_hetzner.watch.alerts.ledger import AlertLedger, Check, Trouble, after_checks, after_deeds, subject_of
from kube_hetzner.watch.healing.ledger import DAY_SECONDS, Deed

SICK, WELL, UNSURE = Check({"a": Trouble("A is down.", "mend a")}), Check({}), Check({}, is_complete=False)


def told(checks, *, seconds_apart=60, is_delivered=True):
    ledger, sent = AlertLedger(), []
    for number, (earlier, latest) in enumerate(zip([UNSURE, *checks], checks, strict=False)):
        stored = json.dumps(after_checks(ledger, earlier, latest, number * seconds_apart).as_json())
        ledger = AlertLedger.read(json.loads(stored), 0)
        if is_delivered:
            sent, ledger = [*sent, *ledger.outbox], AlertLedger(ledger.open)
    return [each.state for each in (*sent, *ledger.outbox)]


@pytest.mark.parametrize(
    ("checks", "states"),
    [
        ([SICK, WELL, SICK, WELL], []),
        ([SICK] * 100, ["problem"]),
        ([SICK, SICK, WELL, SICK], ["problem"]),
        ([SICK, SICK, UNSURE, UNSURE, UNSURE], ["problem"]),
        ([SICK, SICK, WELL, WELL, WELL, SICK, SICK], ["problem", "ended", "problem"]),
    ],
)
def test_two_checks_in_a_row_start_and_end_a_problem(checks, states):
    assert told(checks) == states


def test_a_problem_is_sent_again_each_day_unless_its_last_alert_still_waits():
    half_days = {"checks": [SICK] * 6, "seconds_apart": DAY_SECONDS / 2}
    assert told(**half_days) == ["problem", "reminder", "reminder"]
    assert told(**half_days, is_delivered=False) == ["problem"]


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from([SICK, WELL, UNSURE])), st.booleans())
def test_starts_and_ends_take_turns_whether_or_not_the_receiver_is_up(checks, is_delivered):
    states = told(checks, is_delivered=is_delivered)
    assert states == (["problem", "ended"] * len(states))[: len(states)] == told(checks)


def test_the_fullest_ledger_fits_a_config_map_and_says_what_it_has_lost():
    ledger = AlertLedger()
    for number in range(5):
        flood = Check({f"{number}-{each}": Trouble("x" * 5000, "y" * 200) for each in range(500)})
        ledger = after_checks(ledger, flood, flood, number)
    assert (len(ledger.open), len(ledger.outbox)) == (limits.MOST_OPEN, limits.MOST_WAITING)
    assert ledger.outbox[0].state == "overflow"
    assert len(json.dumps(ledger.as_json())) < 2**20


def test_each_deed_of_healing_is_told_once_and_none_from_before_the_alerts():
    deeds = [Deed(time, "a", "PoweredOff", f"at {time}") for time in (5, 20, 30)]
    ledger = after_deeds(after_deeds(AlertLedger.read(None, 10), deeds[:2]), deeds)
    assert [each.text for each in after_deeds(ledger, deeds).outbox] == ["at 20", "at 30"]


@pytest.mark.parametrize(
    ("first", "second", "is_the_same"),
    [
        ("The volume of a/db-0 is 86% full. Raise it.", "The volume of a/db-0 is 91% full. Raise it.", True),
        ("The volume of a/db-0 is 86% full.", "The volume of a/db-1 is 86% full.", False),
        ("deployment/x has 0 of 2 pods ready. The pod x-1 waits.", "deployment/x has 1 of 2 pods ready.", True),
        (
            "The last backup, v-20260101030000, has failed: a.",
            "The last backup, v-20260102030000, has failed: b.",
            True,
        ),
        (
            "A certificate of web-1 ends in 9 days, and so on.",
            "A certificate of web-2 ends in 9 days, and so on.",
            False,
        ),
    ],
)
def test_a_problem_stays_the_same_while_its_numbers_change(first, second, is_the_same):
    assert (subject_of(problem(first)) == subject_of(problem(second))) == is_the_same
