"""What becomes of real pods on day two, on private nodes behind a gateway and a balancer."""

import pytest

from kube_hetzner.remote import archives
from tests.lab import client, web_app
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

from . import promises
from .cluster import is_ready, web_server
from .nodes import METADATA_SERVICE, blocked_for_pods

ONE_ON_EACH_NODE = {
    "maxSkew": 1,
    "topologyKey": "kubernetes.io/hostname",
    "whenUnsatisfiable": "DoNotSchedule",
    "nodeTaintsPolicy": "Honor",
    "labelSelector": {"matchLabels": {"app": "shop"}},
}
OLD_VERSION, NEW_VERSION = "v1.36.6+k3s1", "v1.36.7+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    settings = {"network": {"privateNodes": True}, "ingress": {"loadBalancer": True}, "k3sVersion": OLD_VERSION}
    return new_cluster("pods", real_pods=True, nodePools={"web": {"count": 2}}, **settings)


def containers(cluster):
    pods = cluster.get("pods", "--all-namespaces")
    return {status["containerID"] for pod in pods for status in pod["status"]["containerStatuses"]}


def page_at_host_port(cluster, key):
    return cluster.on("control-plane-0", f"curl -fsS -m 3 http://{cluster.outputs()['nodes'][key]['private_ip']}")


def test_a_pod_on_a_private_node_reaches_the_outside_by_name_through_the_gateway(cluster):
    cluster.change()
    promises.is_complete(cluster, promises.keys_of(control_plane=1, web=2), others=1)
    pods = cluster.deploy("shop", replicas=2, topologySpreadConstraints=[ONE_ON_EACH_NODE])
    client.point("outside.test", OPERATOR)
    with web_server() as (port, _):
        reply = eventually(lambda: cluster.in_pod(pods[0], f"wget -qS -O - http://outside.test:{port} 2>&1"))
    assert f"Client: {cluster.outputs()['egress_ip']}" in reply


def reaches_the_operator(cluster):
    """Whether each pod of the shop does. A refusal must come at once, or a program that asks would hang."""
    with web_server() as (port, _):
        script = f"wget -q -O /dev/null http://{OPERATOR}:{port} 2>&1 || true"
        errors = [cluster.in_pod(pod, script) for pod in cluster.ready_pods("shop")]
    assert all("refused" in error for error in errors if error), errors
    return [not error for error in errors]


def test_every_node_keeps_its_pods_from_the_metadata_service_by_default(cluster):
    keys = promises.keys_of(control_plane=1, web=2)
    assert [blocked_for_pods(cluster, key) for key in keys] == [[METADATA_SERVICE]] * 3


def test_a_step_that_gives_up_on_pods_says_where_they_wait_and_what_helps_against_a_403(cluster):
    """The step runs with a clock that jumps, to spare its five minutes."""

    def is_refused():
        [pod] = cluster.get("pods", "--selector=app=refused")
        return "403" in str(pod["status"])

    refused = web_app.deployment("refused", nodeName=cluster.name_of("web-0"))
    refused["metadata"]["labels"] = {"app.kubernetes.io/managed-by": "Helm"}
    refused["metadata"]["annotations"] = {"meta.helm.sh/release-name": "refused"}
    refused["spec"]["template"]["spec"]["containers"][0] |= {"image": "lab/idle:lab", "imagePullPolicy": "Always"}
    client.fault("registry-forbids", "pods-gateway")
    cluster.apply(refused)
    eventually(is_refused)
    data = {"releases": "default refused 1\n", "wanted": cluster.name_of("web-0")}
    archive = archives.archive("settle", data, with_controller=True)
    launcher = archives.LAUNCHER.replace("sh -c", "bash -c", 1)  # Only bash passes a function on.
    clock = "sleep() { SECONDS=$((SECONDS + 200)); } && export -f sleep"
    said = cluster.on("control-plane-0", f"{clock} && ! echo {archive} | {launcher} settle 2>&1")
    client.heal("pods-gateway")
    cluster.kubectl("delete", "deployment", "refused")
    assert f"on {cluster.name_of('web-0')} is not ready: " in said
    assert "All nodes pull from the gateway's address, so name a mirror of that registry in registries.mirrors" in said


