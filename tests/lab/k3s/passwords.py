"""Node passwords: the first that is sent for a name holds, for as long as its Secret exists."""

import base64
import hashlib
from datetime import UTC, datetime, timedelta

from .base import every

SECRETS, SUFFIX = "/api/v1/namespaces/kube-system/secrets", ".node-password.k3s"
KIND = "k3s.cattle.io/node-password"
MIN_ORPHAN_AGE = timedelta(minutes=10)


def is_accepted(kube, node, password):
    digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
    secret = {"metadata": {"name": node + SUFFIX}, "type": KIND, "immutable": True, "data": {"hash": digest}}
    kube.call("POST", SECRETS, secret, allow=[409])
    return kube.call("GET", f"{SECRETS}/{node}{SUFFIX}")["data"]["hash"] == digest


def watch(kube):
    def keep_passwords():
        nodes = kube.call("GET", "/api/v1/nodes?limit=1")
        tie_to_nodes(kube)
        kube.await_change("/api/v1/nodes", nodes, 30)

    every(3, keep_passwords)


def tie_to_nodes(kube):
    """Has Kubernetes delete each Secret with its Node, and deletes a Secret that has long had no Node."""
    for meta in (secret["metadata"] for secret in kube.items(f"{SECRETS}?fieldSelector=type={KIND}")):
        if "ownerReferences" in meta:
            continue
        name, path = meta["name"].removesuffix(SUFFIX), f"{SECRETS}/{meta['name']}"
        if node := kube.get(f"/api/v1/nodes/{name}"):
            owner = {"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"]}
            kube.patch(path, {"metadata": {"ownerReferences": [owner]}})
        elif datetime.now(UTC) - datetime.fromisoformat(meta["creationTimestamp"]) > MIN_ORPHAN_AGE:
            kube.call("DELETE", path, allow=[404])
