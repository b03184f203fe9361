"""Servers that Pulumi did not make, and a K3sBootstrap for them."""

import contextlib
import os
import subprocess

import yaml

from kube_hetzner.common import keys
from tests.lab import client
from tests.lab.stack import mirror_settings
from tests.lab.waiting import eventually

from .cluster import Cluster

PASSPHRASE = " spaces count "


@contextlib.contextmanager
def keys_in(folder):
    """One key with a passphrase, and one in an SSH agent."""
    for name, passphrase in {"locked": PASSPHRASE, "in-agent": ""}.items():
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", folder / name], check=True)
    with subprocess.Popen(["ssh-agent", "-D", "-a", folder / "agent"], stdout=subprocess.DEVNULL) as agent:
        eventually((folder / "agent").exists)
        subprocess.run(
            ["ssh-add", folder / "in-agent"], env=os.environ | {"SSH_AUTH_SOCK": folder / "agent"}, check=True
        )
        try:
            yield
        finally:
            agent.terminate()


def installed_by_its_owner(name, key, port):
    """Returns the user data of a machine that lets the user `deploy` in with this key, and its public host key."""
    private, public = keys.derive_host_key("seed", name)
    user = {"name": "deploy", "sudo": "ALL=(ALL) NOPASSWD:ALL", "ssh_authorized_keys": [key.read_text()]}
    sshd = {"path": "/etc/ssh/sshd_config.d/port.conf", "content": f"Port {port}\n"}
    config = {"users": [user], "ssh_keys": {"ecdsa_private": private, "ecdsa_public": public}, "write_files": [sshd]}
    return f"#cloud-config\n{yaml.safe_dump(config)}", public


def make_server(project, name, key, port=22):
    user_data, public = installed_by_its_owner(name, key, port)
    body = {"server_type": "cx23", "image": "debian-13", "networks": [project.all("networks")[0]["id"]]}
    server = project.call("POST", "servers", name=name, user_data=user_data, **body)["server"]
    return {"address": server["public_net"]["ipv4"]["ip"], "port": port, "user": "deploy", "host_key": public} | {
        "private_address": server["private_net"][0]["ip"]
    }


def project_with_a_network():
    project = client.Project(client.new_project())
    network = project.call("POST", "networks", name="mine", ip_range="10.9.0.0/16")["network"]["id"]
    subnet = {"type": "cloud", "ip_range": "10.9.1.0/24", "network_zone": "eu-central"}
    project.call("POST", f"networks/{network}/actions/add_subnet", **subnet)
    return project


def example(folder, project, name, **settings):
    """The example's stack, with the keys in this folder and no hosts yet."""
    cluster = Cluster.of_example("own-machines", name, HCLOUD_TOKEN="", SSH_AUTH_SOCK=str(folder / "agent"))
    cluster.project = project
    cluster.edit(settings={"k3s_download_url": mirror_settings()["k3s_download_url"], **settings})
    cluster.edit(key=(folder / "locked").read_text(), passphrase=PASSPHRASE)
    return cluster


@contextlib.contextmanager
def stack(folder, name="lab"):
    """The example's stack, not yet up, with a control plane on another port and a worker behind a bastion."""
    project = project_with_a_network()
    bastion = make_server(project, "gate", folder / "in-agent.pub")
    del bastion["private_address"]
    head = make_server(project, "head", folder / "locked.pub", port=2222)
    hand = make_server(project, "hand", folder / "in-agent.pub")
    hand |= {"address": hand["private_address"], "bastion": bastion, "taints": "slow:NoSchedule"}
    hand |= {"labels": {"disk": "hdd"}, "annotations": {"rack": "A 1"}}

    cluster = example(folder, project, name, cloud_provider="external")
    cluster.edit(controlPlanes={"head": head}, workers={"hand": hand})
    try:
        yield cluster
    finally:
        project.discard()
