"""The `prod` stack: three control planes and three workers, behind two balancers."""

import pytest

from kube_hetzner.common import keys
from tests.lab import web_app
from tests.lab.waiting import eventually

from .. import promises
from ..cluster import open_ports, taints

USERS_KEY = keys.new_ssh_key()
NODES = [f"{pool}-{index}" for pool in ("control-plane", "worker") for index in range(3)]


@pytest.fixture(scope="module")
def prod(new_cluster):
    cluster = new_cluster("prod", like="prod", real_pods=True, ssh={"authorizedKeys": keys.ssh_public_key(USERS_KEY)})
    cluster.env["BARE_PROVIDER"] = "1"
    return cluster


def test_preview_and_one_up(prod):
    prod.up("--diff")
    promises.is_complete(prod, NODES)


def test_nodes_are_spread_and_only_workers_run_workloads(prod):
    described, nodes = prod.outputs()["nodes"], prod.nodes()
    assert [described[key]["location"] for key in NODES] == ["nbg1", "fsn1", "hel1"] * 2
    assert [len(group["servers"]) for group in prod.project.all("placement_groups")] == [
        3,
        3,
        0,
    ]  # The last is the lineage marker.
    assert [bool(taints(nodes[key])) for key in NODES] == [True] * 3 + [False] * 3
    hosts = {pod["spec"]["nodeName"] for pod in prod.get("pods", "--namespace=traefik")}
    assert hosts == {described[key]["name"] for key in NODES[3:]}


def test_only_ssh_and_the_balancers_are_open(prod):
    outputs = prod.outputs()
    assert outputs["api_endpoint"] == f"https://{outputs['api_ip']}:6443"
    assert open_ports(outputs["api_ip"]) == {6443}
    assert open_ports(outputs["ingress_ip"]) == {80, 443}
    assert outputs["ingress_ipv6"] == next(
        each["public_net"]["ipv6"]["ip"] for each in prod.project.all("load_balancers") if "ingress" in each["name"]
    )
    for key in ("control-plane-1", "worker-1"):
        assert open_ports(outputs["nodes"][key]["ipv4"], [22, 80, 443, 2379, 2380, 6440, 6443, 10250]) == {22}


def test_the_users_key_logs_in_to_every_node(prod):
    for node in prod.outputs()["nodes"].values():
        assert prod.ssh(node["ipv4"], USERS_KEY, command="hostname").stdout.strip() == node["name"]


def test_proxy_protocol_brings_the_clients_address_through_the_balancer(prod):
    """The pod is on a control plane, where no Traefik runs."""
    prod.page = promises.serves_an_ingress(prod, nodeName=prod.name_of("control-plane-1"))


def test_a_megabyte_passes_between_two_nodes_by_the_name_of_a_service(prod):
    prod.apply(web_app.deployment("visitor", nodeName=prod.name_of("worker-2")))
    [visitor] = prod.ready_pods("visitor")
    sent = prod.in_pod(prod.page, "head -c 1000000 /dev/urandom >/www/large; sha256sum </www/large")
    assert prod.in_pod(visitor, "wget -q -O - http://page.default.svc.cluster.local/large | sha256sum") == sent
    tunnel = prod.on("worker-2", "ip -details link show flannel.1")
    assert f"local {prod.outputs()['nodes']['worker-2']['private_ip']} " in tunnel
    assert "mtu 1400" in tunnel


def test_the_logs_of_a_pod_on_a_worker(prod):
    [visitor] = prod.ready_pods("visitor")
    prod.in_pod(visitor, "echo a line for the log >/proc/1/fd/1")
    eventually(lambda: "a line for the log" in prod.kubectl("logs", "deployment/visitor"))


def test_secrets_stay_secret_and_agents_lack_the_server_token(prod):
    promises.keeps_its_secrets(prod)
    held = prod.on("worker-0", "grep -rhI --exclude-dir=containerd '' /etc/rancher /etc/kube-hetzner /var/lib/rancher")
    assert "::node:" in held
    assert prod.outputs()["k3s_token"] not in held


def test_a_second_up_changes_nothing(prod, tmp_path):
    promises.nothing_changes(prod, tmp_path)


def test_destroy_leaves_nothing(prod):
    prod.destroy()
    assert prod.project.inventory() == {}
