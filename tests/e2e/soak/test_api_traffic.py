"""Control planes come, restart and go behind the API's load balancer, under a client that never retries."""

import pytest

from .. import load, promises


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("steady", controlPlane={"count": 3}, api={"loadBalancer": True})
    cluster.change()
    return cluster


def test_each_is_restarted(cluster):
    before = cluster.k3s_processes()
    with load.none_fails(load.api_of(cluster)):
        cluster.change(k3sConfig={"kube-apiserver-arg": "event-ttl=2h"})
    assert not set(before) & set(cluster.k3s_processes())


def test_one_is_replaced(cluster):
    before = cluster.name_of("control-plane-0")
    with load.none_fails(load.api_of(cluster)):
        cluster.replace("control-plane-0")
    assert before not in cluster.servers()


def test_two_are_added_and_removed(cluster):
    with load.none_fails(load.api_of(cluster)):
        cluster.change(controlPlane={"count": 5})
        assert len(cluster.etcd_members()) == 5
        cluster.change(controlPlane={"count": 3})
    promises.is_complete(cluster, promises.keys_of(control_plane=3))
