import base64
import json
import random

import pytest

from kube_hetzner.gate.user_data import MAX_PACKED_SETUP
from tests.lab.hetzner.servers import MAX_USER_DATA
from tests.unit.graph import build


def test_a_pool_is_shared_out_over_its_locations():
    pool = {"autoscale": {"min": 1, "max": 5}, "locations": ["fsn1", "hel1"]}
    groups = build({"node_pools": {"a": pool}})["Release", "c-autoscaler"].inputs["values"]["autoscalingGroups"]
    assert [(group["region"], group["minSize"], group["maxSize"]) for group in groups] == [
        ("fsn1", 1, 3),
        ("hel1", 0, 2),
    ]
    assert len({group["name"] for group in groups}) == 2


def test_the_largest_set_up_fits_in_user_data():
    noise = base64.b64encode(random.Random(0).randbytes(MAX_PACKED_SETUP - 250)).decode()
    graph = build({"node_pools": {"a": {"autoscale": {"min": 0, "max": 1}, "node_setup": {"commands": noise}}}})
    config = json.loads(graph["Secret", "c-cluster-autoscaler-nodes"].inputs["stringData"]["config"])
    [node] = config["nodeConfigs"].values()
    assert len(node["cloudInit"]) < MAX_USER_DATA - 2048  # With room for keys, labels and options.
    assert "runcmd" not in node["cloudInit"]


def test_on_destroy_the_groups_are_swept_after_the_control_planes():
    graph = build({"node_pools": {"a": {"autoscale": {"min": 0, "max": 1}}}})
    [sweep] = [name for name, step in graph.of("Command").items() if step.inputs.get("delete") == "sweep_groups"]
    assert sweep in graph.waits_for(graph["Server", "c-control-plane-0"])
    assert "c-sweep" in graph.waits_for(graph["Command", sweep])


@pytest.mark.parametrize(("balancer", "way_in"), [(False, "Firewall"), (True, "LoadBalancerTarget")])
def test_ingress_reaches_a_group_by_its_label(balancer, way_in):
    graph = build({"node_pools": {"a": {"autoscale": {"min": 0, "max": 1}}}, "ingress": {"load_balancer": balancer}})
    [group] = graph["Release", "c-autoscaler"].inputs["values"]["autoscalingGroups"]
    selecting = [
        each.request.type for each in graph.resources.values() if f"node-group={group['name']}'" in str(each.inputs)
    ]
    assert [kind.rpartition(":")[2] for kind in selecting] == [way_in]
