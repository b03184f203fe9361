"""What healing asks of Kubernetes, and does there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timezone

from ...common.names import WORKER
from ...common.watch import HEALING
from ...inspection.machines import ClusterMachine
from ...remote.kube_api import KubeApi
from ..nodes import OUT_OF_SERVICE, NodeState, Thing, WatchedNode
from .ledger import Deed

ATTACHMENTS = "/apis/storage.k8s.io/v1/volumeattachments"
_SERVER_ID = "csi.alpha.kubernetes.io/node-id"


def attachments_of_hetzner(api: KubeApi) -> list[Thing]:
    return [each for each in api.items(ATTACHMENTS) if each["spec"]["attacher"] == "csi.hetzner.cloud"]


def vanished_nodes(attachments: Sequence[Thing], known: Sequence[str]) -> list[WatchedNode]:
    """Returns the autoscaled nodes that have lost their Node, and of which only a volume's attachment still tells."""
    servers = {
        each["spec"]["nodeName"]: each["metadata"].get("annotations", {}).get(_SERVER_ID) for each in attachments
    }
    return [
        WatchedNode(ClusterMachine(name, name, WORKER, None, server_id=int(server)), NodeState.MISSING)
        for name, server in servers.items()
        if server and name not in known
    ]


def occupied(api: KubeApi, nodes: Sequence[WatchedNode], attachments: Sequence[Thing]) -> Iterator[str]:
    for node in nodes:
        own = [each["metadata"] for each in attachments if each["spec"]["nodeName"] == node.name]
        if node.state == NodeState.MISSING and any("deletionTimestamp" not in each for each in own):
            yield node.name
        if node.is_marked and (own or any(not _is_of_a_daemon_set(pod) for pod in _pods_on(api, node.name))):
            yield node.name


def set_mark(api: KubeApi, name: str, *, is_wanted: bool) -> None:
    """Adds or removes our taint. All taints are one list, so this fails if the Node changes meanwhile."""
    path = f"/api/v1/nodes/{name}"
    if node := api.get(path):
        taints = [each for each in node["spec"].get("taints", []) if each["key"] != OUT_OF_SERVICE["key"]]
        version = {"resourceVersion": node["metadata"]["resourceVersion"]}
        api.patch(path, {"metadata": version, "spec": {"taints": [*taints, *([OUT_OF_SERVICE] if is_wanted else [])]}})


def release(api: KubeApi, name: str) -> None:
    """Frees the pods and volumes of a Node that is gone. Kubernetes would wait six minutes for their unmount."""
    for pod in (each["metadata"] for each in _pods_on(api, name)):
        api.delete(f"/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}", uid=pod["uid"], at_once=True)
    for each in attachments_of_hetzner(api):
        if each["spec"]["nodeName"] == name:
            api.delete(f"{ATTACHMENTS}/{each['metadata']['name']}", uid=each["metadata"]["uid"])


def record_event(api: KubeApi, deed: Deed, actor: str) -> None:
    time = f"{datetime.fromtimestamp(deed.time, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
    event = {
        "metadata": {"generateName": f"{deed.node}."},
        # `kubectl describe node` finds an Event by a uid that is the node's name, as the kubelet writes it.
        "involvedObject": {"kind": "Node", "name": deed.node, "uid": deed.node},
        "source": {"component": HEALING, "host": actor},
        "type": "Warning",
        "reason": deed.kind,
        "message": deed.text,
        "firstTimestamp": time,
        "lastTimestamp": time,
    }
    api.create("/api/v1/namespaces/default/events", event)


def _pods_on(api: KubeApi, node: str) -> Sequence[Thing]:
    return api.items(f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node}", only_metadata=True)


def _is_of_a_daemon_set(pod: Thing) -> bool:
    return any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", []))
