"""The machines of a stack whose first `up` has failed, and which so has no outputs."""

import pytest

from kube_hetzner.cli.messages import CommandError
from kube_hetzner.cli.stack.cluster import StoredCluster
from kube_hetzner.cli.stack.unfinished import as_far_as_built
from kube_hetzner.common.keys import derive_host_key
from kube_hetzner.remote.ssh import Login
from tests.unit.cli.states import BOOTSTRAP_TYPE, CLUSTER, CLUSTER_TYPE, ROOT, NotedStack, resource, server_urn, urn

STEP, BOOTSTRAP = "command:remote:Command", urn("prod", CLUSTER_TYPE, BOOTSTRAP_TYPE)


def child(name, kind, **fields):
    return resource(urn(f"prod-{name}", CLUSTER_TYPE, kind), CLUSTER, **fields)


def cluster_with(*resources, prefix="", ssh_port="22"):
    stack = NotedStack()
    stack.prefix = prefix
    stack.resources = [
        resource(ROOT, ""),
        resource(CLUSTER, ROOT),
        resource(BOOTSTRAP, CLUSTER),
        child("ssh-private-key", "pulumi:index:Stash", output="our key"),
        child("host-key-seed", "pulumi:index:Stash", output="seed"),
        child("nodes", "hcloud:index/firewall:Firewall", inputs={"rules": [{"port": ssh_port}]}),
        *resources,
    ]
    return as_far_as_built(StoredCluster(stack))


def server(key, number, address="", **outputs):
    return resource(server_urn(key), CLUSTER, str(number), name=f"prod-{key}-abc", ipv4Address=address, **outputs)


def prepare(key, **connection):
    address = urn(f"prod-{key}-prepare", CLUSTER_TYPE, BOOTSTRAP_TYPE, STEP)
    return resource(address, BOOTSTRAP, inputs={"connection": connection}, stdout="Welcome\nssh-ed25519 own\n")


def test_a_server_is_known_by_the_host_key_that_it_has_by_then():
    servers = [
        server("web-0", 1, "192.0.2.1"),
        server("web-1", 3, "192.0.2.3"),
        server("control-plane-0", 2, "192.0.2.2"),
    ]
    cluster = cluster_with(*servers, prepare("web-0", host="192.0.2.1"), prepare("web-1", host="192.0.2.99"))
    assert [(each.key, each.role, each.login.private_key, each.login.host_key) for each in cluster.machines] == [
        ("control-plane-0", "control-plane", "our key", derive_host_key("seed", "control-plane-0")[1]),
        ("web-0", "worker", "our key", "ssh-ed25519 own"),
        ("web-1", "worker", "our key", derive_host_key("seed", "web-1")[1]),
    ]


def test_a_private_node_is_reached_through_the_gateway_once_there_is_one():
    node = server("web-0", 1, networks=[{"ip": "10.0.0.2"}])
    assert cluster_with(node).machines[0].login is None
    worker, gateway = cluster_with(node, server("gateway", 2, "192.0.2.2")).machines
    assert (worker.login.address, worker.login.bastion) == ("10.0.0.2", gateway.login)


def test_with_private_ssh_a_node_is_reached_at_its_private_address():
    attached = child("web-0", "hcloud:index/serverNetwork:ServerNetwork", inputs={"serverId": 1}, ip="10.0.0.2")
    assert (
        cluster_with(server("web-0", 1, "192.0.2.1"), attached, ssh_port=None).machines[0].login.address == "10.0.0.2"
    )


def test_a_host_of_the_users_is_reached_as_its_first_step_did():
    [host] = cluster_with(prepare("metal", host="192.0.2.5", port=2222, user="deploy", hostKey="theirs")).machines
    assert host.login == Login("192.0.2.5", 2222, "deploy", host_key="theirs")


def test_of_two_clusters_none_is_guessed():
    other = resource(urn("blue", CLUSTER_TYPE), ROOT)
    with pytest.raises(CommandError, match="--prefix prod, --prefix blue"):
        cluster_with(other)
    assert cluster_with(other, prefix="blue_").name == "blue"
