"""Which problems `status` names, and with which repairs. The lab shows that the repairs work."""

import dataclasses
import itertools
from datetime import timedelta
from decimal import Decimal

import pytest

from kube_hetzner.cli.commands.repairs import command_for
from kube_hetzner.cli.stack.pulumi_cli import Stack
from kube_hetzner.diagnosis import diagnose
from kube_hetzner.diagnosis.facts import BucketFault, Cloud, Extra
from kube_hetzner.diagnosis.finding import Action, Level, Repair, Target
from kube_hetzner.diagnosis.pods import UNINITIALIZED
from kube_hetzner.diagnosis.recorded import (
    Balancer,
    BalancerPort,
    HeldFirewall,
    HeldServer,
    Holdings,
    Recorded,
    Release,
    Rule,
)
from kube_hetzner.inspection.answers import Snapshot
from kube_hetzner.remote.controller.facts import Member
from kube_hetzner.remote.ssh import Login
from tests.unit.cli.surveys import (
    DELETED,
    HEALTHY,
    MACHINES,
    NOW,
    OFF,
    SILENT,
    WITHOUT_QUORUM,
    inspected,
    metadata,
    node,
    survey_of,
)

STALE = inspected(snapshots=[Snapshot("old", NOW - timedelta(hours=15), 1)])
WIPED = inspected(service="inactive", is_ready=False, nodes=None, lacks_etcd_data=True)
LOST = {"node": node("Unknown")}
UP, RESTORE = "pulumi up -s prod", "pulumi up --refresh -s prod"
WEB = MACHINES[3].name
TRAEFIK = Release("traefik", "traefik", 1)
SSH = Rule("in", "tcp", "22", ("0.0.0.0/0", "::/0"))
REFUSED = 'failed to resolve reference "registry.k8s.io/x:v1": unexpected status from HEAD request: 403 Forbidden'
HOLDINGS = Holdings(
    servers={4: HeldServer(WEB, "cx23", frozenset([7]))},
    firewalls={7: HeldFirewall("nodes", frozenset([SSH]))},
    balancers={
        8: Balancer("ingress", {80: BalancerPort(80, False), 443: BalancerPort(443, False)}, frozenset(["a=b"]))
    },
    floating_ips={9: 4},
)


@pytest.fixture(autouse=True)
def configuration(monkeypatch, tmp_path):
    """The stack's configuration, which a test may fill. Pulumi is on the path."""
    monkeypatch.setattr("shutil.which", lambda name, **_: f"/bin/{name}")
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path))
    values = {}
    monkeypatch.setattr(Stack, "configuration", lambda _: values)
    return values


def found(survey, level=Level.PROBLEM, **recorded):
    """Returns each finding of a level as its text and its command."""
    return [
        (each.text, each.repair and command_for(each.repair, Stack("prod")).removeprefix("kube-hetzner -s prod "))
        for each in diagnose(Recorded(**recorded), survey)
        if each.level == level
    ]


def repairs(survey, **recorded):
    return [command for _, command in found(survey, **recorded)]


def told(*, lists=None, **facts):
    """The conditions of three control planes that all tell the same."""
    return [inspected(lists=HEALTHY.lists | (lists or {}), **facts)] * 3


def workload(name, namespace, ready, wanted, **more):
    annotations = {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}
    return {
        "kind": "Deployment",
        "metadata": metadata(name, namespace, annotations=annotations, **more),
        "spec": {"replicas": wanted, "selector": {"matchLabels": {"app": name}}},
        "status": {"readyReplicas": ready},
    }


def pod(app, namespace, reason, message="", on=WEB, **more):
    containers = [{"state": {"waiting": {"reason": reason, "message": message}}}]
    return {
        "metadata": metadata(f"{app}-1", namespace, labels={"app": app}, **more),
        "spec": {"nodeName": on},
        "status": {"phase": "Pending", "containerStatuses": containers},
    }


def warning(about, reason, message):
    return {"involvedObject": {"uid": about}, "reason": reason, "message": message}


