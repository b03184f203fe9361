"""What must hold for every cluster."""

import base64
import json
import re
import shutil
import zlib

from tests.lab import web_app
from tests.lab.places import CHECKOUT, OPERATOR
from tests.lab.stack import Stack
from tests.lab.waiting import eventually

from .cluster import is_ready

RELEASES = ["hcloud-cloud-controller-manager", "hcloud-csi", "traefik"]


def is_complete(cluster, keys, *, others=0, releases=()):
    """With no waiting: this must hold when `up` ends. `others` is how many servers are no nodes."""
    outputs, nodes = cluster.outputs(), cluster.nodes()
    assert set(nodes) == set(outputs["nodes"]) == set(keys)
    assert len(cluster.project.all("servers")) == len(keys) + others
    for key, node in nodes.items():
        described = outputs["nodes"][key]
        assert is_ready(node)
        assert not node["spec"].get("unschedulable")
        assert node["metadata"]["name"] == described["name"]
        assert node["spec"]["providerID"] == f"hcloud://{described['server_id']}"
        assert {"type": "InternalIP", "address": described["private_ip"]} in node["status"]["addresses"]
    control_planes = sorted(node["name"] for node in outputs["nodes"].values() if node["role"] == "control-plane")
    assert cluster.etcd_members() == control_planes
    assert cluster.releases() == dict.fromkeys([*RELEASES, *releases], "deployed")
    assert cluster.get("namespace", "app")["status"]["phase"] == "Active"
    assert outputs["ready"] is True


def keys_of(**counts):
    return [f"{pool.replace('_', '-')}-{index}" for pool, count in counts.items() for index in range(count)]


def nothing_changes(cluster, tmp_path):
    """With a refresh and without, and for a colleague with another checkout and an empty home folder."""
    attachments = [server["private_net"] for server in cluster.project.all("servers")]
    cluster.pulumi("refresh", "--yes")
    cluster.up("--skip-preview", "--expect-no-changes")
    assert [server["private_net"] for server in cluster.project.all("servers")] == attachments

    checkout, home = tmp_path / "checkout", tmp_path / "home"
    shutil.copytree(cluster.folder, checkout, symlinks=True)
    shutil.copytree(CHECKOUT / "kube_hetzner", checkout / "kube_hetzner")
    home.mkdir()
    helm = {f"HELM_{kind}_HOME": "" for kind in ("CACHE", "CONFIG", "DATA")}
    Stack(checkout, cluster.name, **cluster.env, **helm, HOME=str(home)).up("--expect-no-changes")
    assert not (home / ".kube/config").exists()


def serves_an_ingress(cluster, **options):
    """Returns the pod that answered."""
    [pod], address = cluster.deploy("page", **options), cluster.outputs()["ingress_ip"]
    page = eventually(lambda: web_app.visit(address))
    assert (page["node"], page["client"]) == (pod["spec"]["nodeName"], OPERATOR)
    status = eventually(lambda: cluster.get("ingress", "page")["status"]["loadBalancer"])
    assert status["ingress"] == [{"ip": address}]
    return pod


def keeps_its_secrets(cluster, *more):
    """No secret is in anything that Pulumi has printed or stored, plainly or in base64."""
    outputs, state = cluster.outputs(), cluster.json("stack", "export", "--show-secrets")["deployment"]
    seed = next(each for each in state["resources"] if each["urn"].endswith("host-key-seed"))["outputs"]["output"]
    agent_token = cluster.on("control-plane-0", "cat /etc/rancher/k3s/agent-token")
    key_lines = [outputs["client_key"].splitlines()[1], outputs["ssh_private_key"].splitlines()[3]]
    secrets = [
        cluster.project.token,
        outputs["k3s_token"],
        agent_token,
        json.loads(seed["plaintext"]),
        *key_lines,
        *more,
    ]
    text = "\n".join([*cluster.log, json.dumps(cluster.json("stack", "export"))])
    for archive in set(re.findall(r"H4sIA(?:[\w+/]{4})*[\w+/]{3}", text)):  # A diff may show only its start.
        text += zlib.decompressobj(wbits=31).decompress(base64.b64decode(archive)).decode(errors="replace")
    assert "PRIVATE KEY" not in text
    assert "data/config.yaml" not in text  # Only `prepare`, which has none, is stored in plain text.
    for secret in secrets:
        assert secret not in text
        for offset in range(3):
            assert base64.b64encode(secret[offset : offset + 30].encode()).decode() not in text
    for node in (node for node in outputs["nodes"].values() if "server_id" in node):
        user_data = cluster.on(node["name"], "cat /var/lib/cloud/instance/user-data.txt")
        assert not any(secret in user_data for secret in secrets)


def age_certificate(cluster, node):
    """Leaves a node as eleven quiet months would: with a certificate that ends in 30 days."""
    path = "/var/lib/rancher/k3s/agent/client-kube-proxy.crt"
    cluster.on(node, f"openssl req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=old -days 30 -out {path}")
    return path


def members_agree(cluster):
    """Every member of etcd has the same data. Nothing else notices if they do not, until the API acts strangely."""

    def check():
        hashes = json.loads(cluster.etcd("control-plane-0", "endpoint hashkv --cluster -w json"))
        return len({(each["HashKV"]["header"]["revision"], each["HashKV"]["hash"]) for each in hashes}) == 1

    eventually(check, seconds=30)


def identity(cluster):
    return cluster.outputs()["cluster_ca_certificate"], cluster.get("namespace", "kube-system")["metadata"]["uid"]


def is_the_same_cluster_of(count, cluster):
    """With so many control planes and one worker. `cluster.born` is its first identity."""
    is_complete(cluster, keys_of(control_plane=count, web=1))
    assert identity(cluster) == cluster.born
