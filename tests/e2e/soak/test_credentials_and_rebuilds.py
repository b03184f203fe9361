"""The library, credentials and addresses that change under a running cluster, and then the cluster itself."""

import shutil

import pytest

from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack

from .. import promises
from ..witness import stays_up

NODES = ["control-plane-0", "web-0"]
OLD, NEW = "v1.35.0+k3s1", "v1.36.2+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """The worker's taint leaves the add-ons one node."""
    cluster = new_cluster("lasting", nodePools={"web": {"taints": ["web:NoSchedule"]}}, k3sVersion=NEW)
    cluster.change()
    return cluster


def test_a_library_with_other_scripts_and_defaults_changes_nothing(cluster, tmp_path):
    checkout = shutil.copytree(cluster.folder, tmp_path / "newer", symlinks=True)
    library = shutil.copytree(CHECKOUT / "kube_hetzner", checkout / "kube_hetzner")
    edits = [("settings/model.py", "ubuntu-24.04", "debian-13"), ("settings/model.py", '"cx23"', '"cx33"')]
    edits += [("k3s/config/k3s_files.py", "256Mi", "300Mi"), ("remote/scripts/lib/common.sh", "umask 022", "umask 027")]
    edits += [("hetzner/servers/access.py", '"ssh_pwauth": False', '"ssh_pwauth": "no"')]
    for name, old, new in edits:
        text = (library / name).read_text()
        assert old in text
        (library / name).write_text(text.replace(old, new))
    assert Stack(checkout, cluster.name, **cluster.env).changes() == set()


def test_a_node_renews_its_certificates_when_they_are_due_and_not_before(cluster):
    running = cluster.k3s_processes("web-0")
    assert all(cluster.on(key, "systemctl is-active kube-hetzner-renew.timer") for key in NODES)
    cluster.on("web-0", "systemctl start kube-hetzner-renew")
    assert cluster.k3s_processes("web-0") == running
    certificate = promises.age_certificate(cluster, "web-0")
    cluster.on("web-0", "systemctl start kube-hetzner-renew")
    assert "will not expire" in cluster.on("web-0", f"openssl x509 -in {certificate} -noout -checkend {360 * 86400}")


def test_new_values_a_new_token_and_new_credentials_in_one_up(cluster):
    def pods():
        listed = cluster.get("pods", "--all-namespaces")
        return {pod["metadata"]["name"] for pod in listed if "coredns" not in pod["metadata"]["name"]}

    leaked, uids, before, project = cluster.outputs()["kubeconfig"], cluster.uids(), pods(), cluster.project
    old_token, project.token = project.token, project.new_token()
    project.revoke_token(old_token)
    cluster.env["HCLOUD_TOKEN"] = project.token
    cluster.edit(
        api={"credentialsGeneration": 1}, addons={"traefik": {"values": {"additionalArguments": ["--accesslog"]}}}
    )
    cluster.up()
    with pytest.raises(AssertionError, match="Forbidden"):
        cluster.kubectl("get", "nodes", kubeconfig=leaked)
    assert cluster.uids() == uids
    assert all(name.startswith("hcloud-csi-node") for name in before & pods())
    promises.is_complete(cluster, NODES)


def test_a_balancer_and_then_a_host_name_are_added(cluster, tmp_path):
    uids = cluster.uids()
    cluster.edit(api={"loadBalancer": True})
    preview = cluster.up().partition("Updating")[0]
    assert "This restarts k3s on the nodes of control-plane, in turn" in preview
    assert "The address api_ip" in preview
    address = cluster.project.all("load_balancers")[0]["public_net"]["ipv4"]["ip"]
    assert cluster.outputs()["api_endpoint"] == f"https://{address}:6443"
    client.point("k8s.lasting.test", address)
    with stays_up(cluster, tmp_path, lone_restart=True):
        cluster.change(api={"hostname": "k8s.lasting.test"})
    assert "https://k8s.lasting.test:6443" in cluster.outputs()["kubeconfig"]
    assert cluster.uids() == uids


def test_a_rebuild_that_is_interrupted_ends_with_everything_made_again(cluster):
    before, servers = cluster.outputs(), cluster.servers()
    cluster.edit(generation=1, nodePools=None, k3sVersion=OLD, network={"podCidr": "10.52.0.0/16"})
    assert cluster.kill_up(at="lasting-g1-csi creating")
    cluster.up()
    promises.is_complete(cluster, NODES[:1])
    after = cluster.outputs()
    assert not servers & cluster.servers()
    assert after["api_ip"] == before["api_ip"]
    assert all(after[output] != before[output] for output in ("cluster_id", "k3s_token", "ssh_private_key"))
    assert cluster.changes() == set()


def test_a_resource_with_the_bare_provider_is_made_again_too(cluster):
    cluster.env["BARE_PROVIDER"] = "1"
    cluster.pulumi("refresh", "--yes", "--skip-preview", "--clear-pending-creates")
    cluster.change()
    cluster.change(generation=2)
    promises.is_complete(cluster, NODES[:1])
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