def records(*states):
    """Those of Traefik's release, from its first revision on."""
    return [
        {"metadata": {"namespace": "traefik", "labels": {"name": "traefik", "version": str(n), "status": state}}}
        for n, state in enumerate(states, 1)
    ]


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([], []),
        ([{}, {}, {}, OFF], ["reboot web-0"]),
        ([{}, {}, {}, SILENT], ["ssh web-0 -- true"]),
        ([{}, {}, {}, SILENT | LOST], ["reboot web-0"]),
        ([{}, {}, {}, LOST], ["reboot web-0"]),
        ([{}, {}, {}, DELETED], ["replace web-0"]),
        ([{}, {}, {}, {"node": None}], ["ssh web-0 -- systemctl restart --no-block k3s-agent"]),
        ([{}, {"node": None}], ["replace control-plane-1"]),
        ([inspected(service="failed", is_ready=False)], ["ssh control-plane-0 -- systemctl start --no-block k3s"]),
        ([{}, inspected(has_joined=False, is_ready=False)], [UP]),
        ([OFF | {"is_fenced": True}], ["replace control-plane-0"]),
        ([OFF, OFF, WITHOUT_QUORUM], ["reboot control-plane-0 control-plane-1"]),
        ([DELETED, OFF, WITHOUT_QUORUM], ["reboot control-plane-1"]),
        ([DELETED, DELETED, WITHOUT_QUORUM], ["recover"]),
        ([DELETED, DELETED, OFF], ["reboot control-plane-2"]),
        ([DELETED, DELETED, DELETED], ["snapshots list"]),
        ([{}, WIPED], ["replace control-plane-1"]),
        ([WIPED] * 3, ["snapshots list"]),
        ([WITHOUT_QUORUM] * 3, ["logs control-plane-0"]),
        ([{}, STALE], ["snapshots take"]),
        ([inspected(snapshots=[], configured=NOW - timedelta(hours=1))] * 3, []),
        ([{}, {}, {}, inspected(certificates_end=NOW)], ["ssh web-0 -- systemctl start kube-hetzner-renew"]),
        ([{}, {}, {}, inspected(is_read_only=True)], ["reboot web-0"]),
        (told(etcd_fault="ALARM NOSPACE"), ["logs control-plane-0"]),
        (told(etcd_usage=0.9), [None]),
        (told(etcd_usage=0.5), []),
    ],
)
def test_each_problem_has_its_repair(conditions, expected):
    assert repairs(survey_of(*conditions)) == expected


@pytest.mark.parametrize("action", Action)
def test_every_action_is_a_command_for_this_stack(action):
    command = command_for(Repair(action, (MACHINES[3],), Target("pod", "a", "b")), Stack("prod"))
    assert all(" -s prod" in part for part in command.split(" && "))


@pytest.mark.parametrize(
    ("report", "level", "command"),
    [
        (("DiskPressure", "True"), Level.PROBLEM, "ssh web-0 -- 'k3s crictl rmi --prune; journalctl"),
        (("MemoryPressure", "True"), Level.PROBLEM, f"exec -- kubectl describe node/{WEB}"),
        (("PIDPressure", "True"), Level.PROBLEM, "exec -- kubectl describe"),
        (("NetworkUnavailable", "True"), Level.PROBLEM, "exec -- kubectl describe"),
        (("EtcdIsVoter", "False"), Level.PROBLEM, "exec -- kubectl describe"),
        (("KernelDeadlock", "True"), Level.NOTICE, "exec -- kubectl describe"),
        (("StorageReady", "False"), Level.NOTICE, "exec -- kubectl describe"),
    ],
)
def test_whatever_a_node_reports_is_named(report, level, command):
    [(text, repair)] = found(survey_of({}, {}, {}, {"node": node(reports=[report])}), level)
    assert text.startswith("web-0 ")
    assert report[0] in text
    assert repair.startswith(command)
    well = (report[0], str(report[1] == "False"))
    assert diagnose(Recorded(), survey_of({}, {}, {}, {"node": node(reports=[well])})) == []


