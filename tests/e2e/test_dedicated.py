"""A dedicated server on a vSwitch is a worker of a cloud cluster, with real pods."""

import hashlib
import subprocess

import pytest

from kube_hetzner.common.keys import ssh_public_key
from tests.lab import client, web_app
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

from . import own_machines, promises
from .cluster import is_ready, open_ports
from .command import becomes_healthy, kube_hetzner, problem_with

OLD_VERSION, NEW_VERSION = "v1.36.6+k3s1", "v1.36.7+k3s1"
SSH_PORT, NODE_PORT = 2222, 30080
PORTS = (22, SSH_PORT, 80, 443, 9000, 10250, NODE_PORT)


@pytest.fixture(scope="module")
def cluster(new_cluster):
    vswitch = {"id": client.new_vswitch(4000), "vlan": 4000, "cidr": "10.0.1.0/24"}
    cluster = new_cluster("mixed", real_pods=True, network={"vswitch": vswitch}, k3sVersion=OLD_VERSION)
    cluster.change(controlPlane={"schedulable": True}, ingress={"loadBalancer": True})
    return cluster


@pytest.fixture(scope="module")
def metal(cluster, tmp_path_factory):
    key = tmp_path_factory.mktemp("metal") / "key"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    user_data, host_key = own_machines.installed_by_its_owner("metal", key.with_suffix(".pub"), SSH_PORT)
    server = client.DedicatedServer(cluster.project, "metal", user_data, cluster.setting("network")["vswitch"]["id"])
    server.settings = {"address": server.address, "port": SSH_PORT, "user": "deploy", "hostKey": host_key}
    server.settings |= {"privateKey": key.read_text(), "privateAddress": "10.0.1.2"}
    eventually(lambda: server.run("echo mine >/srv/data && systemctl is-active ssh"))
    yield server
    server.power(on=False)


def pods_on(cluster, node):
    return [pod["metadata"]["name"] for pod in cluster.get("pods", "-A", f"--field-selector=spec.nodeName={node}")]


@pytest.mark.data_loss
def test_a_machine_with_another_k3s_is_left_alone(cluster, metal):
    metal.run("touch /etc/systemd/system/k3s-agent.service")
    output = cluster.change(nodePools={"big": {"hosts": {"metal": metal.settings}}}, fails=True)
    assert "has a k3s that something else installed" in output
    assert metal.run("ls -d /usr/local/bin/k3s /etc/kube-hetzner /sys/class/net/vswitch 2>/dev/null || true") == ""
    metal.run("rm /etc/systemd/system/k3s-agent.service")


def test_it_joins_and_the_csi_driver_stays_off_it(cluster, metal):
    cluster.change(ingress={"pools": ["big"]})
    node = cluster.nodes()["metal"]
    assert is_ready(node)
    assert node["status"]["addresses"][0]["address"] == "10.0.1.2"
    assert [name.partition("-")[0] for name in pods_on(cluster, "metal")] == ["coredns", "traefik"]
    assert cluster.changes() == set()


def test_a_megabyte_goes_each_way_between_its_pod_and_one_in_the_cloud(cluster, metal):
    pods = {"near": cluster.name_of("control-plane-0"), "far": "metal"}
    [near], [far] = (cluster.deploy(name, nodeName=node) for name, node in pods.items())
    for sender, receiver in ((near, far), (far, near)):
        assert cluster.in_pod(sender, "cat /sys/class/net/eth0/mtu") == "1350"
        cluster.in_pod(sender, "busybox head -c 1048576 /dev/zero >/www/large")
        digest = cluster.in_pod(
            receiver, f"busybox timeout 20 wget -qO - http://{sender['status']['podIP']}:8080/large | busybox md5sum"
        )
        assert digest.split()[0] == hashlib.md5(bytes(2**20)).hexdigest()
    cluster.kubectl("delete", "ingress", "near")


def test_it_serves_a_page_through_the_load_balancer(cluster, metal):
    [balancer] = becomes_healthy(cluster)["load_balancers"]
    assert balancer["targets"] == [{"node": "metal", "healthy": True}]
    assert eventually(lambda: web_app.visit(cluster.outputs()["ingress_ip"])["node"] == "metal")


