"""Scale-downs, upgrades, reboots and resizes behind an ingress load balancer, under a client that never retries."""

import time

import pytest

from tests.lab.waiting import eventually

from .. import load
from ..cluster import is_ready

OLD_VERSION, NEW_VERSION = "v1.36.6+k3s1", "v1.36.7+k3s1"
BALANCED = {"ingress": {"loadBalancer": True}, "k3sVersion": OLD_VERSION}


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("noon", real_pods=True, nodePools={"web": {"count": 3}}, **BALANCED)
    cluster.change()
    load.deploy_shop(cluster, nodeSelector={"kube-hetzner/pool": "web"})
    return cluster


def targets(cluster):
    [balancer] = cluster.project.all("load_balancers")
    numbers = {each["server"]["id"] for target in balancer["targets"] for each in target["targets"]}
    return {server["name"] for server in cluster.project.all("servers") if server["id"] in numbers}


def await_traefik(cluster, node):
    def serves():
        [pod] = cluster.get("pods", "--namespace=traefik", f"--field-selector=spec.nodeName={node}") or [None]
        return pod and is_ready(pod) and cluster.on(node, "pgrep -x traefik")

    eventually(serves, seconds=180)
    time.sleep(load.SECONDS_TO_BE_CHECKED)


def test_a_scale_down_and_an_upgrade_of_k3s(cluster):
    with load.none_fails(load.page_of(cluster)):
        cluster.change(nodePools={"web": {"count": 2}})
        cluster.change(k3sVersion=NEW_VERSION)
    assert cluster.versions() == dict.fromkeys(["control-plane-0", "web-0", "web-1"], NEW_VERSION)
    load.await_watches(cluster)


def test_a_reboot_as_kured_makes_it(cluster):
    node = cluster.name_of("web-0")
    with load.none_fails(load.page_of(cluster)):
        cluster.run("kubectl", "drain", node, "--ignore-daemonsets", "--delete-emptydir-data", "--force")
        cluster.on(node, "touch /run/before-the-reboot; systemctl reboot || true")
        eventually(lambda: cluster.on(node, "ls /run/before-the-reboot 2>/dev/null || echo gone") == "gone", 120)
        await_traefik(cluster, node)
        cluster.kubectl("uncordon", node)


def test_ingress_comes_to_the_control_plane_which_is_then_resized_and_closed_again(cluster):
    workers, control_plane = targets(cluster), cluster.name_of("control-plane-0")
    with load.none_fails(load.page_of(cluster)):
        cluster.change(ingress={"pools": ["web", "control-plane"]})
        assert targets(cluster) == {*workers, control_plane}
        cluster.change(controlPlane={"serverType": "cx33"})
        await_traefik(cluster, control_plane)
        cluster.change(ingress={"pools": None})
    assert targets(cluster) == workers
    assert cluster.changes() == set()


def test_a_scale_down_by_the_autoscaler(cluster):
    cluster.change(nodePools={"burst": {"autoscale": {"min": 0, "max": 1}}})
    node = cluster.scale_up("burst")
    await_traefik(cluster, node)
    assert node in targets(cluster)
    with load.none_fails(load.page_of(cluster)):
        cluster.scale_down(node)
    assert node not in cluster.servers()
    cluster.destroy("--skip-preview")