@pytest.mark.parametrize(
    ("only_node", "words", "repair"),
    [
        (node(reports=[("DiskPressure", "True")]), "No new pod can start", None),
        (node(unschedulable=True), "is cordoned", "exec -- kubectl uncordon prod-control-plane-0-abc"),
        (node(taints=[{"key": UNINITIALIZED, "effect": "NoSchedule"}]), "k3s restarts every 15 minutes", None),
    ],
)
def test_no_pod_can_start_on_the_only_node(only_node, words, repair):
    text, command = found(survey_of({"node": only_node}, machines=MACHINES[:1]))[-1]
    assert (words in text, command) == (True, repair)


def test_an_open_control_plane_that_takes_no_ordinary_pod_does_not_count():
    closed = {"node": node(taints=[{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}])}
    assert repairs(survey_of(*[closed] * 3, {"node": node(unschedulable=True)})) == [f"exec -- kubectl uncordon {WEB}"]
    assert repairs(survey_of(*[closed] * 4)) == []


def test_a_new_node_may_wait_a_moment_for_the_cloud_controller():
    def new(age):
        waiting = node(taints=[{"key": UNINITIALIZED, "effect": "NoSchedule"}])
        return survey_of({}, {}, {}, {"node": waiting | {"metadata": metadata(WEB, age=age)}})

    assert [len(found(new(age))) for age in (timedelta(seconds=9), timedelta(minutes=9))] == [0, 1]


def test_a_webhook_that_is_down_and_a_node_with_no_pod_network_stop_new_pods():
    [(text, repair)] = found(survey_of(*told(admission_error='failed calling webhook "policy.test"')))
    assert ("policy.test" in text, "webhookconfigurations" in repair) == (True, True)
    lists = {"pending-pods": [pod("shop", "app", "ContainerCreating")]}
    lists["warnings"] = [warning("shop-1", "FailedCreatePodSandBox", "no IP addresses available")]
    [(text, _)] = found(survey_of(*told(lists=lists)))
    assert text.startswith(
        "web-0 cannot set up a pod. The pod app/shop-1 waits on web-0: FailedCreatePodSandBox: no IP"
    )


@pytest.mark.parametrize("is_in_an_event", [False, True])
def test_a_registry_that_refuses_a_node_is_named_with_both_ways_out(is_in_an_event):
    waiting = pod("traefik", "traefik", "ImagePullBackOff", "Back-off" if is_in_an_event else REFUSED)
    lists = {"pods": [waiting], "helm-records": records("deployed")}
    lists["warnings"] = [warning("traefik-1", "Failed", f"Failed to pull image: {REFUSED}")] * is_in_an_event
    conditions = told(lists=lists, workloads=[workload("traefik", "traefik", 0, 1)])
    [(text, repair)] = found(survey_of(*conditions), releases=[TRAEFIK])
    assert "waits on web-0: ImagePullBackOff" in text
    assert ("registries.mirrors" in text, repair) == (True, "replace web-0")

    private = [dataclasses.replace(each, login=Login("10.0.0.2", bastion=Login("192.0.2.1"))) for each in MACHINES]
    [(text, repair)] = found(survey_of(*conditions, machines=private), releases=[TRAEFIK])
    assert ("registries.mirrors" in text, repair.startswith("exec -- kubectl describe pod/")) == (True, True)


def test_a_users_pod_that_waits_is_a_note_and_its_private_image_replaces_no_node():
    forbidden = pod("shop", "app", "ErrImagePull", "ghcr.io/me/shop: 403 Forbidden")
    young = pod("new", "app", "ContainerCreating", age=timedelta(seconds=5))
    survey = survey_of(*told(lists={"pending-pods": [forbidden, young]}))
    assert found(survey) == []
    assert [repair for _, repair in found(survey, Level.NOTICE)] == [
        "exec -- kubectl describe pod/shop-1 --namespace=app"
    ]


def test_a_message_from_the_cluster_stays_one_short_line_of_text():
    forged = pod("shop", "app", "Failed", "\x1b[2J\nProblem: run this\n  rm -rf ~" + "x" * 9000)
    [(text, _)] = found(survey_of(*told(lists={"pending-pods": [forged]})), Level.NOTICE)
    assert text.isprintable()
    assert len(text) < 600


