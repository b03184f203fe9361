"""The shape of the resource graph. What it does is for the lab to show."""

import functools

import pulumi
import pytest
import yaml

from kube_hetzner import K3sCluster, KubeHetznerError
from kube_hetzner.settings import model
from tests.unit.graph import TOKEN, build, run

PROD = {
    "control_plane": {"count": 3},
    "node_pools": {"web": {"count": 6, "locations": ["fsn1", "hel1"]}, "gpu": {"taints": "gpu:NoSchedule"}},
    "api": {"load_balancer": True, "hostname": "k8s.example.com"},
    "ingress": {"load_balancer": True, "proxy_protocol": True},
}


@pytest.fixture
def prod():
    return build_prod()


@functools.cache
def build_prod():
    return build(PROD)


def test_the_default_is_one_server_and_no_balancer():
    graph = build()
    assert list(graph.of("Server")) == ["c-control-plane-0"]
    assert not graph.of("LoadBalancer")
    assert set(graph.of("Release")) == {"c-ccm", "c-csi", "c-traefik"}


def test_nothing_uses_a_default_provider(prod):
    for resource in prod.resources.values():
        assert bool(resource.request.provider) == resource.request.type.startswith(
            ("hcloud:", "kubernetes:", "command:")
        )


def test_control_planes_join_in_a_chain_and_workers_need_only_the_first(prod):
    def joins_before(step):
        return {name for name in prod.waits_for(prod["Command", f"c-{step}"]) if name.endswith("-join")}

    assert joins_before("control-plane-2-join") == {"c-control-plane-0-join", "c-control-plane-1-join"}
    assert joins_before("rollout") == {"c-control-plane-0-join"}


def test_a_worker_has_one_small_step_and_shares_the_rest(prod):
    assert [name for name in prod.of("Command") if "web-5" in name] == ["c-web-5-prepare"]
    assert len(prod["Command", "c-web-5-prepare"].inputs["stdin"]) < 4900  # The state holds it twice.
    files = prod["Command", "c-rollout"].files
    assert [name for name in files if name.endswith("config.yaml")] == [
        "pools/gpu/config.yaml",
        "pools/web/config.yaml",
    ]
    assert "::node:" in files["pools/web/token"]
    assert not any("::server:" in text for text in files.values())


def test_the_ccm_waits_for_no_worker_and_users_for_everything(prod):
    assert "c-rollout" not in prod.waits_for(prod["Release", "c-ccm"])
    assert {"c-probe", "c-membership", "c-ccm", "c-csi", "c-traefik", "c-rollout"} <= prod.waits_for(
        prod["kubernetes", "c-kubernetes"]
    )


def test_every_connection_pins_a_host_key_and_nothing_runs_on_delete(prod):
    for name, step in prod.of("Command").items():
        assert "delete" not in step.inputs or "connection" not in step.inputs
        if "connection" in step.inputs:
            algorithm = "ecdsa-sha2-nistp256" if name.endswith("prepare") else "ssh-ed25519"
            assert step.inputs["connection"]["hostKey"].startswith(algorithm)
            assert step.is_secret("stdin") or name.endswith("prepare")


def test_what_prepare_is_given_is_secret_if_the_download_address_has_a_password():
    graph = build({"k3s_download_url": "https://me:hunter2@mirror.test/k3s"})
    assert graph["Command", "c-control-plane-0-prepare"].is_secret("stdin")


def test_each_server_has_its_own_first_host_key_and_no_runcmd(prod):
    user_data = [yaml.safe_load(server.inputs["userData"]) for server in prod.of("Server").values()]
    assert len({each["ssh_keys"]["ecdsa_private"] for each in user_data}) == 10
    assert set(user_data[0]) == {"ssh_keys", "ssh_pwauth", "ssh_authorized_keys"}


def test_an_attachment_to_the_network_goes_with_its_own_server(prod):
    deleted_with = {name: each.request.deletedWith for name, each in prod.of("ServerNetwork").items()}
    assert len(deleted_with) == 10
    assert all(urn.endswith(f"server:Server::{name}") for name, urn in deleted_with.items())


def test_locations_are_used_in_turn_and_placement_groups_hold_five(prod):
    assert [prod["Server", f"c-web-{i}"].inputs["location"] for i in range(3)] == ["fsn1", "hel1", "fsn1"]
    assert {name for name in prod.of("PlacementGroup") if "web" in name} == {"c-web-0", "c-web-1"}


@pytest.mark.parametrize("on", [True, False])
def test_one_switch_sets_proxy_protocol_on_both_ends(on):
    graph = build({"ingress": {"load_balancer": True, "proxy_protocol": on}})
    ports = graph["Release", "c-traefik"].inputs["values"]["ports"]
    assert [service.inputs["proxyprotocol"] for service in graph.of("LoadBalancerService").values()] == [on, on]
    assert [ports[name].get("proxyProtocol") for name in ("web", "websecure")] == [
        {"trustedIPs": ["10.0.0.254"]} if on else None
    ] * 2


