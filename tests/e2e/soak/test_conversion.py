"""Projects from `init --from` come up."""

import contextlib
import os

import pytest
import yaml

from tests.e2e.cluster import Cluster
from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.unit.cli.init.kube_tf import VERSION_2, VERSION_3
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


@contextlib.contextmanager
def converted(file, content):
    """Yields the cluster of the stack prod after its first `up`, and what `init` said."""
    folder = file.parent / "new"
    file.write_text(content)
    said = run_init(folder, "--from", file, "--settings", os.environ["LAB_SETTINGS"])
    (folder / ".venv").symlink_to(CHECKOUT / ".venv")
    project = client.Project(client.new_project())
    cluster = Cluster(folder, "prod", HCLOUD_TOKEN=project.token)
    cluster.project = project
    cluster.pulumi("stack", "init", "prod")
    for setting in ("protect", "protectAtHetzner"):
        cluster.pulumi("config", "set", setting, "false")
    try:
        cluster.up("--skip-preview")
        yield cluster, said
    finally:
        cluster.destroy("--skip-preview")
    assert project.inventory() == {}


def test_a_private_cluster_of_hetzner_k3s_that_sets_its_own_default_route(tmp_path):
    with converted(tmp_path / "cluster.yaml", yaml.safe_dump(OLD)) as (cluster, said):
        assert "additional_pre_k3s_commands[0]: It sets up the nodes' routes" in said
        assert list(cluster.nodes()) == ["control-plane-0"]
        assert cluster.on("control-plane-0", "cat /etc/converted").strip() == "größer"
        assert (len(cluster.project.all("servers")), cluster.project.all("load_balancers")) == (2, [])


@pytest.mark.parametrize("version", ["2", "3"])
def test_a_cluster_of_the_terraform_module(tmp_path, version):
    content = {"2": VERSION_2, "3": VERSION_3}[version].replace('"shop"', f'"shop{version}"')
    with converted(tmp_path / "kube.tf", content) as (cluster, _):
        assert sorted(cluster.nodes()) == ["control-plane-0", "web-small-0"]
        assert "max-pods=120" in cluster.on(
            "web-small-0", "cat /etc/rancher/k3s/config.yaml /etc/rancher/k3s/config.yaml.d/*"
        )
        assert "https://cx23.example.com" in cluster.on("web-small-0", "cat /etc/rancher/k3s/registries.yaml")
        assert (len(cluster.project.all("servers")), len(cluster.project.all("load_balancers"))) == (2, 1)