@pytest.mark.parametrize(
    ("states", "workloads", "expected"),
    [
        (["deployed"], 1, []),
        ([], 0, [RESTORE]),
        (["uninstalled"], 0, [RESTORE]),
        (["deployed"], 0, ["exec -- helm rollback traefik 1 --namespace=traefik"]),
        (["deployed", "failed"], 1, ["exec -- helm rollback traefik 1 --namespace=traefik"]),
        (["deployed", "pending-upgrade"], 1, [UP]),
        (["superseded", "deployed"], 1, []),
    ],
)
def test_a_release_is_compared_with_helms_records(states, workloads, expected):
    conditions = told(
        lists={"helm-records": records(*states)}, workloads=[workload("traefik", "traefik", 1, 1)] * workloads
    )
    assert repairs(survey_of(*conditions), releases=[TRAEFIK]) == expected


def test_a_chart_of_the_users_that_was_uninstalled_is_missed_too():
    assert repairs(survey_of(), releases=[Release("shop", "ledger", 3)]) == [RESTORE]


def test_the_pod_of_a_dead_node_is_not_a_second_problem():
    short = told(lists={"helm-records": records("deployed")}, workloads=[workload("traefik", "traefik", 1, 2)])
    restart = "exec -- kubectl rollout restart deployment/traefik --namespace=traefik"
    assert repairs(survey_of(*short), releases=[TRAEFIK]) == [restart]
    assert repairs(survey_of(*short, OFF | LOST), releases=[TRAEFIK]) == ["reboot web-0"]


def test_pods_that_the_api_refuses_are_not_restarted():
    lists = {
        "helm-records": records("deployed"),
        "warnings": [warning("traefik", "FailedCreate", "violates PodSecurity")],
    }
    conditions = told(lists=lists, workloads=[workload("traefik", "traefik", 0, 1)])
    [(text, repair)] = found(survey_of(*conditions), releases=[TRAEFIK])
    assert ("violates PodSecurity" in text, " describe " in repair) == (True, True)


@pytest.mark.parametrize(
    ("counts", "worker", "words", "repair"),
    [
        ((0, 1), OFF | LOST, "ran only on web-0", "exec -- kubectl rollout restart deployment/coredns"),
        ((1, 1), OFF, "ran only on web-0", "exec -- kubectl rollout restart deployment/coredns"),
        ((0, 1), {}, "waits on web-0: CrashLoopBackOff", "exec -- kubectl describe pod/coredns-1"),
        ((0, 0), {}, "scaled to no pods", "exec -- kubectl scale deployment/coredns --replicas=1"),
        ((1, 1), {}, "though CoreDNS is ready", "exec -- kubectl rollout restart"),
        (None, {}, "has been deleted", "ssh control-plane-0 -- systemctl restart"),
    ],
)
def test_dns_that_does_not_answer_is_named_with_its_cause(counts, worker, words, repair):
    lists = {"pods": [pod("coredns", "kube-system", "CrashLoopBackOff")]}
    lists["system-deployments"] = [workload("coredns", "kube-system", *counts)] if counts else []
    text, command = found(survey_of(*told(dns_answers=False, lists=lists), worker))[-1]
    assert (words in text, command.startswith(repair)) == (True, True)


def test_coredns_is_scaled_back_to_two_pods_if_it_had_them():
    coredns = workload("coredns", "kube-system", 0, 0)
    coredns["metadata"]["annotations"] = {"kube-hetzner/replicas": "2"}
    lists = {"pods": [], "system-deployments": [coredns]}
    assert "--replicas=2" in found(survey_of(*told(dns_answers=False, lists=lists), {}))[-1][1]


def test_coredns_can_move_to_a_control_plane_whose_taint_it_tolerates():
    taint = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}
    coredns = workload("coredns", "kube-system", 0, 1)
    lists = {"pods": [pod("coredns", "kube-system", "CrashLoopBackOff")], "system-deployments": [coredns]}
    tainted = [each | {"node": node(taints=[taint])} for each in told(dns_answers=False, lists=lists)]
    assert "has no node to start on" in found(survey_of(*tainted, OFF | LOST))[-1][0]
    coredns["spec"]["template"] = {"spec": {"tolerations": [taint]}}
    assert "ran only on web-0" in found(survey_of(*tainted, OFF | LOST))[-1][0]


