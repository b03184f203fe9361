"""Takes members out of etcd. Only the holder of a lease does so, and it removes itself too."""

import time

from .base import every, now

FINALIZER = "wrangler.cattle.io/managed-etcd-controller"
ANNOTATION = "etcd.k3s.cattle.io/"
LEASES, LEASE_SECONDS = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases", 15
MEMBERS_NODES = "/api/v1/nodes?labelSelector=node-role.kubernetes.io/etcd"


class Leavers:
    def __init__(self, kube, etcd, node):
        self._kube, self._etcd, self._node = kube, etcd, node
        self._renewed, self._seen = float("-inf"), (None, 0)
        every(2, self.hold_the_lease)
        every(0.2, self.remove_members)

    def hold_the_lease(self):
        spec = {"holderIdentity": self._node, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now()}
        if lease := self._kube.get(f"{LEASES}/k3s-etcd"):
            if self._seen[0] != (version := lease["metadata"]["resourceVersion"]):
                self._seen = version, time.monotonic()
            if lease["spec"]["holderIdentity"] != self._node and time.monotonic() < self._seen[1] + LEASE_SECONDS:
                return
            self._kube.call("PUT", f"{LEASES}/k3s-etcd", lease | {"spec": spec})
        else:
            self._kube.call("POST", LEASES, {"metadata": {"name": "k3s-etcd"}, "spec": spec})
        self._renewed = time.monotonic()

    def remove_members(self):
        """A member goes with its Node, or when the Node is annotated."""
        if time.monotonic() > self._renewed + LEASE_SECONDS:
            return
        listed = self._kube.call("GET", MEMBERS_NODES)
        for meta in (node["metadata"] for node in listed["items"]):
            notes, path = meta.get("annotations", {}), f"/api/v1/nodes/{meta['name']}"
            name, address = notes.get(f"{ANNOTATION}node-name"), notes.get(f"{ANNOTATION}node-address")
            is_deleted, is_removed = "deletionTimestamp" in meta, f"{ANNOTATION}removed-node-name" in notes
            if not is_removed and (is_deleted or notes.get(f"{ANNOTATION}remove") == "true"):
                if not (name and address):
                    raise OSError(f"the annotations of {meta['name']} name no member")
                self._etcd.remove(name, address)
                done = dict.fromkeys([f"{ANNOTATION}node-name", f"{ANNOTATION}node-address"])
                self._kube.patch(path, {"metadata": {"annotations": done | {f"{ANNOTATION}removed-node-name": name}}})
            if is_deleted:
                others = [each for each in meta.get("finalizers", []) if each != FINALIZER]
                self._kube.patch(path, {"metadata": {"finalizers": others}})
        self._kube.await_change(MEMBERS_NODES, listed, 15)
