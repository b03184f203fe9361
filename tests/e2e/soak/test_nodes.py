"""Nodes that outlive a change around them: a replaced control plane, a failed join, a removal, a restarted service."""

import re

import pytest

from kube_hetzner.remote import archives
from tests.lab import client
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

from .. import command
from ..nodes import METADATA_SERVICE, blocked_for_pods, control_plane_addresses, named_server, remembered_servers
from ..promises import is_complete, keys_of, serves_an_ingress


@pytest.fixture(scope="module")
def three(new_cluster):
    cluster = new_cluster("outliving", api={"loadBalancer": True}, controlPlane={"count": 3}, nodePools={"web": {}})
    cluster.change()
    return cluster


def test_a_control_plane_that_etcd_has_let_go_joins_again_if_it_is_still_wanted(three):
    """That is how an undone edit finds it, if `up` was killed before the Node was deleted."""
    name = three.name_of("control-plane-2")
    three.kubectl("annotate", "node", name, "etcd.k3s.cattle.io/remove=true")
    eventually(lambda: "etcd.k3s.cattle.io/removed-node-name" in three.get("node", name)["metadata"]["annotations"])
    three.change(nodePools={"web": {"labels": {"any": "edit"}}})
    is_complete(three, keys_of(control_plane=3, web=1))


def test_a_worker_whose_first_control_plane_was_replaced_starts_while_any_other_is_down(three):
    nodes = three.outputs()["nodes"]
    three.replace(next(key for key in nodes if nodes[key]["private_ip"] == named_server(three, "web-0")))
    living = control_plane_addresses(three)
    eventually(lambda: remembered_servers(three, "web-0") == living)
    three.on("web-0", "systemctl start kube-hetzner-renew")
    named = named_server(three, "web-0")
    down = named if named in living else min(living)
    three.project.power(
        next(n["name"] for n in three.outputs()["nodes"].values() if n["private_ip"] == down), "poweroff"
    )
    three.project.power("web-0", "reset")
    eventually(lambda: named_server(three, "web-0") in living - {down}, seconds=90)
    eventually(lambda: three.on("web-0", "systemctl is-active k3s-agent"), seconds=90)
    assert remembered_servers(three, "web-0") == living


@pytest.fixture(scope="module")
def one(new_cluster):
    return new_cluster("rejoining", nodePools={"web": {}})


def test_a_machine_joins_with_a_new_password_after_a_join_that_failed_before_its_node_registered(one):
    client.fault("kubelet-fails", "rejoining-web-0")
    assert "k3s keeps exiting" in one.change(fails=True)
    client.heal("rejoining")
    secret = f"{one.project.server('web-0')['name']}.node-password.k3s"
    one.on("control-plane-0", f"kubectl --namespace kube-system get secret {secret}")
    one.on("web-0", "rm /etc/rancher/node/password")  # As a fresh installation would.
    one.change()
    is_complete(one, keys_of(control_plane=1, web=1))


def test_the_rules_for_pods_come_back_after_a_firewall_has_flushed_them(one):
    one.on("web-0", "nft flush ruleset")
    assert eventually(lambda: blocked_for_pods(one, "web-0"), seconds=75) == [METADATA_SERVICE]


def test_an_empty_list_takes_the_rules_for_pods_away_and_restarts_nothing(one):
    running = one.k3s_processes()
    one.change(network={"blockedForPods": []})
    assert [blocked_for_pods(one, key) for key in keys_of(control_plane=1, web=1)] == [None, None]
    assert one.k3s_processes() == running


def test_an_sshd_whose_socket_systemd_holds_outlives_a_new_host_key(one):
    address, key = one.project.server("web-0")["public_net"]["ipv4"]["ip"], one.outputs()["ssh_private_key"]
    one.on("web-0", "systemctl stop ssh.service && systemctl start ssh.socket")
    archive = archives.archive("lib/machine", {})
    script = f"cd $(mktemp -d) && echo {archive} | base64 -d | tar -xz && source lib/machine.sh && make_host_key"
    assert one.ssh(address, key, command=f"{script} && sleep 2 && systemctl is-active ssh.service").returncode == 0
    assert one.ssh(address, key).returncode == 0


@pytest.fixture(scope="module")
def refused(new_cluster):
    return new_cluster("refused", real_pods=True, nodePools={"web": {}}, network={"blockedForPods": [OPERATOR]})


def test_a_first_up_names_the_node_that_a_registry_refuses_and_the_repair_works_as_printed(refused):
    client.fault("registry-forbids", "refused-web-0")
    output = refused.change(fails=True)
    name = refused.project.server("web-0")["name"]
    assert re.search(rf"the pod kube-system/hcloud-csi-node-\S+ on {name} is not ready: .*403 FORBIDDEN", output)
    client.heal("refused")
    client.fault("registry-forbids", name)
    command.shell(refused, re.search(r"run `(kube-hetzner replace [^`]+)`", output)[1])
    is_complete(refused, keys_of(control_plane=1, web=1))


def test_pods_still_answer_a_client_whose_address_is_blocked(refused):
    assert blocked_for_pods(refused, "web-0") == [OPERATOR]
    serves_an_ingress(refused)
