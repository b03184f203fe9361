"""Chart values on which the real programs depend."""

import json

import pytest

from kube_hetzner.errors import SettingsError
from tests.lab import autoscaler
from tests.unit.graph import build

AUTOSCALED = {"autoscale": {"min": 0, "max": 3}}
EVERYWHERE = AUTOSCALED | {"locations": ["fsn1", "nbg1", "hel1"]}


def values(addon, **settings):
    return build(settings)["Release", f"c-{addon}"].inputs["values"]


def test_the_autoscaler_reads_its_groups_from_a_file_and_needs_no_cluster_dns():
    graph = build({"node_pools": dict.fromkeys("abc", EVERYWHERE)})
    ours, secret = graph["Release", "c-autoscaler"].inputs["values"], graph["Secret", "c-cluster-autoscaler-nodes"]
    [volume], [(key, text)] = ours["extraVolumeSecrets"].values(), secret.inputs["stringData"].items()
    assert volume["name"] == secret.inputs["metadata"]["name"]
    assert ours["extraEnv"]["HCLOUD_CLUSTER_CONFIG_FILE"] == f"{volume['mountPath']}/{key}"
    assert "HCLOUD_CLUSTER_CONFIG" not in ours["extraEnv"] | ours["extraEnvSecrets"]  # It would win over the file.
    assert ours["dnsPolicy"] == "Default"
    groups = json.loads(text)["nodeConfigs"].values()
    assert [autoscaler.NODE_SELECTOR.items() <= group["labels"].items() for group in groups] == [True] * 9


def test_more_groups_than_a_secret_holds_are_refused():
    with pytest.raises(SettingsError, match=r"node_pools: .* make 99 node groups.* holds about \d+\. Use fewer"):
        build({"node_pools": {f"p{number}": EVERYWHERE for number in range(33)}})


@pytest.mark.parametrize(
    ("minor", "tag"),
    [(33, "v1.34.5"), (34, "v1.34.5"), (35, "v1.35.2"), (36, "v1.36.1"), (37, "v1.37.0"), (38, "v1.37.0")],
)
def test_the_autoscalers_release_suits_the_version_of_kubernetes(minor, tag):
    assert values("autoscaler", k3s_version=f"v1.{minor}.6+k3s1", node_pools={"a": AUTOSCALED})["image"] == {"tag": tag}


@pytest.mark.parametrize(("pool", "expected"), [(AUTOSCALED, "true"), ({"count": 1}, None)])
def test_the_csi_controller_is_marked_safe_to_evict_only_where_an_autoscaler_reads_it(pool, expected):
    annotations = values("csi", node_pools={"a": pool})["controller"]["podAnnotations"]
    assert annotations.get("cluster-autoscaler.kubernetes.io/safe-to-evict") == expected


@pytest.mark.parametrize(("extra_ports", "defaults"), [({"git": {"port": 2222}}, {"web", "websecure"}), ({}, set())])
def test_an_extra_port_is_no_default_entry_point(extra_ports, defaults):
    ports = values("traefik", ingress={"extra_ports": extra_ports})["ports"]
    assert {name for name, port in ports.items() if port.get("asDefault")} == defaults


def test_the_ccm_neither_waits_for_its_old_pod_nor_starts_beside_it():
    assert values("ccm")["strategy"] == {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}


