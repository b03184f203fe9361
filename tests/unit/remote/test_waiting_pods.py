"""What a step says of the pods that it has waited for in vain."""

import pytest

from kube_hetzner.k3s.step_failures import is_progress
from kube_hetzner.remote.controller.facts import KubeNode
from kube_hetzner.remote.controller.waiting_pods import MAX_PODS, explain

REFUSAL = "unexpected status from HEAD request to https://registry.k8s.io/v2/probe/manifests/v2: 403 Forbidden"
STATIC, AUTOSCALED = KubeNode("web-0"), KubeNode("burst-1", is_static=False, template_hash="abc")


def pod(node, *waiting, ready=False, phase="Pending", **condition):
    """Each of `waiting` is a container's reason and message."""
    containers = [{"state": {"waiting": dict(zip(("reason", "message"), each, strict=False))}} for each in waiting]
    status = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready), **condition}]}
    return {
        "metadata": {"namespace": "kube-system", "name": "csi"},
        "spec": {"nodeName": node} if node else {},
        "status": status | {"containerStatuses": [{"state": {"running": {}}}, *containers]},
    }


def said(*pods, nodes=(STATIC, AUTOSCALED), is_behind_gateway=False):
    sentences = list(explain(pods, nodes, is_behind_gateway=is_behind_gateway))
    assert not any(is_progress(each) or "\n" in each for each in sentences)
    return sentences


@pytest.mark.parametrize(
    ("waiting", "end"),
    [
        (
            pod("web-0", ["ContainerCreating"], ["CrashLoopBackOff", "back-off\n5m"]),
            "on web-0 is not ready: CrashLoopBackOff: back-off 5m",
        ),
        (
            pod("web-0", reason="ContainersNotReady", message="unready: [driver]"),
            "on web-0 is not ready: ContainersNotReady: unready: [driver]",
        ),
        (pod("", reason="Unschedulable", message="no memory"), "has no node: Unschedulable: no memory"),
        (pod("web-0", ["ErrImagePull", "429"]), "on web-0 is not ready: ErrImagePull: 429"),
        (pod("web-0", ["Error", "403 Forbidden"]), "on web-0 is not ready: Error: 403 Forbidden"),
        (pod("web-0") | {"status": {}}, "on web-0 is not ready: Kubernetes gives no reason"),
    ],
)
def test_a_waiting_pod_is_named_with_its_node_and_its_reason(waiting, end):
    assert said(waiting) == [f"the pod kube-system/csi {end}"]


def test_pods_that_are_ready_or_have_ended_or_whose_node_is_down_are_left_out():
    pods = [pod("web-0", ready=True), pod("web-0", phase="Succeeded"), pod("web-0", phase="Failed"), pod("dead")]
    assert said(*pods, nodes=[STATIC, KubeNode("dead", is_ready=False, is_down=True)]) == []


@pytest.mark.parametrize("reason", ["ErrImagePull", "ImagePullBackOff"])
@pytest.mark.parametrize(
    ("node", "is_behind_gateway", "repair"),
    [
        ("web-0", False, "run `kube-hetzner replace web-0`"),
        ("burst-1", False, "delete the autoscaled server burst-1"),
        ("web-0", True, "from the gateway's address"),
    ],
)
def test_a_refusal_by_a_registry_comes_with_the_repair_that_fits_the_node(reason, node, is_behind_gateway, repair):
    refused = pod(node, ["CrashLoopBackOff", "back-off"], [reason, "x" * 2000 + REFUSAL])
    advice, about_the_pod = said(refused, is_behind_gateway=is_behind_gateway)
    assert repair in advice
    assert "registries.mirrors" in advice
    assert ("kube-hetzner replace" in advice) == ("kube-hetzner replace" in repair)
    assert about_the_pod.endswith(REFUSAL)
    assert len(about_the_pod) < 700


def test_a_long_list_is_cut_and_a_refusal_beyond_its_end_is_still_named():
    sentences = said(*[pod("burst-1")] * MAX_PODS, *[pod("web-0", ["ErrImagePull", REFUSAL])] * 2)
    assert "replace web-0`" in sentences[0]
    assert sentences[MAX_PODS + 1 :] == ["2 more pods are not ready"]