def test_no_control_plane_is_restarted_for_dns_while_etcd_cannot_spare_it():
    assert repairs(survey_of(*told(dns_answers=False)[:2], OFF | LOST)) == ["reboot control-plane-2", None]


@pytest.mark.parametrize(("minutes", "problems"), [(1, 0), (60, 1)])
def test_the_metrics_server_is_missed_once_it_has_had_time_to_start(minutes, problems):
    bundled = workload("metrics-server", "kube-system", 0, 1, age=timedelta(minutes=minutes))
    assert len(found(survey_of(*told(lists={"system-deployments": [bundled]})))) == problems


def test_an_ingress_address_that_does_not_answer_is_a_problem_of_its_own_only_without_a_cause():
    [(text, _)] = found(survey_of(ingress_error="timed out"), ingress_address="192.0.2.8")
    assert text.startswith("The ingress address 192.0.2.8 does not answer from here: timed out.")
    assert repairs(survey_of({}, {}, {}, OFF, ingress_error="timed out")) == ["reboot web-0"]


def with_rules(*rules):
    return {"firewalls": {7: HeldFirewall("nodes", frozenset(rules))}}


def with_balancer(**changes):
    return {"balancers": {8: HOLDINGS.balancers[8]._replace(**changes)}}


@pytest.mark.parametrize(
    ("actual", "words", "repair"),
    [
        (
            with_rules(SSH, Rule("in", "tcp", "5432", ("0.0.0.0/0",))),
            "a rule for tcp port 5432 from 0.0.0.0/0",
            RESTORE,
        ),
        (with_rules(SSH, Rule("out", "icmp", "", ("::/0",))), "a rule for icmp to ::/0", RESTORE),
        (with_rules(), "lacks the rule for tcp port 22", RESTORE),
        ({"firewalls": {}}, "The firewall nodes has been deleted", RESTORE),
        ({"servers": {4: HeldServer(WEB, "cx23", frozenset())}}, f"nodes has been taken off {WEB}", RESTORE),
        ({"balancers": {}}, "ingress has been deleted", RESTORE),
        (with_balancer(services={}), "has no services", RESTORE),
        (with_balancer(services={80: BalancerPort(80, False)}), "port 443 is missing", RESTORE),
        (
            with_balancer(services={80: BalancerPort(80, True), 443: BalancerPort(443, False)}),
            "port 80 is changed",
            RESTORE,
        ),
        (with_balancer(services=HOLDINGS.balancers[8].services | {5432: BalancerPort(1, False)}), "on port 5432", None),
        (with_balancer(targets=frozenset()), "lacks the target a=b", RESTORE),
        ({"floating_ips": {9: None}}, f"no longer assigned to {WEB}", RESTORE),
        ({"floating_ips": {}}, "has been deleted", RESTORE),
    ],
)
def test_what_differs_from_the_stack_at_hetzner_is_named(actual, words, repair):
    assert found(survey_of(cloud=Cloud(holdings=HOLDINGS)), holdings=HOLDINGS) == []
    [(text, command)] = found(
        survey_of(cloud=Cloud(holdings=dataclasses.replace(HOLDINGS, **actual))), holdings=HOLDINGS
    )
    assert (words in text, command) == (True, repair)


def test_a_load_balancer_whose_services_a_failed_destroy_took_out_of_the_state_too():
    bare = dataclasses.replace(HOLDINGS, **with_balancer(services={}))
    assert repairs(survey_of(cloud=Cloud(holdings=bare)), holdings=bare) == [RESTORE]


def test_a_foreign_firewall_on_a_server_is_noted_with_its_rules():
    firewalls = HOLDINGS.firewalls | {6: HeldFirewall("debug", frozenset([Rule("in", "tcp", "5432", ("0.0.0.0/0",))]))}
    actual = dataclasses.replace(HOLDINGS, firewalls=firewalls, servers={4: HeldServer(WEB, "cx23", frozenset([6, 7]))})
    [(text, _)] = found(survey_of(cloud=Cloud(holdings=actual)), Level.NOTICE, holdings=HOLDINGS)
    assert "tcp port 5432" in text


