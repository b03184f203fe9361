"""The diagnosis as the alerts run it, and what it says of alerts and healing themselves."""

from datetime import timedelta

import pytest

from kube_hetzner.diagnosis import diagnose
from kube_hetzner.diagnosis.commands import our_arguments, pulumi_arguments
from kube_hetzner.diagnosis.finding import Action, Level, Repair, Target
from kube_hetzner.diagnosis.recorded import Recorded, Release
from tests.unit.cli.surveys import HEALTHY, MACHINES, NOW, inspected, metadata, node, survey_of

UNASKED = {"inspection": None, "is_asked": False}
WATCHED = Recorded(has_alerts=True, has_healing=True)


def problems(survey, recorded=WATCHED):
    return [
        (each.repair and each.repair.action.value) for each in diagnose(recorded, survey) if each.level == Level.PROBLEM
    ]


@pytest.mark.parametrize(
    ("worker", "expected"),
    [
        ({}, []),
        ({"node": node("Unknown")}, ["reboot"]),
        ({"node": node("Unknown"), "server": "off"}, ["power-on"]),
        ({"node": None, "server": "deleted"}, ["replace"]),
        ({"node": None}, ["restart-k3s"]),
        ({"node": node("False"), "is_being_scaled": True}, []),
        ({"node": node(reports=[("DiskPressure", "True")])}, ["free-disk"]),
    ],
)
def test_a_node_that_is_not_logged_in_to_is_judged_by_kubernetes(worker, expected):
    assert problems(survey_of({}, UNASKED, UNASKED, UNASKED | worker)) == expected


def test_a_node_is_one_subject_whatever_is_said_of_it():
    surveys = [survey_of({}, {}, {}, UNASKED | {"node": node("Unknown"), "server": each}) for each in (None, "off")]
    assert [diagnose(WATCHED, each)[0].subject for each in surveys] == [MACHINES[3].name] * 2


def short_of_a_pod(age, worker, **fields):
    annotations = {"meta.helm.sh/release-namespace": "shop", "meta.helm.sh/release-name": "shop"}
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": "shop"}}}
    workload = {"kind": "Deployment", "metadata": metadata("shop", "shop", annotations=annotations), "spec": spec}
    pod = {
        "metadata": metadata("shop-1", "shop", age, labels={"app": "shop"}),
        "spec": {},
        "status": {"phase": "Pending"},
    }
    lists = {"system-deployments": [], "pending-pods": [pod]}
    first = inspected(workloads=[workload | {"status": {"readyReplicas": 1}}], lists=lists)
    survey = survey_of(first, UNASKED, UNASKED, UNASKED | worker, **fields)
    return problems(survey, Recorded(releases=[Release("shop", "shop", 1)]))


def test_for_the_alerts_a_pod_has_time_to_start_and_for_status_it_has_none():
    young, old, patient = timedelta(seconds=30), timedelta(minutes=3), {"time_to_start": timedelta(minutes=2)}
    assert (short_of_a_pod(young, {}, **patient), short_of_a_pod(old, {}, **patient)) == ([], ["describe"])
    assert short_of_a_pod(young, {}) == ["describe"]


def test_a_spare_pod_that_waits_for_a_cordoned_node_is_no_problem():
    assert short_of_a_pod(timedelta(hours=1), {"node": node(unschedulable=True)}) == []


@pytest.mark.parametrize(
    ("records", "lease_age", "expected"),
    [
        ({}, 10, []),
        ({}, 600, ["start-healing"]),
        (
            {"kube-hetzner-healing": {"ledger": {"incidents": {MACHINES[3].name: {"phase": "stopped"}}}}},
            10,
            ["replace"],
        ),
        ({"kube-hetzner-alerts": {"ledger": {"failure": "refused", "outbox": [1]}}}, 10, ["test-alerts"]),
    ],
)
def test_a_service_that_does_not_do_its_work_is_a_problem(records, lease_age, expected):
    renewed = f"{NOW - timedelta(seconds=lease_age):%Y-%m-%dT%H:%M:%S.%fZ}"
    leases = [{"metadata": {"name": "kube-hetzner-healing"}, "spec": {"renewTime": renewed}}]
    survey = survey_of(inspected(watch=records, lists={**HEALTHY.lists, "watch-leases": leases}))
    assert (problems(survey), problems(survey, Recorded())) == (expected, [])


def test_every_repair_has_a_command_but_those_that_edit_the_stacks_file():
    repairs = [Repair(action, (MACHINES[0],), Target("pod", "a")) for action in Action]
    without = {each.action.value for each in repairs if not (our_arguments(each) or pulumi_arguments(each))}
    assert without == {each.value for each in Action if each.value.startswith("admit-") or "bucket" in each.value}