def test_a_scale_down_moves_a_deployment_within_its_budget_and_leaves_no_container(cluster):
    """Leaving the deletes out keeps the old server, to look at."""
    stays, leaves = cluster.name_of("web-0"), cluster.name_of("web-1")
    assert {pod["spec"]["nodeName"] for pod in cluster.ready_pods("shop")} == {stays, leaves}
    assert {"httpd", "traefik"} <= set(cluster.on(leaves, "ps -eo comm=").split())
    cluster.kubectl("create", "poddisruptionbudget", "shop", "--selector=app=shop", "--min-available=1")
    # The lab has no Cilium, so these stand for what it leaves on a host.
    cluster.on(leaves, "ip link add cilium_host type veth peer name cilium_net && iptables -N CILIUM_INPUT")

    cluster.change("--exclude", "**::pods-web-1-prepare", nodePools={"web": {"count": 1}})
    assert [pod["spec"]["nodeName"] for pod in cluster.ready_pods("shop")] == [stays, stays]
    assert not {"httpd", "traefik", "sleep", "containerd-shim"} & set(cluster.on(leaves, "ps -eo comm=").split())
    assert cluster.on(leaves, "grep -E 'k3s|kubelet|netns/cni' /proc/1/mounts || true") == ""
    assert "cilium" not in cluster.on(leaves, "ip link && iptables-save").lower()
    assert blocked_for_pods(cluster, leaves) is None
    assert eventually(lambda: web_app.visit(cluster.outputs()["ingress_ip"]))["node"] == stays


def test_the_node_serves_again_when_the_edit_is_undone(cluster):
    """The same `up` blocks one of the lab's own hosts, for the next test."""
    servers = cluster.servers()
    cluster.running = cluster.k3s_processes("control-plane-0", "web-0")
    assert reaches_the_operator(cluster) == [True, True]
    cluster.change(nodePools={"web": {"count": 2}}, network={"blockedForPods": [OPERATOR, METADATA_SERVICE]})
    assert cluster.servers() == servers
    assert cluster.name_of("web-0") in eventually(lambda: page_at_host_port(cluster, "web-1"))


def test_a_blocked_address_is_closed_to_pods_at_once_and_stays_open_to_their_node(cluster):
    assert reaches_the_operator(cluster) == [False, False]
    assert cluster.k3s_processes("control-plane-0", "web-0") == cluster.running
    assert blocked_for_pods(cluster, "web-1") == [METADATA_SERVICE, OPERATOR]
    with web_server() as (port, asked):
        cluster.on("web-0", f"curl -fsS http://{OPERATOR}:{port}/from-the-node")
    assert asked == ["/from-the-node"]


def test_pods_outlive_an_upgrade(cluster):
    before = containers(cluster)
    cluster.change(k3sVersion=NEW_VERSION)
    eventually(lambda: set(cluster.versions().values()) == {NEW_VERSION})
    assert containers(cluster) == before
    assert web_app.visit(cluster.outputs()["ingress_ip"])


def test_a_rebooted_node_comes_back_with_its_pods_and_ports(cluster):
    def restarted_pods():
        pods = [pod for pod in cluster.ready_pods("shop") if is_ready(pod)]
        return {pod["metadata"]["uid"] for pod in pods if pod["status"]["containerStatuses"][0]["restartCount"]}

    pods = {pod["metadata"]["uid"] for pod in cluster.ready_pods("shop")}
    cluster.project.power("web-0", "reset")
    eventually(lambda: restarted_pods() == pods, seconds=120)
    for key in ("web-0", "web-1"):
        assert cluster.name_of("web-0") in eventually(lambda key=key: page_at_host_port(cluster, key))
    assert reaches_the_operator(cluster) == [False, False]


@pytest.mark.data_loss
def test_a_control_plane_that_has_lost_its_data_makes_no_empty_cluster(cluster):
    cluster.on("control-plane-0", "systemctl stop k3s && rm -r /var/lib/rancher/k3s/server/db && systemctl start k3s")
    assert cluster.on("control-plane-0", "systemctl is-active k3s || true") == "inactive"
    eventually(lambda: "would make an empty cluster" in cluster.on("control-plane-0", "journalctl -u k3s -n 20"))
