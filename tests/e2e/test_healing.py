"""Each way in which a node dies, under a StatefulSet with real pods and a real volume, and with no person at hand."""

import pytest

from tests.lab import web_app
from tests.lab.waiting import eventually

from . import promises, stateful
from .command import becomes_healthy, kube_hetzner, report
from .healing import LOOK_UP, SPARED, deeds, holder_of, is_back, is_marked, key_of, never_runs_twice
from .receiver import SECRET, Receiver

pytestmark = pytest.mark.data_loss

SHOP, MARKER = "shop", "the-app-that-is-healed"


@pytest.fixture(scope="module")
def receiver():
    return Receiver()


@pytest.fixture(scope="module")
def cluster(new_cluster, receiver):
    settings = {"nodePools": {"web": {"count": 2}}, "ingress": {"floatingIp": True}, "healing": {"enabled": True}}
    cluster = new_cluster("healed", real_pods=True, alerts=receiver.settings, **settings)
    cluster.change()
    cluster.kubectl("cordon", cluster.name_of("web-1"))
    cluster.apply(*stateful.objects(SHOP, marker=MARKER))
    cluster.data = stateful.write(cluster, SHOP)
    cluster.kubectl("uncordon", cluster.name_of("web-1"))
    cluster.deploy("page", nodeSelector={"kube-hetzner/pool": "control-plane"}, tolerations=[{"operator": "Exists"}])
    return cluster


def home_of_the_data(cluster):
    return key_of(cluster, cluster.get("pod", "ledger-0", f"--namespace={SHOP}")["spec"].get("nodeName"))


def data_moves_from(cluster, key, seconds):
    eventually(lambda: home_of_the_data(cluster) not in (key, None), seconds)
    assert stateful.read(cluster, SHOP) == cluster.data


def test_what_the_cluster_needs_runs_on_two_nodes_and_a_test_alert_arrives(cluster, receiver):
    pods = cluster.get("pods", "--namespace=kube-system")
    for name in SPARED:
        assert len({pod["spec"]["nodeName"] for pod in pods if pod["metadata"]["name"].startswith(name)}) == 2
    assert len(cluster.get("poddisruptionbudgets", "--namespace=kube-system")) == len(SPARED)
    assert "The webhook has taken the alert." in kube_hetzner(cluster, "alerts test")
    assert [each["state"] for each in receiver.alerts] == ["test"]
    promises.keeps_its_secrets(cluster, SECRET)


def test_a_server_that_is_off_gives_up_its_address_and_its_volume_and_stays_off(cluster, receiver):
    assert holder_of(cluster) == home_of_the_data(cluster) == "web-0"
    cluster.project.power("web-0", "poweroff")
    eventually(lambda: web_app.visit(cluster.outputs()["ingress_ip"]), 120)
    data_moves_from(cluster, "web-0", 240)
    assert is_marked(cluster, "web-0")
    stateful.run(cluster, SHOP, " && ".join([LOOK_UP] * 10))

    assert receiver.awaits("web-0 is powered off")["repair"] == "kube-hetzner -s healed reboot web-0"
    receiver.awaits("marked out of service", "healing")
    receiver.awaits("is moved to web-1", "healing")
    found = report(cluster)
    assert [each["action"] for each in found["problems"]] == ["power-on"]
    assert sum(each["text"].startswith("Healing, at") for each in found["notices"]) == 2
    assert cluster.project.server("web-0")["status"] == "off"


def test_it_is_taken_back_once_it_runs_and_no_up_moves_the_address_back(cluster, receiver):
    cluster.project.power("web-0", "poweron")
    eventually(lambda: is_back(cluster, "web-0"), 180)
    assert deeds(cluster, "web-0") == ["MarkedOutOfService", "TakenBack"]
    cluster.change("--expect-no-changes")
    cluster.change("--refresh")
    assert holder_of(cluster) == "web-1"
    becomes_healthy(cluster)
    receiver.awaits("web-0 is powered off", "ended")
    assert len(receiver.about("")) == 1


@pytest.mark.parametrize("failure", ["cut_off", "freeze"])
def test_a_server_that_hangs_is_powered_off_before_its_pod_starts_elsewhere(cluster, failure):
    key, earlier = home_of_the_data(cluster), len(deeds(cluster, home_of_the_data(cluster)))
    with never_runs_twice(MARKER) as servers:
        getattr(cluster.project, failure)(key)
        data_moves_from(cluster, key, 600)
        eventually(lambda: is_back(cluster, key), 300)
    assert len(servers) == 2
    assert deeds(cluster, key)[earlier:] == ["PoweredOff", "MarkedOutOfService", "PoweredOn", "TakenBack"]


def test_a_server_that_is_deleted_gives_up_its_volume_and_no_other_is_bought(cluster, receiver):
    key = home_of_the_data(cluster)
    cluster.project.delete(key)
    data_moves_from(cluster, key, 300)  # Without healing, Kubernetes waits for over six minutes.
    assert receiver.awaits(f"The server of {key} has been deleted")["repair"].endswith(f"replace {key}")
    assert len(cluster.servers()) == 2
