"""A project from `init --from`, for a private cluster of hetzner-k3s that sets its own default route."""

import os

import yaml

from tests.e2e.cluster import Cluster
from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.unit.cli.init.test_init import run_init

SCRIPT = "if true; then\n\techo 'größer' >/etc/converted\nfi\n"
OLD = {
    "cluster_name": "depot",
    "schedule_workloads_on_masters": True,
    "create_load_balancer_for_the_kubernetes_api": True,
    "networking": {
        "public_network": {"ipv4": False, "ipv6": False},
        "private_network": {"subnet": "10.9.0.0/16"},
        "cni": {"encryption": False},
    },
    "masters_pool": {"instance_type": "cx23", "instance_count": 1, "locations": ["nbg1"]},
    "additional_pre_k3s_commands": ["ip route add default via 10.9.0.1", SCRIPT],
}


def test_its_first_up_succeeds(tmp_path):
    folder, old = tmp_path / "depot", tmp_path / "cluster.yaml"
    old.write_text(yaml.safe_dump(OLD))
    said = run_init(folder, "--from", old, "--settings", os.environ["LAB_SETTINGS"])
    assert "additional_pre_k3s_commands[0]: It sets up the nodes' routes" in said
    (folder / ".venv").symlink_to(CHECKOUT / ".venv")
    project = client.Project(client.new_project())
    cluster = Cluster(folder, "prod", HCLOUD_TOKEN=project.token)
    cluster.project = project
    cluster.pulumi("stack", "init", "prod")
    for setting in ("protect", "protectAtHetzner"):
        cluster.pulumi("config", "set", setting, "false")
    try:
        cluster.up("--skip-preview")
        assert list(cluster.nodes()) == ["control-plane-0"]
        assert cluster.on("control-plane-0", "cat /etc/converted").strip() == "größer"
        assert (len(project.all("servers")), project.all("load_balancers")) == (2, [])
    finally:
        cluster.destroy("--skip-preview")
    assert project.inventory() == {}