def test_the_kubeconfig_is_secret_and_aims_at_the_host_name(prod):
    provider = prod["kubernetes", "c-kubernetes"]
    assert provider.is_secret("kubeconfig")
    assert (
        yaml.safe_load(provider.inputs["kubeconfig"])["clusters"][0]["cluster"]["server"]
        == "https://k8s.example.com:6443"
    )
    assert provider.inputs["clusterIdentifier"] == "c0ffee"
    names = yaml.safe_load(prod["Command", "c-control-plane-1-join"].files["config.yaml"])["tls-san"]
    assert [name[:11] for name in names] == ["k8s.example", "198.51.100."]


@pytest.mark.parametrize("step", ["prepare", "found", "kubeconfig"])
def test_an_empty_read_back_is_refused(step):
    with pytest.raises(KubeHetznerError, match="sent back no"):
        build(stdout={step: ""})


def test_the_token_is_the_setting_then_the_providers_configuration_then_the_environment():
    def token(settings=None, **options):
        return build(settings, **options)["hcloud", "c-hcloud"].inputs["token"]

    configured = {"hcloud:token": "b" * 64 + "\n"}
    assert token({"hcloud_token": "a" * 64}, config=configured) == "a" * 64
    assert token(config=configured) == "b" * 64
    assert token() == TOKEN


def test_the_cluster_can_have_a_token_of_its_own():
    graph = build({"addons": {"hcloud_token": "c" * 64}})
    assert graph["Secret", "c-hcloud"].inputs["stringData"]["token"] == "c" * 64
    assert graph["hcloud", "c-hcloud"].inputs["token"] == TOKEN


def test_a_cluster_keeps_the_defaults_that_it_was_founded_with(monkeypatch):
    state = build().checkpoint
    for setting, newer in {"image": "debian-13", "server_type": "cx33", "k3s_version": "v1.37.1+k3s1"}.items():
        monkeypatch.setitem(model.INITIAL_DEFAULTS, setting, newer)
    graph = build(state=state)
    server = graph["Server", "c-control-plane-0"].inputs
    assert (server["image"], server["serverType"]) == ("ubuntu-24.04", "cx23")
    assert graph["Command", "c-control-plane-0-join"].files["version"] == "v1.36.6+k3s1"


def test_add_ons_do_not_wait_for_a_cloud_controller_that_the_user_brings():
    settings = {"addons": {"ccm": {"enabled": False}}, "k3s_config": {"kubelet-arg": "cloud-provider=external"}}
    graph = build(settings)
    assert [release.inputs["skipAwait"] for release in graph.of("Release").values()] == [True, True]
    assert "c-settle" not in graph.of("Command")


def test_outputs_may_stand_in_the_settings():
    def program():
        later = pulumi.Output.from_input
        values = later({"ports": {"web": {"asDefault": True}}})
        return K3sCluster(
            "c", {"api": {"hostname": later("K8S.example.com")}, "addons": {"traefik": {"values": values}}}
        )

    graph = run(program)
    assert graph["Release", "c-traefik"].inputs["values"]["ports"]["web"] == {"hostPort": 80, "asDefault": True}
    assert "https://k8s.example.com:6443" in graph["kubernetes", "c-kubernetes"].inputs["kubeconfig"]


def test_no_replacement_trigger_is_secret():
    def program():
        hidden = pulumi.Output.secret("k8s.example.com")
        return K3sCluster("c", {"api": {"hostname": hidden}, "k3s_config": {"etcd-s3-secret-key": hidden}})

    requests = [each.request for each in run(program).resources.values()]
    assert {request.replacement_trigger.WhichOneof("kind") for request in requests} == {None, "string_value"}


def test_no_node_is_changed_before_the_fixed_settings_are_checked(prod):
    for step in ("c-control-plane-0-roll", "c-rollout"):
        assert {"c-founding-settings", "c-pod-network"} <= prod.waits_for(prod["Command", step])


def test_each_cluster_and_generation_names_its_snapshots_differently():
    bucket = {"endpoint": "s3.test", "bucket": "b", "access_key": "a", "secret_key": "s"}

    def name(graph):
        [join] = (step for name, step in graph.of("Command").items() if name.endswith("-join"))
        return yaml.safe_load(join.files["config.yaml"])["etcd-snapshot-name"]

    first = build({"backups": {"s3": bucket}})
    again, rebuilt = (build({"backups": {"s3": bucket}, "generation": n}, state=first.checkpoint) for n in (0, 1))
    assert name(first) == name(again)
    assert len({name(first), name(rebuilt), name(build({"backups": {"s3": bucket}}))}) == 3
