"""Edits of running nodes: what the preview says of them, and what happens when one fails or meets a dead node."""

import json

import pytest

from kube_hetzner.common import keys
from tests.lab import mirror
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

from .. import promises
from ..cluster import is_ready, taints

KEY = keys.new_ssh_key()
PASSWORD = "marker-for-the-password-of-a-repository"
NODES = ["control-plane-0", "web-0", "web-1"]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    web = {"count": 2, "labels": {"node-role.kubernetes.io/web": "a"}, "taints": ["first:PreferNoSchedule"]}
    ssh = {"authorizedKeys": [keys.ssh_public_key(KEY)]}
    cluster = new_cluster("nights", real_pods=True, nodePools={"web": web}, ssh=ssh)
    cluster.change()
    return cluster


def test_workers_that_only_prefer_no_pods_take_the_ingress(cluster):
    assert cluster.outputs()["ingress_ip"] == cluster.outputs()["nodes"]["web-0"]["ipv4"]
    assert taints(cluster.nodes()["control-plane-0"])


def test_the_preview_is_a_plan(cluster):
    labels = cluster.project.server("control-plane-0")["labels"]
    volume = cluster.project.call("POST", "volumes", name="pvc-data", size=10, location="nbg1", labels=labels)["volume"]
    before = cluster.file.read_text()
    web = {"count": 3, "labels": {"build": "BUILD", "day": "DAY"}, "taints": ["gpu:NoExecute"]}
    cluster.edit(nodePools={"web": web}, k3sConfig={"kubelet-arg": ["max-pods=50"]}, addons={"csi": {"enabled": False}})
    cluster.file.write_text(cluster.file.read_text().replace("BUILD", "010").replace("DAY", "2026-01-31"))
    output = cluster.pulumi("preview")
    cluster.file.write_text(before)
    cluster.project.call("DELETE", f"volumes/{volume['id']}")
    for said in [
        "node_pools.web.labels.build changes from not set to 010: this changes the Nodes of web-0, web-1, web-2",
        "node_pools.web.labels.day changes from not set to 2026-01-31:",
        "k3s_config.kubelet-arg changes from not set to [max-pods=50]: this restarts k3s on control-plane-0, web-0",
        "to [gpu:NoExecute]: this evicts every pod on web-0",
        "costs 18.00 EUR a month, +4.50 on today: 4 x cx23 in place of 3",
        "addons.csi is off, and the cluster has these volumes: pvc-data",
    ]:
        assert said in output
    quiet = cluster.preview()
    assert "13.50 EUR a month, as it does today" in quiet
    assert "These settings change" not in quiet


def test_a_node_that_was_deleted_comes_back_whole(cluster):
    def fields():
        node = cluster.nodes().get("web-0")
        assert node
        assert is_ready(node)
        ours = {key: value for key, value in node["metadata"]["annotations"].items() if key.startswith("kube-hetzner/")}
        return node["metadata"]["labels"], ours, taints(node)

    def pods_are_in_its_range():
        node = cluster.nodes()["web-0"]
        pods = cluster.get("pods", "--all-namespaces", f"--field-selector=spec.nodeName={node['metadata']['name']}")
        addresses = [pod["status"].get("podIP", "") for pod in pods if not pod["spec"].get("hostNetwork")]
        return addresses and all(each.startswith(node["spec"]["podCIDR"].removesuffix("0/24")) for each in addresses)

    cluster.change(nodePools={"web": {"taints": ["second:PreferNoSchedule"]}})
    before = fields()
    cluster.kubectl("delete", "node", cluster.name_of("web-0"))
    cluster.on("web-0", "systemctl restart --no-block k3s-agent")
    eventually(lambda: fields() == before, seconds=150)
    eventually(pods_are_in_its_range)
    promises.serves_an_ingress(cluster)


def test_a_secret_repository_stays_secret(cluster):
    cluster.edit(charts={"own": {"chart": "kured", "version": "6.1.0"}})
    repository = mirror.SETTINGS["addons"]["kured"]["repository"].replace(OPERATOR, f"me:{PASSWORD}@{OPERATOR}")
    cluster.pulumi("config", "set", "--secret", "--path", "charts.own.repository", repository)
    assert "repository [secret]" in cluster.up("--diff")
    assert cluster.releases()["own"] == "deployed"
    promises.keeps_its_secrets(cluster, PASSWORD)
    cluster.edit(charts=None)


def test_a_file_that_k3s_reads_restarts_it_and_is_put_back_if_that_fails(cluster):
    def policy(level):
        content = json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": level}]})
        return {"nodeSetup": {"files": {"/etc/audit.json": {"content": content}}}}

    audit = {"kube-apiserver-arg": ["audit-policy-file=/etc/audit.json", "audit-log-path=/var/log/audit.log"]}
    cluster.change(controlPlane=policy("None") | {"k3sConfig": audit})
    cluster.edit(controlPlane=policy("Metadata"))
    assert "This restarts k3s on the nodes of control-plane" in cluster.up().partition("Updating")[0]
    assert cluster.on("control-plane-0", "head -n 1 /var/log/audit.log")
    assert "the change failed and was undone" in cluster.change(controlPlane=policy("Mteadata"), fails=True)
    assert "Metadata" in cluster.on("control-plane-0", "cat /etc/audit.json")
    running = cluster.k3s_processes()
    cluster.change(controlPlane=policy("Metadata"))
    assert cluster.k3s_processes() == running
    cluster.edit(controlPlane={"nodeSetup": None, "k3sConfig": None})


def test_a_key_is_revoked_on_every_living_node_and_the_dead_one_is_named(cluster):
    addresses = [cluster.outputs()["nodes"][key]["ipv4"] for key in ("control-plane-0", "web-1")]
    assert [cluster.ssh(address, KEY).returncode for address in addresses] == [0, 0]
    cluster.project.power("web-0", "poweroff")
    cluster.edit(ssh=None)
    preview, _, update = cluster.up(fails=True).partition("Updating")
    assert "web-0 is powered off. Its pods do not run" in preview
    assert "web-0 is powered off, so this change cannot reach it. Power it on" in update
    assert [cluster.ssh(address, KEY).returncode for address in addresses] == [255, 255]


def test_an_up_that_cannot_succeed_buys_nothing(cluster):
    cluster.project.delete("web-0")
    cluster.project.power("control-plane-0", "poweroff")
    servers = cluster.servers()
    cluster.edit(nodePools={"web": {"count": 3}})
    output = cluster.up(fails=True)
    assert "web-0 has been deleted outside Pulumi" in output
    assert "etcd has lost its quorum, so the API is down. Its data is still on their disks" in output
    assert "Nothing was bought" in output
    assert cluster.servers() == servers
    cluster.project.power("control-plane-0", "poweron")
    eventually(lambda: cluster.get("nodes"))
    cluster.change("--refresh", nodePools={"web": {"count": 2}})
    promises.is_complete(cluster, NODES)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
