"""`up` is killed at one step after another."""

import re

import pytest

from tests.lab import client
from tests.lab.waiting import eventually

from .. import promises
from ..promises import keys_of

# When to kill: a line of the output, and the seconds after it.
STEPS = [
    (r"NetworkSubnet .* creating", 0.4),
    (r"Server killed-.* creating", 0.7),
    (r"prepare creating", 1),
    (r"found creating", 4),
    (r"rollout creating", 1),
    (r"Release killed-traefik creating", 0.7),
    (r"Release killed-ccm creating", 1.2),
    (r"settle creating", 0.2),
]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    return new_cluster("killed", real_pods=True, nodePools={"web": {"count": 1}})


def test_the_next_up_finishes_the_work_and_names_the_strays(cluster):
    assert [step for step, delay in STEPS if not cluster.kill_up(at=step, delay=delay)] == []
    named = re.search(r"left these servers behind: (.*?)\. ", cluster.change())[1].split(", ")
    assert set(named) == cluster.servers() - {node["name"] for node in cluster.outputs()["nodes"].values()}
    for name in named:
        cluster.project.delete(name)
    promises.is_complete(cluster, keys_of(control_plane=1, web=1))
    assert cluster.changes() == set()


def test_a_killed_balancer_service_and_a_killed_chart_upgrade(cluster):
    cluster.edit(ingress={"loadBalancer": True, "proxyProtocol": True})
    assert cluster.kill_up(at=r"LoadBalancerService .* creating", delay=0.4)
    assert cluster.kill_up(at=r"Release killed-traefik updating", delay=0.7)
    cluster.change()
    promises.is_complete(cluster, keys_of(control_plane=1, web=1))
    promises.serves_an_ingress(cluster)


def test_up_does_not_wait_for_a_pod_whose_node_went_before_it_was_scheduled(cluster):
    def wanted_pods():
        return cluster.get("daemonset", "hcloud-csi-node", "-n", "kube-system")["status"]["desiredNumberScheduled"]

    def waiting_pods():
        return cluster.get("pods", "--namespace=kube-system", "--field-selector=spec.nodeName=")

    # With no kubelet it has no room for a pod.
    cluster.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "brief"}})
    eventually(lambda: wanted_pods() == 3 and any(pod["status"].get("conditions") for pod in waiting_pods()))
    cluster.kubectl("delete", "node", "brief")
    assert wanted_pods() == 3, "Kubernetes has recounted by itself."
    cluster.change("--replace", "**::killed-settle")
    assert (wanted_pods(), waiting_pods()) == (2, [])


def test_a_failed_replacement_of_four_is_undone_though_a_placement_group_holds_ten(cluster):
    cluster.change(nodePools={"web": {"count": 4}})
    client.fault("download-corrupt", "killed-web")
    cluster.change(nodePools={"web": {"generation": 1}}, fails=True)
    client.heal("killed")
    assert len(cluster.servers()) == 9
    cluster.change(nodePools={"web": {"generation": None}})
    promises.is_complete(cluster, keys_of(control_plane=1, web=4))


def test_destroy_leaves_nothing(cluster):
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
