"""The cables. As at Hetzner, every address is a /32 behind a gateway, and private traffic is routed."""

import json
from pathlib import Path

from ..hetzner.records import public_ip
from ..places import OPERATOR
from .shell import ip, sh

PUBLIC_GATEWAY = "172.31.1.1"


def public_port(thing):
    """The internet's end of a server's or balancer's cable."""
    return f"pub{thing['id']:x}"


class Router:
    """A private network."""

    def __init__(self, network):
        self.namespace = f"network-{network['id']}"
        sh(f"ip netns add {self.namespace}")
        sh(f"ip netns exec {self.namespace} tee /proc/sys/net/ipv4/ip_forward", "1")
        self._routes = {}

    def follow(self, network):
        """A route works while its gateway is plugged in."""
        if not (network["routes"] or self._routes):
            return
        ports = {route["dst"]: route["dev"] for route in json.loads(sh(f"ip -n {self.namespace} -j route"))}
        routes = {
            r["destination"]: (r["gateway"], ports[r["gateway"]]) for r in network["routes"] if r["gateway"] in ports
        }
        for destination in self._routes.keys() - routes.keys():
            sh(f"ip -n {self.namespace} route flush exact {destination}")
        for destination, (gateway, port) in routes.items():
            ip(self.namespace, f"route replace {destination} via {gateway} dev {port} onlink")
        self._routes = routes

    def remove(self):
        sh(f"ip netns delete {self.namespace}")


class FloatingIps:
    """Each is routed to its server, which drops the packets unless it has given itself the address."""

    def __init__(self):
        self._routed = set()

    def follow(self, addresses, servers):
        """`addresses` has the id of each one's server. A route goes with its cable, so all are laid every time."""
        routes = {
            address: f"via {public_ip(server)} dev {public_port(server)} onlink src {OPERATOR}"
            for address, number in addresses.items()
            if (server := servers.get(number)) and Path("/sys/class/net", public_port(server)).exists()
        }
        commands = [f"route flush exact {address}/32" for address in self._routed - routes.keys()]
        commands += [f"route replace {address}/32 {route}" for address, route in routes.items()]
        if commands:
            ip(None, *commands)
        self._routed = set(routes)


def connect_operator(network, address):
    """As a VPN would, gives the place where Pulumi runs an address in the network."""
    port, router, gateway = f"vpn{network['id']:x}", f"network-{network['id']}", network["subnets"][0]["gateway"]
    ip(None, f"link add {port} mtu 1450 up type veth peer name vpn mtu 1450 netns {router}")
    ip(router, "link set vpn up", f"address add {gateway}/32 dev vpn", f"route add {address}/32 dev vpn")
    ip(None, f"address add {address}/32 dev {port}", f"route add {network['ip_range']} via {gateway} dev {port} onlink")


class Socket:
    """The network namespace of a server or balancer, and what is plugged into it."""

    def __init__(self, namespace, thing):
        self.namespace, self._id, self._private = namespace, thing["id"], {}
        address = public_ip(thing)
        self._port = address and public_port(thing)
        sh(f"ip netns add {namespace}")
        sh(f"ip netns exec {namespace} tee /proc/sys/net/ipv4/ip_forward", "0")  # It would inherit the lab's own.
        ip(namespace, "link set lo up")
        if address:
            self._lay(None, self._port, "eth0", PUBLIC_GATEWAY, address, mtu=1500)
            self._configure("eth0", address, PUBLIC_GATEWAY, "default", mtu=1500)

    def plug(self, attachments, networks, *, name=lambda index: f"enp{7 + index}s0", dhcp=True):
        wanted = {attachment["network"]: attachment for attachment in attachments}
        for number in [number for number, was in self._private.items() if wanted.get(number) != was]:
            self._unplug(number)
        for number in wanted.keys() - self._private.keys():
            attachment, network, interface = wanted[number], networks[number], name(len(self._private))
            gateway, mac = network["subnets"][0]["gateway"], attachment.get("mac_address")
            self._lay(f"network-{number}", f"to{self._id:x}", interface, gateway, attachment["ip"], mtu=1450, mac=mac)
            if dhcp:
                self._configure(interface, attachment["ip"], gateway, network["ip_range"], mtu=1450)
            self._private[number] = attachment

    def remove(self):
        # A namespace goes in its own time, and its addresses may be given out again at once.
        for number in list(self._private):
            self._unplug(number)
        ip(None, *([f"link delete {self._port}"] if self._port else []), f"netns delete {self.namespace}")

    def _unplug(self, number):
        ip(f"network-{number}", f"link delete to{self._id:x}")
        del self._private[number]

    def _lay(self, router, port, interface, gateway, address, *, mtu, mac=None):
        peer = f"name {interface} {f'address {mac}' if mac else ''} netns {self.namespace}"
        ip(
            router,
            f"link add {port} mtu {mtu} type veth peer {peer} mtu 1500",
            f"address add {gateway}/32 dev {port}",
            f"link set {port} up",
            f"route replace {address}/32 dev {port}" + ("" if router else f" src {OPERATOR}"),
        )

    def _configure(self, interface, address, gateway, destination, *, mtu):
        ip(
            self.namespace,
            f"link set {interface} mtu {mtu} up",
            f"address replace {address}/32 dev {interface}",
            f"route replace {destination} via {gateway} dev {interface} onlink",
        )
