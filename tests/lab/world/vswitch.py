"""A vSwitch: a bridge between dedicated servers and a network's router, which drops a large frame without a word.

Not every kernel has VLANs. So a server's cable to its vSwitch is an interface of its own, and `IP` below makes a VLAN
interface on that cable if it is asked for the right id.
"""

from ipaddress import ip_network

from .shell import ip, sh

MTU = 1400
IP = """#!/bin/sh
case $* in
"link add link eth0 name "*" type vlan id "*)
  [ -e "/sys/class/net/trunk${10}" ] || exec /usr/bin/ip link add "$6" type veth peer name nowhere
  exec /usr/bin/ip link add link "trunk${10}" name "$6" type macvlan mode bridge ;;
esac
exec /usr/bin/ip "$@"
"""


class Vswitch:
    def __init__(self, number):
        self._number, self._namespace, self._coupling = number, f"vswitch-{number}", None
        sh(f"ip netns add {self._namespace}")
        ip(self._namespace, f"link add switch mtu {MTU} up type bridge")

    def follow(self, networks):
        subnets = ((number, subnet) for number, network in networks.items() for subnet in network["subnets"])
        coupling = next((pair for pair in subnets if pair[1]["vswitch_id"] == self._number), None)
        if self._coupling and coupling != self._coupling:
            ip(self._namespace, "link delete router")
        if coupling and coupling != self._coupling:
            router, subnet = f"network-{coupling[0]}", coupling[1]
            self._lay("router", router, "vswitch")
            ip(router, f"address add {subnet['gateway']}/{ip_network(subnet['ip_range']).prefixlen} dev vswitch")
        self._coupling = coupling

    def plug(self, port, namespace, vlan):
        self._lay(port, namespace, f"trunk{vlan}")

    def _lay(self, port, namespace, interface):
        """The far end sends single frames, as a bundle of them would pass whatever their size."""
        ip(
            self._namespace,
            f"link add {port} mtu {MTU} type veth peer name {interface} mtu 1500 netns {namespace}",
            f"link set {port} master switch up",
        )
        ip(namespace, f"link set {interface} gso_max_segs 1 up")
