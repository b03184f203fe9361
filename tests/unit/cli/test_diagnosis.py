"""Which problems `status` names, and with which repairs. The lab shows that the repairs work."""

from datetime import timedelta

import pytest

from kube_hetzner.cli.bucket import BucketError
from kube_hetzner.cli.cloud import Cloud
from kube_hetzner.cli.diagnosis import diagnose
from kube_hetzner.cli.inspection import Snapshot
from kube_hetzner.cli.stack import Stack
from kube_hetzner.k3s.controller.facts import Member
from tests.unit.cli.surveys import (
    DELETED,
    MACHINES,
    NOW,
    OFF,
    SILENT,
    WITHOUT_QUORUM,
    cluster_of,
    inspected,
    node,
    survey_of,
)

STALE = inspected(snapshots=[Snapshot("old", NOW - timedelta(hours=15), 1)])


@pytest.fixture(autouse=True)
def pulumi_on_the_path(monkeypatch, tmp_path):
    monkeypatch.setattr("shutil.which", lambda name, **_: f"/bin/{name}")
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path))


def repairs(survey, **cluster):
    findings = diagnose(cluster_of(**cluster), survey)
    return [each.command.removeprefix("kube-hetzner -s prod ") for each in findings if each.is_problem]


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([], []),
        ([{}, {}, {}, OFF], ["reboot web-0"]),
        ([{}, {}, {}, SILENT], ["reboot web-0"]),
        ([{}, {}, {}, {"node": node("Unknown")}], ["reboot web-0"]),
        ([{}, {}, {}, DELETED], ["replace web-0"]),
        ([{}, {}, {}, {"node": None}], ["ssh web-0 -- systemctl restart --no-block k3s-agent"]),
        ([{}, {"node": None}], ["replace control-plane-1"]),
        ([inspected(service="failed", is_ready=False)], ["ssh control-plane-0 -- systemctl start --no-block k3s"]),
        ([{}, inspected(has_joined=False, is_ready=False)], ["pulumi up -s prod"]),
        ([OFF | {"is_fenced": True}], ["replace control-plane-0"]),
        ([OFF, OFF, WITHOUT_QUORUM], ["reboot control-plane-0 control-plane-1"]),
        ([DELETED, OFF, WITHOUT_QUORUM], ["reboot control-plane-1"]),
        ([DELETED, DELETED, WITHOUT_QUORUM], ["recover"]),
        ([DELETED, DELETED, OFF], ["reboot control-plane-2"]),
        ([DELETED, DELETED, DELETED], ["snapshots list"]),
        ([SILENT] * 4, ["pulumi up -s prod"]),
        ([{}, STALE], ["snapshots take"]),
        ([inspected(snapshots=[], configured=NOW - timedelta(hours=1))] * 3, []),
        ([{}, {}, {}, inspected(certificates_end=NOW)], ["ssh web-0 -- systemctl start kube-hetzner-renew"]),
    ],
)
def test_each_problem_has_its_repair(conditions, expected):
    assert repairs(survey_of(*conditions)) == expected


def test_backups_that_are_turned_off_do_not_fail():
    assert repairs(survey_of(STALE), k3s_config={"etcd-disable-snapshots": True}) == []


def test_another_clusters_snapshot_in_the_bucket_hides_no_failing_upload():
    fresh = [Snapshot("theirs", NOW, 1)]
    assert repairs(survey_of(bucket=fresh)) == ["snapshots take"]
    assert repairs(survey_of(bucket=fresh, own_uploads=fresh)) == []


def test_a_bucket_that_refuses_is_a_problem_and_one_out_of_reach_from_here_is_not(monkeypatch):
    monkeypatch.setattr(Stack, "configuration", lambda _: {"kube-hetzner:backups": {"s3": {"access_key": "old"}}})
    [repair] = repairs(survey_of(bucket=BucketError("", "InvalidAccessKeyId")))
    assert repair.split(" && ") == [
        "pulumi config set --path --secret kube-hetzner:backups.s3.access_key -s prod",
        "pulumi config set --path --secret backups.s3.secretKey -s prod",
        "pulumi up -s prod",
    ]
    assert repairs(survey_of(bucket=BucketError("no route"))) == []


def test_a_due_reboot_and_a_cordoned_node_are_no_problems():
    findings = diagnose(cluster_of(), survey_of(inspected(needs_reboot=True), {"node": node(unschedulable=True)}))
    assert [(each.is_problem, each.command.split(" ", 3)[3]) for each in findings] == [
        (False, "exec -- kubectl uncordon prod-control-plane-1-abc"),
        (False, "reboot control-plane-0"),
    ]


@pytest.mark.parametrize(("labels", "expected"), [({"kube-hetzner/owner": "us"}, ["reboot web-0"]), ({}, [])])
def test_an_unhealthy_target_is_a_problem_unless_its_load_balancer_is_a_services(labels, expected):
    target = {"type": "server", "server": {"id": 4}, "health_status": [{"status": "healthy"}, {"status": "unhealthy"}]}
    balancer = {"name": "ingress", "labels": labels, "targets": [{"type": "label_selector", "targets": [target]}]}
    assert repairs(survey_of(cloud=Cloud({}, [balancer], [], [], {}))) == expected


def test_the_pod_of_a_dead_node_is_not_a_second_problem():
    metadata = {
        "name": "traefik",
        "annotations": {f"meta.helm.sh/release-{key}": "traefik" for key in ("name", "namespace")},
    }
    short = inspected(
        workloads=[
            {"kind": "DaemonSet", "metadata": metadata, "status": {"numberReady": 1, "desiredNumberScheduled": 2}}
        ]
    )
    releases = [("traefik", "traefik", 1)]
    restart = "exec -- kubectl rollout restart daemonset/traefik --namespace=traefik"
    assert repairs(survey_of(short), releases=releases) == [restart]
    assert repairs(survey_of(short, {}, {}, OFF | {"node": node("Unknown")}), releases=releases) == ["reboot web-0"]


def test_a_dead_member_that_the_stack_does_not_know_counts_against_the_quorum():
    members = [Member("", name, "") for name in [*(each.name for each in MACHINES[:3]), "left-behind"]]
    found = survey_of(inspected(members=members))
    assert (found.may_fail, repairs(found)) == (0, ["pulumi up -s prod"])
