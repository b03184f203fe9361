"""Creation when things are slow or broken. The two clusters come up side by side, as both mostly wait."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.lab import client
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

from .. import promises
from ..cluster import is_ready, taints, web_server

BROKEN = {"mute": "ssh-refused", "unplugged": "nic-missing", "offline": "download-fails", "forged": "download-corrupt"}
SHORT_ROUNDS = {"DIAL_ERROR_LIMIT": "16"}  # A round of dialling takes 40 s, in the place of 3 minutes.


@pytest.fixture(scope="module")
def slow(new_cluster):
    arm = {"serverType": "cax11", "taints": ["arch=arm:NoSchedule"], "annotations": {"owner": "a 'b' $c"}}
    arm |= {"labels": {"node-role.kubernetes.io/arm": "true"}, "k3sConfig": {"kubelet-arg": "max-pods=50"}}
    pools, options = {"arm": arm, "web": {"count": 2}, "idle": {"count": 0}}, {"kubelet-args": "v=2", "kine-tls": True}
    return new_cluster("slow", env=SHORT_ROUNDS, nodePools=pools, k3sConfig=options)


@pytest.fixture(scope="module")
def broken(new_cluster):
    return new_cluster(
        "broken", env=SHORT_ROUNDS, nodePools={"plain": {"count": 2}}, addons={"ccm": {"enabled": False}}
    )


@pytest.fixture(scope="module")
def slow_up(slow):
    client.fault("ssh-refused", "slow-control-plane", seconds=90)
    client.fault("cloud-init-slow", "slow-control-plane", seconds=100)
    client.fault("api-503", "slow-control-plane", seconds=130)
    client.fault("download-fails", "slow-arm", times=2)
    client.fault("nic-missing", "slow-web-0", seconds=150)
    client.fault("nic-bare", "slow-web-0")
    with ThreadPoolExecutor() as background:
        yield background.submit(slow.up, "--skip-preview", "--parallel=2")


@pytest.fixture(scope="module")
def failures(broken):
    """What `up` prints with one broken worker of each kind."""
    for pool, fault in BROKEN.items():
        client.fault(fault, f"broken-{pool}")
    broken.edit(nodePools={pool: {"count": 1} for pool in BROKEN})
    return broken.up("--skip-preview", "--continue-on-error", fails=True)


def error_of(resource, output):
    return re.search(rf"\({resource}\):\n(.*?)\n\n", output.partition("Diagnostics:")[2], re.DOTALL)[1]


@pytest.mark.usefixtures("slow_up")
def test_up_goes_on_after_no_stock_and_a_failed_attachment(broken):
    client.fault("no-stock", "broken-plain-1", times=1)
    client.fault("attach-fails", "broken-plain-1", times=1)
    assert "resource_unavailable" in broken.up("--skip-preview", fails=True)
    assert "Action failed" in broken.up("--skip-preview", fails=True)
    assert [len(server["private_net"]) for server in broken.project.all("servers")] == [1, 1, 0]


def test_a_host_that_never_answers_fails_by_name(failures):
    assert "after 16 failed attempts" in error_of("broken-mute-0-prepare", failures)
    assert "broken-mute-0-prepare: SSH does not answer" in failures


def test_without_the_private_interface_k3s_does_not_start(broken, failures):
    assert "appeared within 180 s" in error_of("broken-unplugged-0-prepare", failures)
    assert broken.on("unplugged", "systemctl is-active k3s-agent || true") == "inactive"


def test_a_download_that_fails_or_is_forged_installs_nothing(broken, failures):
    assert "could not download k3s of k3s v1.36.6+k3s1" in error_of("broken-offline-0-prepare", failures)
    assert "the checksum of k3s is wrong" in error_of("broken-forged-0-prepare", failures)
    assert "k3s" not in broken.on("offline", "ls /usr/local/bin") + broken.on("forged", "ls /usr/local/bin")


def test_one_up_outlasts_a_slow_start_with_more_workers_than_parallel(slow, slow_up):
    assert "It is much faster with: pulumi up --parallel 100" in slow_up.result()
    promises.is_complete(slow, ["control-plane-0", "arm-0", "web-0", "web-1"])


def test_a_misspelt_option_is_named_and_reaches_no_worker(slow, slow_up):
    assert re.search(r"k3s_config\.kubelet-args is not an option.*Did you mean kubelet-arg\?", slow_up.result())
    assert not re.search("kubelet-args|kine-tls", slow.on("web-0", "cat /etc/rancher/k3s/config.yaml"))


def test_each_node_has_its_own_binary_labels_taints_and_options(slow):
    nodes = slow.nodes()
    arm = nodes["arm-0"]
    assert [nodes[key]["status"]["nodeInfo"]["architecture"] for key in ("arm-0", "web-0")] == ["arm64", "amd64"]
    assert arm["metadata"]["labels"]["node-role.kubernetes.io/arm"] == "true"
    assert arm["metadata"]["annotations"]["owner"] == "a 'b' $c"
    assert taints(arm) == {("arch", "arm", "NoSchedule")}
    configs = [slow.on(key, "cat /etc/rancher/k3s/config.yaml") for key in ("arm-0", "web-0")]
    assert ["max-pods=50" in config for config in configs] == [True, False]


def test_a_late_bare_interface_is_configured_and_again_after_a_reboot(slow):
    address = slow.outputs()["nodes"]["web-0"]["private_ip"]

    def is_used(interface):
        assert "mtu 1450" in slow.on("web-0", f"ip link show {interface}")
        assert f"{address}/32" in slow.on("web-0", f"ip address show {interface}")
        assert interface in slow.on("web-0", "grep -rh flannel-iface /etc/rancher/k3s")
        return slow.on("web-0", "systemctl is-active k3s-agent") == "active"

    assert is_used("odd1x0")
    client.heal("slow")
    client.fault("nic-bare", "slow-web-0")
    slow.project.power("web-0", "reset")
    eventually(lambda: is_used("odd2x0"))
    slow.destroy("--skip-preview")


def test_an_empty_read_back_never_reaches_the_users_own_cluster(broken, tmp_path):
    client.heal("broken")
    with web_server() as (port, asked):
        decoy = {
            "clusters": [{"name": "a", "cluster": {"server": f"http://{OPERATOR}:{port}"}}],
            "current-context": "a",
        }
        decoy["contexts"] = [{"name": "a", "context": {"cluster": "a"}}]
        (tmp_path / "decoy").write_text(yaml.safe_dump(decoy))
        broken.env |= {"KUBECONFIG": str(tmp_path / "decoy"), "SILENCE_READ_BACK": "1"}
        output = broken.up("--skip-preview", "--replace", "**::broken-kubeconfig", fails=True)
        assert "Traceback" not in output
        urn = re.search("The node sent back no credentials. .* pulumi up --replace '(.*)'", output)[1]
        del broken.env["SILENCE_READ_BACK"]
        broken.up("--skip-preview", "--replace", urn)
    assert asked == []


def test_every_server_is_there_once_and_the_cluster_works_without_the_ccm(broken):
    assert [len(server["private_net"]) for server in broken.project.all("servers")] == [1] * 7
    nodes = broken.nodes()
    assert len(nodes) == 7
    assert all(map(is_ready, nodes.values()))
    assert not any(taints(node) for key, node in nodes.items() if key != "control-plane-0")
    assert broken.releases() == {"hcloud-csi": "deployed", "traefik": "deployed"}
    broken.destroy("--skip-preview")
    assert broken.project.inventory() == {}
