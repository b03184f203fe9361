import pytest
import yaml

from kube_hetzner.k3s.config.k3s_files import agent_config, server_config
from kube_hetzner.settings.model import ClusterNetwork
from tests.unit.graph import build


def server(*users):
    return server_config(ClusterNetwork(), api_names=["k8s.example.com"], external=True, users=users)


def test_lists_add_to_ours():
    config = server({"disable": "metrics-server", "tls-san": ["a"]}, {"disable": ["traefik"]})
    assert sorted(config["disable"]) == ["local-storage", "metrics-server", "servicelb", "traefik"]
    assert config["tls-san"] == ["k8s.example.com", "a"]


def test_a_users_argument_wins_over_ours_and_a_pools_over_the_clusters():
    arguments = server({"kubelet-arg": ["kube-reserved=cpu=1", "v=1"]}, {"kubelet-arg": "--v=2"})["kubelet-arg"]
    assert [each for each in arguments if "kube-reserved" in each or "v=" in each] == ["kube-reserved=cpu=1", "--v=2"]
    assert "cloud-provider=external" in arguments


def test_a_flag_may_repeat_within_one_list():
    audiences = ["api-audiences=a", "api-audiences=b"]
    assert server({"kube-apiserver-arg": audiences})["kube-apiserver-arg"] == audiences


def test_server_options_given_for_all_nodes_reach_no_agent():
    config = agent_config(external=False, users=[{"etcd-expose-metrics": True, "disable": ["x"], "debug": True}])
    assert set(config) == {"token-file", "kubelet-arg", "debug"}
    assert "cloud-provider=external" not in config["kubelet-arg"]


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"network": {"encrypt": True}}, {"flannel-backend": "wireguard-native"}),
        ({"network": {"encrypt": True, "cni": "cilium"}}, {"flannel-backend": "none", "disable-kube-proxy": True}),
        ({"registries": {"embedded_mirror": True}}, {"embedded-registry": True}),
        (
            {"backups": {"enabled": False, "retention": 9}},
            {"etcd-disable-snapshots": True, "etcd-snapshot-retention": 9},
        ),
    ],
)
def test_settings_that_are_options_of_the_control_planes(settings, options):
    files = build(settings)["Command", "c-found"].files
    assert options.items() <= yaml.safe_load(files["config.yaml"]).items()
    assert files.get("registries.yaml") == ("mirrors:\n  '*': {}\n" if "registries" in settings else None)