@pytest.mark.parametrize(
    ("settings", "replicas"),
    [
        ({}, 1),
        ({"node_pools": {"a": {}}}, 2),
        ({"control_plane": {"count": 3}}, 2),
        ({"node_pools": {"a": {"count": 5, "taints": "gpu:NoSchedule"}}}, 1),
        ({"node_pools": {"a": AUTOSCALED}}, 1),
    ],
)
def test_what_the_cluster_needs_runs_on_two_nodes_where_two_take_it(settings, replicas):
    graph = build(settings)
    ccm, csi = (graph["Release", f"c-{addon}"].inputs["values"] for addon in ("ccm", "csi"))
    for each in (ccm, csi["controller"]):
        [rule] = each["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert (each["replicaCount"], rule["topologyKey"] == "kubernetes.io/hostname") == (replicas, replicas == 2)
    assert graph["Command", "c-coredns"].files["dns-replicas"] == str(replicas)


def test_a_controller_that_the_user_places_gets_no_second_pod_which_might_find_no_node():
    placed = {"nodeSelector": {"node-role.kubernetes.io/control-plane": "true"}}
    addons = {"ccm": {"values": placed}, "csi": {"values": {"controller": placed}}}
    assert values("ccm", node_pools={"a": {}}, addons=addons)["replicaCount"] == 1
    assert values("csi", node_pools={"a": {}}, addons=addons)["controller"]["replicaCount"] == 1


def test_a_users_own_recreate_strategy_is_not_mixed_with_ours():
    own = {"strategy": {"type": "Recreate"}}
    assert values("ccm", addons={"ccm": {"values": own}})["strategy"] == own["strategy"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"addons": {"csi": {"enabled": False}}}, "needs a volume"),
        ({"control_plane": {"schedulable": False}}, "needs a node"),
    ],
)
def test_a_prometheus_that_could_never_start_is_refused(settings, words):
    with pytest.raises(SettingsError, match=f"addons.monitoring.enabled: {words}"):
        build(settings | {"addons": settings.get("addons", {}) | {"monitoring": {"enabled": True}}})


def test_kureds_pods_are_replaced_all_at_once():
    assert values("kured", addons={"kured": {"enabled": True}})["maxUnavailable"] == "100%"


@pytest.mark.parametrize(
    ("traefik", "image"),
    [
        ({}, {"tag": "v3.7.23"}),
        ({"values": {"image": {"registry": "mirror.test"}}}, {"tag": "v3.7.23", "registry": "mirror.test"}),
        ({"values": {"image": {"tag": "v3.8.3"}}}, {"tag": "v3.8.3"}),
        ({"values": {"hub": {"token": "hub-license"}}}, {}),
        ({"version": "42.0.0"}, {}),
    ],
)
def test_traefik_runs_a_patched_release_unless_the_user_has_chosen_another(traefik, image):
    assert values("traefik", addons={"traefik": traefik}).get("image", {}) == image


@pytest.mark.parametrize(("network", "node"), [({}, {"hostNetwork": True}), ({"blocked_for_pods": []}, None)])
def test_the_csi_node_plugin_reaches_the_metadata_service_from_the_hosts_network(network, node):
    assert values("csi", network=network).get("node") == node


def test_cilium_routes_through_the_nodes_firewall():
    assert values("cilium", network={"cni": "cilium"})["bpf"] == {"hostLegacyRouting": True}


@pytest.mark.parametrize(("for_the_api", "node_port"), [(True, {"addresses": ["0.0.0.0/0"]}), (False, None)])
def test_cilium_serves_host_ports_at_both_floating_ips(for_the_api, node_port):
    addresses = {"api": {"floating_ip": for_the_api}, "ingress": {"floating_ip": True}}
    assert values("cilium", network={"cni": "cilium"}, **addresses).get("nodePort") == node_port


def test_the_ccm_and_the_autoscaler_are_given_the_clusters_subnet():
    graph = build({"network": {"cidr": "10.7.0.0/16"}, "node_pools": {"a": AUTOSCALED}})
    env = graph["Release", "c-ccm"].inputs["values"]["env"]
    config = json.loads(graph["Secret", "c-cluster-autoscaler-nodes"].inputs["stringData"]["config"])
    assert env["HCLOUD_LOAD_BALANCERS_PRIVATE_SUBNET_IP_RANGE"]["value"] == "10.7.0.0/24"
    assert config["defaultSubnetIPRange"] == "10.7.0.0/24"


def test_only_the_users_own_resources_depend_on_their_list_of_helm_repositories():
    providers = build().of("kubernetes")
    assert "/nonexistent/" in providers["c-early-kubernetes"].inputs["helmReleaseSettings"]
    assert "helmReleaseSettings" not in providers["c-kubernetes"].inputs
