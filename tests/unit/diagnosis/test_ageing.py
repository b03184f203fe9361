from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

from kube_hetzner.diagnosis import ageing
from kube_hetzner.diagnosis.finding import Action, Case, Level
from kube_hetzner.diagnosis.recorded import Recorded
from kube_hetzner.watch.alerts import checks
from kube_hetzner.watch.alerts.ledger import subject_of
from tests.unit.cli.surveys import node, survey_of


def running(version, system):
    reported = node()
    reported["status"]["nodeInfo"] = {"kubeletVersion": version, "osImage": system}
    return {"node": reported}


def survey(year, month):
    new, old = running("v1.36.6+k3s1", "Ubuntu 24.04.3 LTS"), running("v1.35.1+k3s1", "Ubuntu 22.04.5 LTS")
    return replace(survey_of(new, new, running("v1.36.0-dirty", ""), old), time=datetime(year, month, 1, tzinfo=UTC))


def endings(year, month):
    return [*ageing.ends_of_life(Case(Recorded(), survey(year, month)))]


def test_the_oldest_node_decides_and_each_end_stays_one_subject_when_it_passes():
    assert endings(2026, 11) == []
    [before], after = endings(2026, 12), endings(2027, 4)
    assert (before.level, before.repair.action) == (Level.NOTICE, Action.UPGRADE)
    assert after[1].text.startswith(
        "Ubuntu 22.04 reaches its end of life on 2027-06-01, and then gets no security fixes. It runs on web-0."
    )
    assert [*map(subject_of, after)] == [*map(subject_of, endings(2027, 7))]
    assert subject_of(before) == subject_of(after[0])


def test_it_is_an_alert_and_the_advice_to_harden_is_none(monkeypatch):
    monkeypatch.setattr(checks, "recorded_in", lambda _: Recorded(lacks_hardening=True, takes_snapshots=False))
    monkeypatch.setattr(checks, "survey_from_here", lambda *_: survey(2026, 12))
    check, _ = checks.Checker("here").check(None, SimpleNamespace(stack="prod"), 0)
    assert [each.repair for each in check.troubles.values()] == ["kube-hetzner -s prod upgrade"]
    assert len([*ageing.hardening(Case(Recorded(lacks_hardening=True), survey(2026, 12)))]) == 1
