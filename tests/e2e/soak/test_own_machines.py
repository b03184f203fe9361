"""The bootstrap on servers that Pulumi did not make."""

import os
import subprocess

import pytest

from tests.lab.stack import mirror_settings

from .. import own_machines, promises
from ..cluster import is_ready, taints
from ..command import becomes_healthy, kube_hetzner, report


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    with own_machines.keys_in(folder), own_machines.stack(folder) as cluster:
        yield cluster


def test_one_up_with_no_hetzner_token(own):
    own.up()
    nodes = own.nodes()
    assert {name: is_ready(node) for name, node in nodes.items()} == {"head": True, "hand": True}
    assert nodes["hand"]["metadata"]["labels"]["disk"] == "hdd"
    assert nodes["hand"]["metadata"]["annotations"]["rack"] == "A 1"
    assert ("slow", "", "NoSchedule") in taints(nodes["hand"])
    assert own.get("namespace", "app")
    assert own.outputs()["nodes"]["hand"]["private_ip"] == own.project.server("hand")["private_net"][0]["ip"]


def test_the_command_logs_in_through_the_bastion(own):
    command = ["kube-hetzner", "ssh", "--stack", own.name, "hand", "--", "whoami; hostname"]
    assert subprocess.check_output(command, cwd=own.folder, env=os.environ | own.env, text=True) == "deploy\nhand\n"


def test_status_and_logs_log_in_with_a_locked_key_and_with_sudo(own):
    found = report(own)
    assert [(node["node"], node["k3s"] is not None) for node in found["nodes"]] == [("head", True), ("hand", True)]
    assert "k3s restarts every 15 minutes" in found["problems"][0]["text"]  # There is no cloud controller yet.
    assert "k3s is up and running" in kube_hetzner(own, "logs head")


def test_our_add_ons_go_on_top(own):
    addons = {"hcloud_token": own.project.token, "network_id": own.project.all("networks")[0]["id"]}
    own.edit(addons={name: mirror_settings()["addons"][name] for name in ("ccm", "csi", "traefik")} | addons)
    own.up("--skip-preview")
    assert own.releases() == dict.fromkeys(promises.RELEASES, "deployed")
    assert own.nodes()["hand"]["spec"]["providerID"] == f"hcloud://{own.project.server('hand')['id']}"
    assert own.changes() == set()
    becomes_healthy(own)


def test_a_host_that_leaves_has_k3s_stopped_and_removed(own):
    own.change(workers=None)
    assert set(own.nodes()) == {"head"}
    assert own.on("hand", "pgrep -x k3s; ls -d /usr/local/bin/k* /etc/rancher/* /etc/systemd/system/k3s* || true") == ""
    assert own.on("hand", "grep -c ssh-ed25519 ~deploy/.ssh/authorized_keys") == "2"  # The user's, and the peer key.


def test_destroy_needs_no_machine(own):
    own.project.power("head", "poweroff")
    own.destroy("--skip-preview")
    assert len(own.project.all("servers")) == 3