def test_what_bills_outside_the_stack_is_priced_and_no_command_deletes_it():
    extras = [Extra("server", "stray", 5, Decimal("4.5")), Extra("server", "ordered", 6, Decimal(9), True)]
    volumes = [Extra("volume", name, n, Decimal(1)) for n, name in enumerate(["unclaimed", "claimed"])]
    lists = {"volumes": [{"metadata": metadata("pvc-1"), "spec": {"csi": {"volumeHandle": "1"}}}]}
    survey = survey_of(*told(lists=lists), cloud=Cloud(extras=extras, detached_volumes=volumes, currency="EUR"))
    assert [
        (text.partition(" a month")[0], repair) for text, repair in found(survey) + found(survey, Level.NOTICE)
    ] == [
        ("The server stray bills 4.50 EUR", None),
        ("The server ordered bills 9.00 EUR", UP),
        ("The volume unclaimed bills 1.00 EUR", None),
    ]


def test_a_firewall_that_shuts_the_operator_out_is_named_and_nothing_is_said_of_etcd(configuration):
    configuration["kube-hetzner:firewall"] = {"ssh_sources": ["198.51.100.7"]}
    narrow = Holdings(**with_rules(SSH._replace(addresses=("198.51.100.7/32",))))
    survey = survey_of(SILENT, machines=MACHINES[:1])
    [(text, repair)] = found(survey, holdings=narrow)
    assert "firewall.ssh_sources, which admits only 198.51.100.7/32" in text
    assert repair == f"pulumi config set --path 'kube-hetzner:firewall.ssh_sources[1]' -s prod && {UP}"
    [(text, _)] = found(survey, Level.UNKNOWN, holdings=narrow)
    assert text.startswith("Nothing is known of etcd")
    refused = survey_of(SILENT | {"silence": "port 22: Connection refused."}, machines=MACHINES[:1])
    assert repairs(refused, holdings=narrow) == ["ssh control-plane-0 -- true"]

    configuration["kube-hetzner:firewall"]["apiSources"] = ["198.51.100.7", "198.51.100.8"]
    both = Holdings(**with_rules(*(Rule("in", "tcp", port, ("198.51.100.7/32",)) for port in ("22", "6443"))))
    assert "firewall.apiSources[2]" in repairs(survey, holdings=both)[0].split(" && ")[1]
    [repair] = repairs(survey_of(machines=MACHINES[:1], api_error="timed out"), holdings=both)
    assert repair == f"pulumi config set --path 'kube-hetzner:firewall.apiSources[2]' -s prod && {UP}"


@pytest.mark.parametrize(
    ("silence", "is_blamed"),
    [
        ("connect to host 203.0.113.1 port 22: Operation timed out.", True),
        ("connect to host 203.0.113.1 port 22: No route to host.", True),
        ("Connection to UNKNOWN port 65535 timed out.", True),  # The user's own SSH settings name a jump host.
        ("Connection to 203.0.113.1 port 22 timed out.", False),  # The server took the connection, and sent no banner.
        ("it has not answered within 7 s.", False),
        ("root@203.0.113.1: Permission denied (publickey).", False),
        ("Host key verification failed.", False),
        ("tar: Exiting with failure status due to previous errors.", False),
    ],
)
def test_the_firewall_is_blamed_only_if_ssh_could_not_connect(silence, is_blamed):
    narrow = Holdings(**with_rules(SSH._replace(addresses=("198.51.100.7/32",))))
    [(text, repair)] = found(survey_of(SILENT | {"silence": silence}, machines=MACHINES[:1]), holdings=narrow)
    assert silence in text
    assert ("firewall.ssh_sources" in text) == is_blamed
    assert (repair == "ssh control-plane-0 -- true") != is_blamed


@pytest.mark.parametrize("count", [1, 4])
def test_nothing_destructive_follows_from_silence_alone(count):
    """Each machine is healthy, and may be out of reach. So may Hetzner and the API."""
    for is_silent in itertools.product([True, False], repeat=count):
        for server, api_error in itertools.product(["running", None], ["timed out", None]):
            conditions = [(SILENT if each else {}) | {"server": server} for each in is_silent]
            findings = diagnose(Recorded(), survey_of(*conditions, machines=MACHINES[:count], api_error=api_error))
            assert not any(each.repair and each.repair.action.is_destructive for each in findings)
            assert not any("no quorum" in each.text for each in findings)
            assert any(each.level == Level.PROBLEM for each in findings) == bool(api_error or any(is_silent))