def test_its_public_side_is_as_closed_as_a_cloud_servers(cluster, metal):
    service = web_app.service("far")
    service["spec"] |= {"type": "NodePort", "ports": [{"port": 80, "targetPort": 8080, "nodePort": NODE_PORT}]}
    cluster.apply(service)
    for port in (80, NODE_PORT):
        eventually(lambda port=port: cluster.on("control-plane-0", f"curl -fsS -m 3 http://10.0.1.2:{port}"))
    assert open_ports(metal.address, PORTS) == {SSH_PORT}


def test_it_is_upgraded_in_the_same_up_as_new_keys_and_a_new_firewall_rule(cluster, metal):
    rules = [
        {"port": f"{NODE_PORT}-{NODE_PORT + 1}", "sources": [OPERATOR, "::/0"]},
        {"protocol": "gre", "sources": OPERATOR},
    ]
    person, earlier = metal.settings["hostKey"], ssh_public_key(cluster.outputs()["ssh_private_key"])
    keys = {"authorizedKeys": [person], "keyGeneration": 1}
    cluster.change(k3sVersion=NEW_VERSION, firewall={"extraRules": rules}, ssh=keys)
    eventually(lambda: set(cluster.versions().values()) == {NEW_VERSION})
    assert open_ports(metal.address, PORTS) == {SSH_PORT, NODE_PORT}
    admitted = kube_hetzner(cluster, "ssh metal -- cat .ssh/authorized_keys")
    assert person in admitted
    assert earlier not in admitted


def test_its_node_outlasts_a_power_cut_and_comes_back_with_its_vlan_and_firewall(cluster, metal):
    uid = cluster.nodes()["metal"]["metadata"]["uid"]
    metal.power(on=False)
    eventually(lambda: not is_ready(cluster.nodes()["metal"]), seconds=120)
    assert "pulumi up" in problem_with(cluster, "metal does not answer over SSH")
    metal.power(on=True)
    eventually(lambda: is_ready(cluster.nodes()["metal"]), seconds=120)
    assert cluster.nodes()["metal"]["metadata"]["uid"] == uid
    assert open_ports(metal.address, PORTS) <= {SSH_PORT, NODE_PORT}


def test_what_it_cannot_follow_is_refused_in_preview(cluster, metal):
    moved = {"big": {"hosts": {"metal": {"privateAddress": "10.0.1.3"}}}}
    assert "take metal out of its pool" in cluster.preview(fails=True, nodePools=moved)
    assert "cannot be in the old cluster and in the new one" in cluster.preview(fails=True, generation=1)
    without = {"nodePools": None, "ingress": {"pools": None}, "network": None}
    assert "Set it to 1400" in cluster.preview(fails=True, **without)


@pytest.mark.data_loss
def test_it_leaves_and_keeps_its_owners_data_and_login(cluster, metal):
    cluster.kubectl("delete", "deployment", "far")
    cluster.change(nodePools=None, ingress={"pools": None})
    assert set(cluster.nodes()) == {"control-plane-0"}
    assert [target["type"] for target in cluster.project.all("load_balancers")[0]["targets"]] == ["label_selector"]
    assert metal.run("cat /srv/data; ls -d /usr/local/bin/k3s /etc/kube-hetzner 2>/dev/null; true") == "mine"
    assert "kube-hetzner" not in metal.run("nft list tables")
    kept = [line.split()[-1] for line in metal.run("grep -v ^# ~deploy/.ssh/authorized_keys").splitlines()]
    assert (len(kept), kept[-1]) == (2, "kube-hetzner-peer")


@pytest.mark.data_loss
def test_it_joins_again_and_after_a_destroy_its_owner_can_remove_k3s(cluster, metal):
    cluster.change(nodePools={"big": {"hosts": {"metal": metal.settings}}})
    assert is_ready(cluster.nodes()["metal"])
    promises.keeps_its_secrets(cluster)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
    metal.run("/usr/local/lib/kube-hetzner/leave")
    assert metal.run("cat /srv/data; ls /usr/local/bin/k3s 2>/dev/null; pgrep -x kubelet; true") == "mine"
