"""Alerts from three control planes: each problem once, no planned change, and none lost."""

import time

import pytest

from tests.lab import s3
from tests.lab.waiting import eventually

from ..command import becomes_healthy, kube_hetzner, problem_with, report, shell
from ..healing import leader
from ..receiver import SECRET, Receiver

BUCKET = "alerted"


@pytest.fixture(scope="module")
def receiver():
    return Receiver()


@pytest.fixture(scope="module")
def cluster(new_cluster, receiver):
    settings = {"controlPlane": {"count": 3}, "nodePools": {"web": {}}, "api": {"loadBalancer": True}}
    cluster = new_cluster("alerted", alerts=receiver.settings, backups={"s3": s3.new_bucket(BUCKET)}, **settings)
    cluster.change()
    return cluster


def test_planned_changes_raise_no_alarm(cluster, receiver):
    receiver.awaits_checks(1)
    cluster.change(k3sVersion="v1.36.7+k3s1", nodePools={"web": {"generation": 1}}, api={"credentialsGeneration": 1})
    kube_hetzner(cluster, "reboot web-0")
    receiver.awaits_checks(3)
    assert receiver.alerts == []


def test_a_problem_is_sent_once_with_its_repair_and_again_when_it_ends(cluster, receiver):
    cluster.kubectl("scale", "deployment/coredns", "--namespace=kube-system", "--replicas=0")
    alert = receiver.awaits("DNS does not answer")
    receiver.awaits_checks(1)
    shell(cluster, alert["repair"])
    receiver.awaits("DNS does not answer", "ended")
    assert [each["state"] for each in receiver.alerts] == ["problem", "ended"]


def test_a_receiver_that_is_down_loses_no_alert_even_of_a_leader_that_dies(cluster, receiver):
    receiver.alerts.clear()
    receiver.is_down, name = True, leader(cluster, "alerts")
    assert "status 503" in kube_hetzner(cluster, "alerts test", status=1)
    cluster.project.power(name, "poweroff")
    assert problem_with(cluster, "The webhook does not take the alerts", seconds=240).endswith("alerts test")
    cluster.project.power(name, "poweron")
    receiver.awaits_checks(2)
    receiver.is_down = False
    receiver.awaits("is powered off", "ended")
    assert [each["state"] for each in receiver.alerts] == ["problem", "ended"]
    becomes_healthy(cluster)
    assert SECRET not in "".join([*cluster.log, *(cluster.on(each, "journalctl") for each in cluster.servers())])


def test_a_silence_holds_a_problem_back_until_it_ends(cluster, receiver):
    receiver.alerts.clear()
    kube_hetzner(cluster, "alerts silence 1h")
    s3.delete(BUCKET)
    receiver.awaits_checks(2)
    assert receiver.alerts == []
    [end] = eventually(lambda: [each["command"] for each in report(cluster)["notices"] if "silenced" in each["text"]])
    shell(cluster, end)
    receiver.awaits("the bucket does not exist")
    s3.new_bucket(BUCKET)
    kube_hetzner(cluster, "snapshots take")
    receiver.awaits("the bucket does not exist", "ended")


def test_without_a_quorum_the_heartbeat_stops_and_one_control_plane_says_so(cluster, receiver):
    receiver.alerts.clear()
    for key in ("control-plane-1", "control-plane-2"):
        cluster.on(key, "systemctl kill --signal STOP k3s")
    receiver.awaits("etcd has no quorum")
    heartbeats = receiver.heartbeats
    time.sleep(70)
    assert (receiver.heartbeats, len(receiver.alerts)) == (heartbeats, 1)
    for key in ("control-plane-1", "control-plane-2"):
        cluster.on(key, "systemctl kill --signal CONT k3s")
    receiver.awaits("etcd has no quorum", "ended")
    becomes_healthy(cluster, 240)


def test_a_destroy_pauses_the_alerts_before_it_deletes_a_server(cluster):
    cluster.project.fault("server-error", "DELETE /v1/servers")
    cluster.destroy("--skip-preview", fails=True)
    pauses = cluster.on("control-plane-0", "kubectl -n kube-system get configmap kube-hetzner-pauses -o yaml")
    assert "destroy:" in pauses
    cluster.project.heal()
    cluster.destroy("--skip-preview")
    eventually(lambda: cluster.project.inventory() == {})
