"""The cables. As at Hetzner, every address is a /32 behind a gateway, and private traffic is routed."""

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

    def remove(self):
        sh(f"ip netns delete {self.namespace}")


class Socket:
    """The network namespace of a server or balancer, and what is plugged into it."""

    def __init__(self, namespace, thing):
        self.namespace, self._id, self._private = namespace, thing["id"], {}
        self._port, address = public_port(thing), thing["public_net"]["ipv4"]["ip"]
        sh(f"ip netns add {namespace}")
        self._lay(None, self._port, "eth0", PUBLIC_GATEWAY, address, mtu=1500)
        ip(namespace, "link set lo up")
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
        ip(None, f"link delete {self._port}", f"netns delete {self.namespace}")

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
