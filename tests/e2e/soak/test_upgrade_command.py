"""`kube-hetzner upgrade` across two minors, against the mirror's release channels, under load and with a kill."""

import contextlib
import os
import signal
import subprocess

import pytest

from tests.lab.waiting import eventually

from .. import load
from ..command import becomes_healthy, kube_hetzner, report
from ..receiver import Receiver
from ..witness import stays_up

FIRST, PATCH, NEXT, LAST = "v1.35.0+k3s1", "v1.35.4+k3s1", "v1.36.7+k3s1", "v1.37.2+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    balanced = {"api": {"loadBalancer": True}, "ingress": {"loadBalancer": True}}
    nodes = {"controlPlane": {"count": 3, "schedulable": True}, "nodePools": {"web": {}}}
    cluster = new_cluster("aging", real_pods=True, k3sVersion=FIRST, **balanced, **nodes)
    cluster.first_up = cluster.change()
    load.deploy_shop(cluster)
    return cluster


def kill_when(cluster, arguments, *words):
    """Kills the command with its Pulumi, once it has printed each of the words in turn."""
    env, said = os.environ | cluster.env | {"PULUMI_STACK": cluster.name}, []
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = ["kube-hetzner", *arguments.split()]
    with subprocess.Popen(command, cwd=cluster.folder, env=env, start_new_session=True, **streams) as process:
        for word in words:
            assert any(said.append(line) or word in line for line in process.stdout), "".join(said)
        for pid in subprocess.check_output(["pgrep", "--session", str(process.pid)]).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
    cluster.note("".join(said))


def test_the_preview_and_status_say_that_its_version_ends(cluster):
    assert "Kubernetes 1.35 reach" in cluster.first_up
    [notice] = (each for each in becomes_healthy(cluster)["notices"] if "Kubernetes 1.35" in each["text"])
    assert notice["command"] == "kube-hetzner upgrade"


def test_the_plan_changes_nothing_and_other_edits_are_refused(cluster):
    settings = cluster.file.read_text()
    assert kube_hetzner(cluster, "upgrade --plan").splitlines()[1:] == [f"  1. {PATCH}", f"  2. {NEXT}"]
    assert "cannot go back" in kube_hetzner(cluster, "upgrade --to 1.34", status=1)
    assert "Add --yes" in kube_hetzner(cluster, "upgrade", status=1)
    assert cluster.file.read_text() == settings

    cluster.edit(drainTimeout="9m")
    assert "  - drain_timeout changes" in kube_hetzner(cluster, "upgrade --yes", status=1)
    assert cluster.setting("k3sVersion") == FIRST
    cluster.edit(drainTimeout=None)


def test_it_crosses_two_minors_is_killed_once_and_loses_no_request_and_no_write(cluster, tmp_path):
    pages, requests = (load.none_fails(each(cluster), per_second=4) for each in (load.page_of, load.api_of))
    with stays_up(cluster, tmp_path), pages, requests:
        kill_when(cluster, "upgrade --to 1.37 --yes", "Step 2 of 3", "control-plane-0-roll updated")
        assert set(cluster.versions().values()) == {PATCH, NEXT}
        cluster.pulumi("cancel", "--yes")
        said = kube_hetzner(cluster, "upgrade --to 1.37 --yes")
    assert f"1. {NEXT}, which the stack's settings name already" in said
    assert set(cluster.versions().values()) == {LAST} == {cluster.setting("k3sVersion")}
    assert kube_hetzner(cluster, "snapshots list").count("before-upgrade") == 3
    assert "gateway-api-crd" in cluster.on("control-plane-1", "cat /etc/rancher/k3s/config.yaml")
    assert "nothing to do" in kube_hetzner(cluster, "upgrade")
    assert cluster.changes() == set()


def test_it_does_not_start_on_a_cluster_that_is_not_healthy(new_cluster):
    sick = new_cluster("sick", k3sVersion="v1.36.6+k3s1", nodePools={"web": {}})
    sick.change()
    sick.project.power("web-0", "poweroff")
    assert not report(sick)["healthy"]
    assert "web-0 is powered off" in kube_hetzner(sick, "upgrade --yes", status=1)
    assert sick.setting("k3sVersion") == "v1.36.6+k3s1"


def test_the_control_planes_send_an_alert_about_the_end_of_life(new_cluster):
    receiver = Receiver()
    new_cluster("ending", k3sVersion=FIRST, alerts=receiver.settings).change()
    [alert] = eventually(lambda: receiver.ends_of_life, 300)
    assert alert["text"].startswith("Kubernetes 1.35 reach")
    assert alert["repair"] == "kube-hetzner -s ending upgrade"