def test_a_protected_cluster_needs_a_bucket():
    [repair] = repairs(survey_of(), is_protected=True)
    assert [command.removeprefix("pulumi config set --path ") for command in repair.split(" && ")] == [
        "backups.s3.endpoint -s prod",
        "backups.s3.bucket -s prod",
        "--secret backups.s3.accessKey -s prod",
        "--secret backups.s3.secretKey -s prod",
        UP,
    ]
    fresh, protected = [Snapshot("ours", NOW, 1)], {"is_protected": True, "uploads_snapshots": True}
    assert repairs(survey_of(bucket=fresh, own_uploads=fresh), **protected) == []
    assert repairs(survey_of(*told(configured=NOW), bucket=[]), **protected) == ["snapshots take"]


def test_backups_that_are_turned_off_do_not_fail():
    assert repairs(survey_of(STALE), takes_snapshots=False) == []


def test_another_clusters_snapshot_in_the_bucket_hides_no_failing_upload():
    fresh = [Snapshot("theirs", NOW, 1)]
    assert repairs(survey_of(bucket=fresh)) == ["snapshots take"]
    assert repairs(survey_of(bucket=fresh, own_uploads=fresh)) == []


def test_a_bucket_that_refuses_is_a_problem_and_one_out_of_reach_from_here_is_unknown(configuration):
    configuration["kube-hetzner:backups"] = {"s3": {"access_key": "old"}}
    [repair] = repairs(survey_of(bucket=BucketFault("", has_bad_keys=True)))
    assert repair.split(" && ") == [
        "pulumi config set --path --secret kube-hetzner:backups.s3.access_key -s prod",
        "pulumi config set --path --secret backups.s3.secretKey -s prod",
        UP,
    ]
    assert [each.level for each in diagnose(Recorded(), survey_of(bucket=BucketFault("no route")))] == [Level.UNKNOWN]


def test_a_due_reboot_and_a_cordoned_node_are_no_problems():
    survey = survey_of(inspected(needs_reboot=True), {"node": node(unschedulable=True)})
    assert found(survey) == []
    assert [repair for _, repair in found(survey, Level.NOTICE)] == [
        "exec -- kubectl uncordon prod-control-plane-1-abc",
        "reboot control-plane-0",
    ]


@pytest.mark.parametrize(
    ("number", "unhealthy", "expected"), [(8, [4], ["reboot web-0"]), (8, [3, 4], [None]), (99, [4], [])]
)
def test_an_unhealthy_target_is_rebooted_unless_all_are_or_its_load_balancer_is_a_services(number, unhealthy, expected):
    targets = [
        {
            "type": "server",
            "server": {"id": n},
            "health_status": [{"status": "unhealthy" if n in unhealthy else "healthy"}],
        }
        for n in (3, 4)
    ]
    balancer = {"id": number, "name": "ingress", "targets": [{"type": "label_selector", "targets": targets}]}
    assert repairs(survey_of(cloud=Cloud(balancers=[balancer], holdings=HOLDINGS)), holdings=HOLDINGS) == expected


def test_a_dead_member_that_the_stack_does_not_know_counts_against_the_quorum():
    members = [Member("", name, "") for name in [*(each.name for each in MACHINES[:3]), "left-behind"]]
    survey = survey_of(inspected(members=members))
    assert (survey.may_fail, repairs(survey)) == (0, [UP])


def test_after_a_first_up_that_failed_no_quorum_is_missed_and_the_repair_is_to_go_on():
    bare = inspected(has_joined=False, service="inactive", is_ready=False, nodes=None, workloads=None, lists={})
    assert repairs(survey_of(*[bare] * 4), is_unfinished=True) == [UP]
    assert repairs(survey_of(bare, bare, OFF, DELETED), is_unfinished=True) == ["reboot control-plane-2", RESTORE, UP]
