"""The `dev` stack: one server that does everything."""

from datetime import UTC, datetime, timedelta

import pytest
import yaml
from cryptography import x509

from kube_hetzner.common import keys
from tests.lab import web_app
from tests.lab.waiting import eventually

from . import promises
from .cluster import is_ready, open_ports, taints
from .command import becomes_healthy

USERS_KEY = keys.new_ssh_key()
CHART_SECRET = "marker-for-a-secret-in-the-values-of-a-chart"


@pytest.fixture(scope="module")
def dev(new_cluster):
    cluster = new_cluster("dev", real_pods=True, ssh={"authorizedKeys": [keys.ssh_public_key(USERS_KEY)]})
    cluster.env["BARE_PROVIDER"] = "1"
    cluster.project.call("POST", "ssh_keys", name="mine", public_key=keys.ssh_public_key(USERS_KEY))
    cluster.pulumi("config", "set", "--secret", "--path", "addons.traefik.values.commonLabels.note", CHART_SECRET)
    return cluster


@pytest.mark.parametrize(
    ("bad", "good", "message"),
    [
        ({"count": 2}, {"count": 1}, "control_plane.count: is 2, but etcd needs an odd number"),
        ({"serverType": "cx22"}, {"serverType": None}, "control_plane.server_type: Hetzner sells no cx22 in nbg1"),
    ],
)
def test_a_bad_setting_buys_nothing(dev, bad, good, message):
    dev.edit(controlPlane=bad)
    output = dev.up("--skip-preview", fails=True)
    dev.edit(controlPlane=good)
    assert message in output
    assert "Traceback" not in output
    assert dev.project.inventory() == {"ssh_keys": ["mine"]}


def test_one_up_from_an_empty_stack(dev):
    dev.destroy()
    assert "kubernetes:helm.sh/v3:Release" in dev.pulumi("preview", "--diff")
    dev.up("--skip-preview", "--diff")
    promises.is_complete(dev, ["control-plane-0"])
    assert dev.get("deployment", "coredns", "--namespace=kube-system")["status"]["availableReplicas"] == 1
    assert open_ports(dev.outputs()["ingress_ip"]) == {22, 80, 443, 6443}


def test_status_gets_answers_from_traefik_and_coredns(dev):
    found = becomes_healthy(dev)
    assert (found["ingress"]["answers"], found["dns"]["answers"], found["pods_can_start"]) == (True, True, True)


def test_outputs(dev):
    outputs, server = dev.outputs(), dev.project.server("control-plane-0")
    address = server["public_net"]["ipv4"]["ip"]
    assert outputs["api_endpoint"] == f"https://{address}:6443"
    assert outputs["control_plane_ips"] == [address] == [outputs["ingress_ip"]] == [outputs["api_ip"]]
    assert outputs.get("ingress_ipv6") is None
    assert outputs["network_id"] == str(dev.project.all("networks")[0]["id"])
    assert outputs["cluster_id"] in dev.on("control-plane-0", "sha256sum /var/lib/rancher/k3s/server/tls/server-ca.crt")
    assert yaml.safe_load(outputs["kubeconfig"])["current-context"] == "dev"
    certificate = x509.load_pem_x509_certificate(outputs["client_certificate"].encode())
    assert certificate.not_valid_after_utc > datetime.now(UTC) + timedelta(days=9 * 365)
    hidden = {name for name, value in dev.json("stack", "output", "--json").items() if value == "[secret]"}
    assert hidden == {"kubeconfig", "client_key", "ssh_private_key", "k3s_token"}
    assert dev.ssh(address, outputs["ssh_private_key"]).returncode == 0


def test_the_ccm_starts_while_ordinary_pods_cannot(dev):
    events = dev.get("events", "--namespace=kube-system", "--field-selector=reason=FailedScheduling")
    held_back = " ".join(event["involvedObject"]["name"] for event in events)
    assert "coredns" in held_back
    assert "cloud-controller" not in held_back
    assert taints(dev.nodes()["control-plane-0"]) == set()


def test_the_users_key_logs_in_though_the_project_has_it(dev):
    assert dev.ssh(dev.outputs()["api_ip"], USERS_KEY).returncode == 0


def test_secure_defaults(dev):
    address = dev.outputs()["api_ip"]
    assert "Permission denied (publickey)." in dev.ssh(address, keys.new_ssh_key()).stderr
    exposed_host_key = dev.ssh(address, USERS_KEY, "-oHostKeyAlgorithms=ecdsa-sha2-nistp256")
    assert "no matching host key type" in exposed_host_key.stderr
    stored = dev.etcd("control-plane-0", "get /registry/secrets/kube-system/hcloud | tr -cd '[:print:]'")
    assert "k8s:enc:aescbc" in stored
    assert dev.project.token not in stored
    config = dev.on("control-plane-0", "cat /etc/rancher/k3s/config.yaml /etc/rancher/k3s/config.yaml.d/*")
    assert "kube-reserved=" in config
    assert "cluster-init" not in config


def test_the_route_to_the_metadata_service_is_pinned_to_the_public_interface(dev):
    routes = dev.on("control-plane-0", "ip route show default; ip route show 169.254.169.254/32").splitlines()
    assert len(routes) == 2
    assert routes[0].split()[1:5] == routes[1].split()[1:5]


def test_workloads_and_ingress_on_the_only_node(dev):
    promises.serves_an_ingress(dev)
    assert all(map(is_ready, dev.get("pods", "--all-namespaces")))


def test_a_plain_service_gets_a_balancer_and_the_ccm_makes_no_routes(dev):
    dev.kubectl(
        "expose", "deployment", "page", "--name=plain", "--type=LoadBalancer", "--port=80", "--target-port=8080"
    )
    status = eventually(lambda: dev.get("service", "plain")["status"]["loadBalancer"])
    [balancer], [network] = dev.project.all("load_balancers"), dev.project.all("networks")
    assert status["ingress"][0]["ip"] == balancer["public_net"]["ipv4"]["ip"]
    assert network["load_balancers"] == [balancer["id"]]
    assert [target["use_private_ip"] for target in balancer["targets"]] == [True]
    assert network["routes"] == []
    eventually(lambda: web_app.visit(status["ingress"][0]["ip"]))
    dev.kubectl("delete", "service", "plain")


def test_a_second_up_changes_nothing(dev, tmp_path):
    promises.nothing_changes(dev, tmp_path)


@pytest.mark.data_loss
def test_what_is_fixed_at_founding_is_refused_in_preview(dev):
    dev.edit(network={"podCidr": "10.52.0.0/16"})
    output = dev.up(fails=True)
    dev.edit(network=None)
    assert 'network.pod_cidr: cannot change on a cluster that exists. Put it back (it was "10.42.0.0/16")' in output
    assert "Updating" not in output


def test_no_secret_shows_even_when_up_fails(dev):
    dev.edit(k3sConfig={"kubelet-arg": ["no-such-flag=1"]})
    output = dev.up("--diff", fails=True)
    dev.edit(k3sConfig=None)
    summary, _, printed = output.partition("error: ")[2].partition("All that the step printed:")
    assert "k3s keeps exiting" in summary
    assert "the change failed and was undone" in summary
    assert "mktemp" not in summary
    journal = printed.partition("since this step started it:")[2]
    assert "unknown flag: --no-such-flag" in journal
    assert "Stopping k3s" not in journal  # That was before the start.
    promises.keeps_its_secrets(dev, CHART_SECRET)


def test_destroy_leaves_only_the_users_key(dev):
    dev.destroy()
    assert dev.project.inventory() == {"ssh_keys": ["mine"]}
