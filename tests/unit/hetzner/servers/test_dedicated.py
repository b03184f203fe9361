import pytest
import yaml

from kube_hetzner import SettingsError
from kube_hetzner.common import keys
from tests.unit.graph import build

KEY = keys.new_ssh_key()
HOST = {"address": "192.0.2.7", "host_key": keys.ssh_public_key(KEY), "private_key": KEY, "private_address": "10.0.1.2"}
VSWITCH = {"vswitch": {"id": 1, "vlan": 4000, "cidr": "10.0.1.0/24"}}
SETTINGS = {"network": VSWITCH, "node_pools": {"big": {"hosts": {"a": HOST}}}}


def test_without_a_load_balancer_it_is_the_way_in_and_opens_what_a_cloud_server_would():
    graph = build(SETTINGS | {"firewall": {"ssh_sources": ["192.0.2.1", "2001:db8::/32"]}})
    files = graph["Command", "c-rollout"].files
    assert files["pools/big/dedicated/accepted"].splitlines() == [
        "ip saddr 192.0.2.1/32 tcp dport 22 accept",
        "ip6 saddr 2001:db8::/32 tcp dport 22 accept",
        "ip saddr 0.0.0.0/0 meta l4proto icmp accept",
        "ip6 saddr ::/0 meta l4proto ipv6-icmp accept",
        *(
            f"{source} tcp dport {port} accept"
            for port in (80, 443)
            for source in ("ip saddr 0.0.0.0/0", "ip6 saddr ::/0")
        ),
    ]
    ingress = graph["Release", "c-traefik"].inputs["values"]["providers"]["kubernetesIngress"]
    assert ingress["ingressEndpoint"]["ip"] == HOST["address"]
    assert "cloud-provider=external" not in yaml.safe_load(files["pools/big/config.yaml"])["kubelet-arg"]
    assert list(graph.of("Server")) == ["c-control-plane-0"]
    assert "c-vswitch" in graph.waits_for(graph["Command", "c-a-prepare"])


def test_beside_private_nodes_it_is_prepared_without_the_gateway():
    graph = build(SETTINGS | {"network": VSWITCH | {"private_nodes": True}})
    assert "proxy" not in graph["Command", "c-a-prepare"].inputs["connection"]
    assert "proxy" in graph["Command", "c-control-plane-0-prepare"].inputs["connection"]


@pytest.mark.parametrize(
    ("labels", "network", "refusal"),
    [
        ({}, VSWITCH, "network.vswitch: would change the MTU from 1450 to 1400"),
        ({}, {"mtu": 1400}, "network.mtu: .* Set it to 1450"),
        ({"kube-hetzner/mtu": "1400"}, {}, "network.mtu: .* Set it to 1400"),
    ],
)
def test_the_mtu_of_a_cluster_that_exists_cannot_change_but_in_a_rebuild(labels, network, refusal):
    ours = {"kube-hetzner/pool": "control-plane", "kube-hetzner/pool-generation": "0"}
    server = {
        "id": 1,
        "name": "c-control-plane-0-a",
        "server_type": "cx23",
        "location": "nbg1",
        "labels": ours | labels,
    }
    with pytest.raises(SettingsError, match=refusal):
        build({"network": network}, servers=[server])
    assert build({"network": network, "generation": 1}, servers=[server]).of("Server")
