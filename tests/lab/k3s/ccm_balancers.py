"""The CCM's balancers: one for each Service of the type LoadBalancer, which follows its ports and the nodes."""

import time

FINALIZER = "service.kubernetes.io/load-balancer-cleanup"
OWNER = "hcloud-ccm/service-uid"
EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


def _takes_traffic(node):
    is_leaving = any(taint["key"] == "ToBeDeletedByClusterAutoscaler" for taint in node["spec"].get("taints", []))
    return not is_leaving and node["metadata"]["labels"].get(EXCLUDED, "false") == "false"


class ServiceBalancers:
    def __init__(self, env, kube, hetzner, network):
        self._env, self._kube, self._hetzner, self._network = env, kube, hetzner, network
        self._reached = {}  # By Service. Hetzner is asked only when this changes.

    def reconcile(self, service, nodes):
        if "loadBalancerClass" in service["spec"]:  # It is another controller's.
            return
        meta = service["metadata"]
        path = f"/api/v1/namespaces/{meta['namespace']}/services/{meta['name']}/status"
        if "deletionTimestamp" in meta:
            if (balancer := self._find(service)) and not balancer["protection"]["delete"]:
                self._hetzner.call("DELETE", f"/load_balancers/{balancer['id']}")
            self._kube.patch(path, {"metadata": {"finalizers": None}})
            return
        ports = {port["port"]: port["nodePort"] for port in service["spec"]["ports"]}
        identities = filter(None, (node["spec"].get("providerID") for node in nodes if _takes_traffic(node)))
        servers = {
            int(identity.removeprefix("hcloud://")) for identity in identities if identity.startswith("hcloud://")
        }
        if self._reached.get(meta["uid"]) == (ports, servers):
            return
        self._kube.patch(path, {"metadata": {"finalizers": [FINALIZER]}})
        balancer = self._attached(service, self._find(service) or self._import(service) or self._create(service))
        self._set_ports(balancer, ports)
        self._set_targets(balancer, servers, self._setting(service, "use-private-ip") == "true")
        addresses = [balancer["public_net"][family]["ip"] for family in ("ipv4", "ipv6")]
        if self._setting(service, "disable-private-ingress") != "true":
            addresses += [attachment["ip"] for attachment in balancer["private_net"]]
        self._kube.patch(path, {"status": {"loadBalancer": {"ingress": [{"ip": each} for each in addresses]}}})
        self._reached[meta["uid"]] = ports, servers

    def _setting(self, service, name):
        notes, default = service["metadata"].get("annotations", {}), name.upper().replace("-", "_")
        return notes.get(f"load-balancer.hetzner.cloud/{name}") or self._env.get(f"HCLOUD_LOAD_BALANCERS_{default}")

    def _find(self, service):
        found = self._hetzner.call("GET", f"/load_balancers?label_selector={OWNER}={service['metadata']['uid']}")
        return next(iter(found["load_balancers"]), None)

    def _name(self, service):
        return self._setting(service, "name") or f"a{service['metadata']['uid'].replace('-', '')}"[:32]

    def _import(self, service):
        """It takes any load balancer that has the name."""
        for balancer in self._hetzner.call("GET", f"/load_balancers?name={self._name(service)}")["load_balancers"]:
            labels = balancer["labels"] | {OWNER: service["metadata"]["uid"]}
            return self._hetzner.call("PUT", f"/load_balancers/{balancer['id']}", {"labels": labels})["load_balancer"]
        return None

    def _create(self, service):
        uid = service["metadata"]["uid"]
        if not (location := self._setting(service, "location")):
            raise OSError("neither a location nor a network zone is set for the load balancer")
        body = {
            "name": self._name(service),
            "labels": {OWNER: uid},
            "location": location,
            "load_balancer_type": self._setting(service, "type") or "lb11",
        }
        reply = self._hetzner.call("POST", "/load_balancers", body)
        self._await(reply["action"])
        return reply["load_balancer"]

    def _attached(self, service, balancer):
        """Until it is attached, nothing at Hetzner ties the balancer to its cluster."""
        networks = [each["network"] for each in balancer["private_net"]]
        for other in set(networks) - {self._network}:
            self._act(balancer, "detach_from_network", network=other)
        if self._network and self._network not in networks:
            subnet = self._setting(service, "private-subnet-ip-range")
            where = {"network": self._network} | ({"ip_range": subnet} if subnet else {})
            self._act(balancer, "attach_to_network", **where)
        return self._find(service)

    def _set_ports(self, balancer, ports):
        open_ports = {service["listen_port"] for service in balancer["services"]}
        for port, node_port in ports.items():
            action = "update_service" if port in open_ports else "add_service"
            self._act(balancer, action, protocol="tcp", listen_port=port, destination_port=node_port)
        for port in open_ports - ports.keys():
            self._act(balancer, "delete_service", listen_port=port)

    def _set_targets(self, balancer, servers, is_private):
        targets = {target["server"]["id"] for target in balancer["targets"] if target["type"] == "server"}
        for number in targets - servers:
            self._act(balancer, "remove_target", type="server", server={"id": number})
        for number in servers - targets:
            self._act(balancer, "add_target", type="server", server={"id": number}, use_private_ip=is_private)

    def _act(self, balancer, action, **body):
        self._await(self._hetzner.call("POST", f"/load_balancers/{balancer['id']}/actions/{action}", body)["action"])

    def _await(self, action):
        while self._hetzner.call("GET", f"/actions/{action['id']}")["action"]["status"] == "running":
            time.sleep(0.5)
