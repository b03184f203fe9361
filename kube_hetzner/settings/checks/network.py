"""Address ranges, and what a network can hold."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from ipaddress import IPv4Network

from ...common.option_values import is_on
from ...errors import Problem
from ..model import ClusterNetwork, Settings
from ..pools import Pool
from .options import Layers, all_layers, flags, server_layers, server_options

MAX_MEMBERS = 100
MAX_SERVICE_PREFIX = 12
PRIVATE_RANGES = [IPv4Network("10.0.0.0/8"), IPv4Network("172.16.0.0/12"), IPv4Network("192.168.0.0/16")]
_SPECIAL_RANGES = {"loopback": "127.0.0.0/8", "link-local": "169.254.0.0/16", "multicast": "224.0.0.0/4"}
_MANIFESTS_OF_K3S = "/var/lib/rancher/k3s/server/manifests/"  # A proxy of the user's own may come from there.
_MASK_FLAGS = ("node-cidr-mask-size", "node-cidr-mask-size-ipv4")
DEFAULT_NODE_MASK, SMALLEST_NODE_MASK = 24, 30
MAX_MASK_DIFFERENCE = 16  # The controller manager exits if the pods' range holds more than 2**16 nodes.


def check_ranges(
    network: ClusterNetwork, nodes: int, others: Mapping[str, IPv4Network], layers: Layers
) -> Iterator[Problem]:
    """Checks the network's ranges. `layers` are the `k3s_config`s that reach the control planes, by path."""
    own = {"pod_cidr": network.pod_cidr, "service_cidr": network.service_cidr}
    for (field, one), (other_field, other) in itertools.combinations({**own, **others}.items(), 2):
        if one.overlaps(other):
            yield Problem(f"network.{field}", f"{one} overlaps network.{other_field} ({other}). Move one of them.")
    for (field, one), (kind, special) in itertools.product(own.items(), _SPECIAL_RANGES.items()):
        if one.overlaps(IPv4Network(special)):
            yield Problem(f"network.{field}", f"{one} holds {kind} addresses ({special}). Use a private range.")
    yield from _check_room_for_nodes(network.pod_cidr, nodes, layers)
    if network.service_cidr.prefixlen < MAX_SERVICE_PREFIX:
        yield Problem("network.service_cidr", f"is too large for Kubernetes. Use /{MAX_SERVICE_PREFIX} or smaller.")


def _check_room_for_nodes(pods: IPv4Network, nodes: int, layers: Layers) -> Iterator[Problem]:
    option = "kube-controller-manager-arg"
    masks = {
        flag: (f"{path}.{option}", value)
        for path, options in layers.items()
        for flag, value in flags(options, option).items()
        if flag in _MASK_FLAGS
    }
    path, mask = next(iter(masks.values()), ("", str(DEFAULT_NODE_MASK)))
    if len(masks) > 1:
        yield Problem(path, f"has both {' and '.join(_MASK_FLAGS)}, which Kubernetes refuses. Keep one.")
    elif not (re.fullmatch(r"[0-9]{1,2}", mask) and 0 < int(mask) <= SMALLEST_NODE_MASK):
        yield Problem(path, f"gives no node room for a pod. Set {next(iter(masks))} to a prefix length, such as 24.")
    elif pods.num_addresses < nodes * 2 ** (32 - int(mask)):
        fix = f"Use a larger range, or raise {next(iter(masks))} in {path}." if masks else "Use a larger range."
        yield Problem("network.pod_cidr", f"is too small: each of {nodes} nodes takes a /{mask}. {fix}")
    elif (largest := int(mask) - MAX_MASK_DIFFERENCE) > pods.prefixlen:
        message = f"is too large for Kubernetes, with a /{mask} for each node. Use /{largest} or smaller."
        yield Problem("network.pod_cidr", message)


def ranges(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    network, servers = settings.network, min(sum(pool.max_servers for pool in pools), MAX_MEMBERS)
    nodes = servers + sum(len(pool.hosts) for pool in pools)
    if not any(network.cidr.subnet_of(private) for private in PRIVATE_RANGES):
        yield Problem(
            "network.cidr", f"{network.cidr} is not private. Use a part of {', '.join(map(str, PRIVATE_RANGES))}."
        )
    # An existing network's own range is checked once it has been looked up.
    others = {"cidr": network.cidr} if network.existing_id is None else {}
    yield from check_ranges(network, nodes, others, server_layers(settings))


def blocked_for_pods(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    network = settings.network
    if "blocked_for_pods" not in network.model_fields_set:
        return
    own = {"pod_cidr": network.pod_cidr, "service_cidr": network.service_cidr}
    for index, blocked in enumerate(network.blocked_for_pods):
        if field := next((field for field, cidr in own.items() if cidr.overlaps(IPv4Network(blocked))), None):
            yield Problem(
                f"network.blocked_for_pods[{index}]",
                f"{blocked} overlaps network.{field} ({own[field]}), which pods must reach. List only ranges outside "
                "it, and use a NetworkPolicy to keep pods apart.",
            )


def members(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    others = settings.api.load_balancer + settings.ingress.load_balancer + settings.network.private_nodes
    if (count := sum(pool.max_servers for pool in pools) + others) > MAX_MEMBERS:
        yield Problem(
            "node_pools",
            f"makes {count} servers and load balancers, but a Hetzner network holds {MAX_MEMBERS}. "
            "Use fewer, larger servers.",
        )


def gateway(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if settings.network.gateway_server_type and not settings.network.private_nodes:
        yield Problem("network.gateway_server_type", "needs network.private_nodes, or there is no gateway. Remove it.")


def private_ssh(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if not settings.network.private_ssh:
        return
    if settings.network.private_nodes:
        message = "cannot be used with private nodes, whose gateway takes SSH. Narrow firewall.ssh_sources instead."
        yield Problem("network.private_ssh", message)
    elif not settings.api.private:
        yield Problem("network.private_ssh", "would leave the API open to the internet. Turn api.private on too.")
    if "ssh_sources" in settings.firewall.model_fields_set:
        yield Problem("firewall.ssh_sources", "lets nobody in, as network.private_ssh closes SSH. Keep one of the two.")


def pod_network(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    network, options = settings.network, server_options(server_layers(settings))
    if (network.cni == "cilium" or network.encrypt) and (backend := options.get("flannel-backend")):
        yield Problem(backend.path, "follows from network.cni and network.encrypt. Remove it.")
    if network.cni == "cilium":
        yield from _check_way_to_the_api(settings, pools)
    elif (no_proxy := options.get("disable-kube-proxy")) and is_on(no_proxy.value):
        has_own_network = "flannel-backend" in options and options["flannel-backend"].value == "none"
        files = [*settings.node_setup.files, *pools[0].node_setup.files]
        if not (has_own_network or any(path.startswith(_MANIFESTS_OF_K3S) for path in files)):
            message = "leaves no Service working, as flannel does not replace kube-proxy."
            yield Problem(no_proxy.path, f"{message} Remove it, or set network.cni to cilium.")


def _check_way_to_the_api(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    message = "takes the API away from port 6444 of the nodes, where Cilium looks for it. Remove it."
    for path, options in all_layers(settings, pools).items():
        if str(options.get("apiserver-port", 6444)) != "6444":
            yield Problem(f"{path}.apiserver-port", message)
        if is_on(options.get("disable-apiserver-lb")):
            yield Problem(f"{path}.disable-apiserver-lb", message)
