import pytest

from kube_hetzner import SettingsError
from tests.unit.graph import build
from tests.unit.hetzner.planning.test_planner import running

SECOND = running("control-plane.g2")


@pytest.mark.parametrize(("settings", "said"), [({}, "is not set"), ({"generation": 1}, "is 1")])
def test_a_generation_that_falls_is_refused(settings, said):
    with pytest.raises(SettingsError, match=f"generation: {said}, but .* Set it to 2 to keep the cluster, or to 3"):
        build(settings, servers=SECOND)


@pytest.mark.parametrize(("generation", "servers"), [(2, SECOND), (3, SECOND), (0, SECOND + running()), (0, [])])
def test_the_same_one_a_higher_one_an_undo_and_a_cluster_that_is_gone_pass(generation, servers):
    assert build({"generation": generation}, servers=servers).of("Server")


def test_p5_a_range_that_holds_hetzners_gateway_is_refused_at_founding_and_named_later(messages):
    settings = {"network": {"pod_cidr": "172.16.0.0/12"}}
    with pytest.raises(SettingsError, match=r"network\.pod_cidr: holds 172\.31\.1\.1"):
        build(settings)
    build(settings, servers=running())
    assert any("Only a rebuild with another range" in message for message in messages)


@pytest.mark.parametrize("taint", ["node.cilium.io/agent-not-ready=true:NoExecute", "a:PreferNoSchedule"])
@pytest.mark.parametrize("had_the_address", [False, True])
def test_p7_a_harmless_taint_closes_no_pool_and_moves_no_address(taint, had_the_address):
    servers = running(**{"kube-hetzner/ingress": "true"}) if had_the_address else []
    graph = build({"node_pools": {"a": {"taints": taint}}}, servers=servers)
    ingress = {name for name, server in graph.of("Server").items() if "kube-hetzner/ingress" in server.inputs["labels"]}
    assert ingress == {"c-a-0", *["c-control-plane-0"] * had_the_address}
    values = graph["Release", "c-traefik"].inputs["values"]
    holder = graph["Command", "c-control-plane-0-prepare" if had_the_address else "c-a-0-prepare"]
    assert values["providers"]["kubernetesIngress"]["ingressEndpoint"]["ip"] == holder.inputs["connection"]["host"]
    taints = graph["Command", "c-membership"].files["taints"]
    assert "control-plane:NoSchedule" in taints
    assert "cilium" not in taints + str(values["tolerations"])
