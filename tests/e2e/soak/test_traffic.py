"""The commonest planned changes behind an ingress load balancer, under a client that never retries."""

import pytest

from .. import load, promises


@pytest.fixture(scope="module")
def cluster(new_cluster):
    ingress = {"loadBalancer": True, "proxyProtocol": True}
    cluster = new_cluster("traffic", real_pods=True, nodePools={"web": {"count": 2}}, ingress=ingress)
    cluster.change()
    load.deploy_shop(cluster)
    return cluster


def traefik_pods(cluster):
    return {pod["metadata"]["name"] for pod in cluster.get("pods", "--namespace=traefik")}


def test_new_values_for_traefik_lose_no_request(cluster):
    before = traefik_pods(cluster)
    with load.none_fails(load.page_of(cluster)):
        cluster.change(addons={"traefik": {"values": {"additionalArguments": ["--log.level=WARN"]}}})
    assert not before & traefik_pods(cluster)


def test_the_replacement_of_a_pool_loses_no_request(cluster):
    before = cluster.servers()
    with load.none_fails(load.page_of(cluster)):
        cluster.change(nodePools={"web": {"generation": 1}})
    assert before & cluster.servers() == {cluster.name_of("control-plane-0")}
    promises.is_complete(cluster, promises.keys_of(control_plane=1, web=2))
    cluster.pulumi("refresh", "--yes", "--skip-preview")
    assert cluster.changes() == set()
