"""What becomes of real pods on day two, on private nodes behind a gateway and a balancer."""

import pytest

from tests.lab import client, web_app
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

from . import promises
from .cluster import is_ready, web_server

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


def test_a_scale_down_moves_a_deployment_within_its_budget_and_leaves_no_container(cluster):
    """Leaving the deletes out keeps the old server, to look at."""
    stays, leaves = cluster.name_of("web-0"), cluster.name_of("web-1")
    assert {pod["spec"]["nodeName"] for pod in cluster.ready_pods("shop")} == {stays, leaves}
    assert {"httpd", "traefik"} <= set(cluster.on(leaves, "ps -eo comm=").split())
    cluster.kubectl("create", "poddisruptionbudget", "shop", "--selector=app=shop", "--min-available=1")

    cluster.change("--exclude", "**::pods-web-1-prepare", nodePools={"web": {"count": 1}})
    assert [pod["spec"]["nodeName"] for pod in cluster.ready_pods("shop")] == [stays, stays]
    assert not {"httpd", "traefik", "sleep", "containerd-shim"} & set(cluster.on(leaves, "ps -eo comm=").split())
    assert cluster.on(leaves, "grep -E 'k3s|kubelet|netns/cni' /proc/1/mounts || true") == ""
    assert eventually(lambda: web_app.visit(cluster.outputs()["ingress_ip"]))["node"] == stays


def test_the_node_serves_again_when_the_edit_is_undone(cluster):
    servers = cluster.servers()
    cluster.change(nodePools={"web": {"count": 2}})
    assert cluster.servers() == servers
    assert cluster.name_of("web-0") in eventually(lambda: page_at_host_port(cluster, "web-1"))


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
