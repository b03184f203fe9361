"""The cluster's SSH key is rotated on private nodes, their gateway and an autoscaled node, and killed at each stage."""

import json
import subprocess

import pytest

from kube_hetzner.remote.ssh import Login, open_client
from tests.archives import files_in

from .. import promises
from ..command import kube_hetzner

STAGES = ["-ssh-keys", "gateway-admit-key", "control-plane-0-admit-key", "control-plane-0-roll", "-rollout"]
STAGES += ["ssh-key-admitted", "gateway-retire-keys", "rotated-retire-keys"]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    pools = {"web": {}, "burst": {"autoscale": {"min": 0, "max": 3}}}
    cluster = new_cluster("rotated", network={"privateNodes": True}, nodePools=pools)
    cluster.change()
    cluster.scale_up("burst")
    cluster.generation = 0
    return cluster


def own_keys(cluster):
    """Pulumi's key and the peer key."""
    resources = cluster.json("stack", "export", "--show-secrets")["deployment"]["resources"]
    [keys] = (each for each in resources if each["urn"].endswith("::rotated-keys"))
    return cluster.outputs()["ssh_private_key"], files_in(json.loads(keys["inputs"]["stdin"]["plaintext"]))["peer-key"]


def opened_by(cluster, key):
    """The names of the machines that take the key."""
    outputs = cluster.outputs()
    gateway = Login(outputs["egress_ip"], private_key=outputs["ssh_private_key"])
    logins = {"gateway": Login(outputs["egress_ip"], private_key=key)}
    for node in cluster.get("nodes"):
        address, _, _, host_key = node["metadata"]["annotations"]["kube-hetzner/ssh"].split(" ", 3)
        logins[node["metadata"]["name"]] = Login(address, private_key=key, host_key=host_key, bastion=gateway)
    with open_client(outputs["known_hosts"]) as ssh:
        commands = {name: ssh.unattended(login, ["true"], dial_seconds=20) for name, login in logins.items()}
        results = {name: subprocess.run(command, capture_output=True, text=True) for name, command in commands.items()}
    assert all("Permission denied" in each.stderr for each in results.values() if each.returncode)
    return {name for name, each in results.items() if not each.returncode}


def ask_for_a_rotation(cluster):
    cluster.generation += 1
    cluster.edit(ssh={"keyGeneration": cluster.generation})


def only_the_new_key_opens(cluster, old_keys):
    assert [opened_by(cluster, key) for key in old_keys] == [set()] * len(old_keys)
    assert len(opened_by(cluster, cluster.outputs()["ssh_private_key"])) == len(cluster.servers())


def test_one_up_rotates_it_and_replaces_and_restarts_nothing(cluster):
    old, servers, processes = own_keys(cluster), cluster.servers(), cluster.k3s_processes()
    assert [len(opened_by(cluster, key)) for key in old] == [4, 3]
    ask_for_a_rotation(cluster)
    cluster.up()
    only_the_new_key_opens(cluster, old)
    assert (cluster.servers(), cluster.k3s_processes()) == (servers, processes)
    cluster.up("--refresh", "--skip-preview", "--expect-no-changes")
    promises.keeps_its_secrets(cluster, old[0].splitlines()[3])


@pytest.mark.parametrize("stage", STAGES)
def test_a_kill_locks_nobody_out_and_the_next_up_finishes(cluster, stage):
    old = own_keys(cluster)
    ask_for_a_rotation(cluster)
    assert cluster.kill_up(at=rf"{stage} updated")
    for machine in ("gateway", "control-plane-0", "web-0"):
        kube_hetzner(cluster, f"ssh {machine} -- true")
    cluster.change()
    only_the_new_key_opens(cluster, old)


def test_nodes_come_in_the_middle_of_it_and_it_is_asked_for_once_more(cluster):
    old = own_keys(cluster)
    ask_for_a_rotation(cluster)
    assert cluster.kill_up(at="control-plane-0-roll updated")
    cluster.scale_up("burst")  # The autoscaler still has the user data with the old keys.
    ask_for_a_rotation(cluster)
    cluster.change(nodePools={"web": {"count": 2}})
    cluster.scale_up("burst")
    only_the_new_key_opens(cluster, old)
    assert cluster.changes() == set()


def test_a_server_that_is_off_is_named_before_any_change(cluster):
    cluster.project.power("web-1", "poweroff")
    assert "web-1 would keep the earlier SSH key" in cluster.preview(fails=True, ssh={"keyGeneration": 99})
