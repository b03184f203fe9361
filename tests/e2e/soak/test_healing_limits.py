"""Each case in which healing must hold still, and what it does when its own leader dies or a node keeps failing."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.lab import client
from tests.lab.waiting import eventually

from ..cluster import is_ready
from ..command import becomes_healthy, interrupt, kube_hetzner, problem_with, shell
from ..healing import (
    deeds,
    holder_of,
    holds_still,
    is_back,
    is_marked,
    key_of,
    leader,
    ledger,
    node_of,
    silence_kubelet,
)
from ..load import api_of
from ..receiver import Receiver

HEALING = {"enabled": True}


def pauses(cluster):
    data = cluster.get("configmap", "kube-hetzner-pauses", "--namespace=kube-system").get("data", {})
    return {name: float(end) - time.time() for name, end in data.items()}


class TestHoldingStill:
    """One worker is off throughout, which alone would have it marked. Each test takes one reason against that away."""

    @pytest.fixture(scope="class")
    def cluster(self, new_cluster):
        cluster = new_cluster("still", nodePools={"web": {"count": 3}}, addons={"kured": {"enabled": True}})
        cluster.change(healing=HEALING)
        yield cluster
        cluster.discard()

    def lock(self, cluster, age):
        lock = json.dumps({"nodeID": cluster.name_of("web-0"), "created": (datetime.now(UTC) - age).isoformat()})
        cluster.kubectl(
            "annotate", "--overwrite", "-n", "kube-system", "ds/kured", f"weave.works/kured-node-lock={lock}"
        )

    def test_for_kured(self, cluster):
        self.lock(cluster, timedelta())
        cluster.project.power("web-0", "poweroff")
        holds_still(cluster, "it is paused for kured")

    def test_for_an_up_even_if_that_is_killed_but_not_for_ever(self, cluster):
        cluster.edit(nodePools={"web": {"labels": {"round": "1"}}})
        assert cluster.kill_up(at=r"updating \(")
        cluster.edit(nodePools={"web": {"labels": None}})
        self.lock(cluster, timedelta(hours=1))  # A node that dies under kured keeps its lock.
        holds_still(cluster, "it is paused for up")
        assert 0 < pauses(cluster)["up"] <= 600

    def test_for_a_reboot_even_if_that_is_killed_but_not_for_ever(self, cluster):
        interrupt(cluster, "reboot web-1", at="Waiting for web-1 to boot")
        cluster.change()
        assert pauses(cluster)["up"] <= 0 < pauses(cluster)["reboot"] <= 1200
        holds_still(cluster, "it is paused for reboot")

    def test_while_many_nodes_are_sick(self, cluster):
        cluster.project.power("web-2", "poweroff")
        eventually(lambda: not is_ready(node_of(cluster, "web-2")), 120)
        kube_hetzner(cluster, "reboot web-1")
        holds_still(cluster, "2 of 4 nodes are sick")

    def test_for_a_node_that_opts_out(self, cluster):
        cluster.kubectl("label", "node", cluster.name_of("web-0"), "kube-hetzner/healing=false")
        cluster.project.power("web-2", "poweron")
        holds_still(cluster, "web-0 has opted out")

    def test_while_hetzner_does_not_answer(self, cluster):
        cluster.project.fault("unavailable", f"GET /v1/servers/{cluster.outputs()['nodes']['web-0']['server_id']}")
        cluster.kubectl("label", "node", cluster.name_of("web-0"), "kube-hetzner/healing-")
        holds_still(cluster, "Hetzner does not tell")

    def test_with_no_reason_left_it_acts_and_turning_it_off_takes_its_mark_away(self, cluster):
        cluster.project.heal()
        eventually(lambda: is_marked(cluster, "web-0"))
        cluster.change(healing=None)
        assert not is_marked(cluster, "web-0")
        assert cluster.project.server("web-0")["status"] == "off"
        assert "healing" not in cluster.on(
            "control-plane-0", "ls /etc/systemd/system; pgrep -af 'hetzner[.]watch' || :"
        )
        assert cluster.changes() == set()

    def test_for_a_control_plane_that_etcd_cannot_spare(self, cluster):
        cluster.project.power("web-0", "poweron")
        cluster.change(healing=HEALING)
        silence_kubelet(cluster, "control-plane-0")
        holds_still(cluster, "etcd would have no quorum without control-plane-0")
        since = ledger(cluster)["incidents"][cluster.name_of("control-plane-0")]["since"]
        time.sleep(max(since + 200 - time.time(), 0))
        assert deeds(cluster, "control-plane-0") == []


class TestThreeControlPlanes:
    @pytest.fixture(scope="class")
    def cluster(self, new_cluster):
        settings = {"controlPlane": {"count": 3}, "nodePools": {"web": {}}, "api": {"floatingIp": True}}
        cluster = new_cluster("trio", healing=HEALING, **settings)
        cluster.change()
        yield cluster
        cluster.discard()

    def test_a_healthy_cluster_asks_hetzner_nothing(self, cluster):
        def asked():
            counts = client.request_counts(cluster.project.token)
            return {kind: count for kind, count in counts.items() if "floating_ips" in kind or "servers" in kind}

        before = asked()
        time.sleep(30)
        assert asked() == before

    def test_in_a_split_network_neither_side_acts(self, cluster):
        nodes, apart = cluster.outputs()["nodes"], ("control-plane-2", "web-0")
        others = ", ".join(node["private_ip"] for key, node in nodes.items() if key not in apart)
        for key in apart:
            cluster.project.cut_off(key, others)
        holds_still(cluster, "2 of 4 nodes are sick")
        time.sleep(180)
        assert ledger(cluster)["deeds"] == []
        assert holder_of(cluster, "api_ip") == "control-plane-0"
        for key in apart:
            cluster.project.reconnect(key)  # It fails on a server that has booted since.
        becomes_healthy(cluster, 240)

    def test_another_finishes_what_a_leader_began_and_takes_the_address_of_the_api(self, cluster):
        for key in ("control-plane-1", "control-plane-2"):
            cluster.on(key, "systemctl stop kube-hetzner-healing")
        eventually(lambda: key_of(cluster, leader(cluster)) == "control-plane-0")
        for key in ("control-plane-1", "control-plane-2"):
            cluster.on(key, "systemctl start kube-hetzner-healing")
        cluster.project.freeze("web-0")
        eventually(lambda: cluster.project.server("web-0")["status"] == "off", 400)
        cluster.project.power("control-plane-0", "poweroff")

        request = api_of(cluster)
        eventually(lambda: request(0) is None, 300)
        eventually(lambda: is_back(cluster, "web-0"), 300)
        assert deeds(cluster, "web-0") == ["PoweredOff", "MarkedOutOfService", "PoweredOn", "TakenBack"]
        eventually(lambda: is_marked(cluster, "control-plane-0"))

    def test_the_address_stays_through_a_replacement_and_goes_back_only_when_healing_is_turned_off(self, cluster):
        holder = holder_of(cluster, "api_ip")
        kube_hetzner(cluster, "replace control-plane-0 --yes")
        assert holder_of(cluster, "api_ip") == holder != "control-plane-0"
        assert cluster.on("control-plane-0", "systemctl is-active kube-hetzner-healing") == "active"
        becomes_healthy(cluster)
        cluster.change(healing=None)
        assert holder_of(cluster, "api_ip") == "control-plane-0"

    def test_after_recover_it_leaves_the_fenced_servers_alone(self, cluster):
        cluster.change(healing=HEALING)
        for key in ("control-plane-1", "control-plane-2"):
            cluster.project.power(key, "poweroff")
        kube_hetzner(cluster, "recover --yes")
        holds_still(cluster, "it is paused for recover")


class TestGivingUp:
    def test_after_two_power_cycles_an_alert_gives_the_command_that_replaces_the_node(self, new_cluster):
        receiver = Receiver()
        cluster = new_cluster("relapse", nodePools={"web": {}}, healing=HEALING, alerts=receiver.settings)
        cluster.change()
        for cycles in (1, 2):
            cluster.project.freeze("web-0")
            eventually(lambda cycles=cycles: len(receiver.about("web-0 is Ready", "healing")) == cycles, 600)
        cluster.project.freeze("web-0")
        alert = receiver.awaits("Healing has stopped for web-0", seconds=600)
        assert deeds(cluster, "web-0").count("PoweredOff") == 2
        assert problem_with(cluster, "Healing has stopped").endswith("replace web-0")
        shell(cluster, f"{alert['repair']} --yes")
        receiver.awaits("Healing has stopped for web-0", "ended")
