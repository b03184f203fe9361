"""Hetzner's cloud controller manager, with its pod's environment and service account."""

import os
import signal
import threading

from .base import every
from .ccm_balancers import ServiceBalancers
from .election import Election
from .kube import UNINITIALIZED, Kube

HETZNER = "http://cloud.test/v1"
ZONES = {"nbg1": "nbg1-dc3", "hel1": "hel1-dc2", "fsn1": "fsn1-dc14"}


def _labels(server):
    location, server_type = server["location"]["name"], server["server_type"]["name"]
    zone = ZONES.get(location, f"{location}-dc1")
    return {
        "instance.hetzner.cloud/provided-by": "cloud",
        "node.kubernetes.io/instance-type": server_type,
        "topology.kubernetes.io/region": location,
        "topology.kubernetes.io/zone": zone,
        "beta.kubernetes.io/instance-type": server_type,
        "failure-domain.beta.kubernetes.io/region": location,
        "failure-domain.beta.kubernetes.io/zone": zone,
    }


class CloudController:
    def __init__(self, env, kube):
        self._env, self._kube, self._stopped, self._network = env, kube, threading.Event(), None
        self._hetzner, self.is_healthy = Kube(HETZNER, None, token=env.get("HCLOUD_TOKEN")), False

    def start(self):
        self._election = Election(self._kube, "cloud-controller-manager", self._env, self._stopped)
        every(1.5, self.reconcile, self._stopped)

    def stop(self):
        self._stopped.set()

    def connect(self):
        self._hetzner.call("GET", "/servers?per_page=1")
        if network := self._env.get("HCLOUD_NETWORK"):
            self._network = self._hetzner.call("GET", f"/networks/{network}")["network"]["id"]
        self._balancers = ServiceBalancers(self._env, self._kube, self._hetzner, self._network)
        self.is_healthy = True

    def reconcile(self):
        if not self.is_healthy:
            self.connect()
        if not self._election.is_won:
            return
        nodes = self._kube.items("/api/v1/nodes")
        for node in nodes:
            self._reconcile_node(node)
        for service in self._kube.items("/api/v1/services?fieldSelector=spec.type=LoadBalancer"):
            self._balancers.reconcile(service, nodes)

    def _reconcile_node(self, node):
        name, spec = node["metadata"]["name"], node["spec"]
        path, taints = f"/api/v1/nodes/{name}", spec.get("taints", [])
        new = any(taint["key"] == UNINITIALIZED for taint in taints)
        silent = any(c["type"] == "Ready" and c["status"] == "Unknown" for c in node["status"].get("conditions", []))
        if not (new or silent):
            return
        if not spec.get("providerID", "hcloud://").startswith("hcloud://"):
            return  # The look-up fails for such an id, and a Node whose look-up fails is left alone.
        server = next(iter(self._hetzner.call("GET", f"/servers?name={name}")["servers"]), None)
        if silent and not server:
            self._kube.call("DELETE", path, allow=[404])
        if not (new and server):
            return
        private = [net["ip"] for net in server["private_net"] if net["network"] == self._network]
        public = [ipv4["ip"]] if (ipv4 := server["public_net"]["ipv4"]) else []
        addresses = {"InternalIP": private, "Hostname": [name], "ExternalIP": public}
        if not any(node["status"]["addresses"][0]["address"] in each for each in addresses.values()):
            raise OSError(f"failed to get node address from cloud provider that matches the node IP of {name}")
        if self._network and self._env.get("HCLOUD_NETWORK_ROUTES_ENABLED") != "false":
            route = {"destination": spec["podCIDR"], "gateway": private[0]}
            self._hetzner.call("POST", f"/networks/{self._network}/actions/add_route", route)
        listed = [{"type": kind, "address": address} for kind, each in addresses.items() for address in each]
        current = self._kube.patch(f"{path}/status", {"status": {"addresses": listed}})
        remaining = [taint for taint in current["spec"].get("taints", []) if taint["key"] != UNINITIALIZED]
        self._kube.patch(
            path,
            {
                "metadata": {"labels": _labels(server), "resourceVersion": current["metadata"]["resourceVersion"]},
                "spec": {"providerID": f"hcloud://{server['id']}", "taints": remaining},
            },
        )


def main():
    """In a real pod."""
    controller = CloudController(os.environ, Kube.in_a_pod())
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    controller.connect()
    controller.start()
    threading.Event().wait()


if __name__ == "__main__":
    main()
