"""Address ranges, and what a network can hold."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from ipaddress import IPv4Network

from ...errors import Problem
from ..model import ClusterNetwork, Settings
from ..pools import Pool

MAX_MEMBERS = 100
MAX_SERVICE_PREFIX = 12
PRIVATE_RANGES = [IPv4Network("10.0.0.0/8"), IPv4Network("172.16.0.0/12"), IPv4Network("192.168.0.0/16")]


def check_ranges(network: ClusterNetwork, nodes: int, others: Mapping[str, IPv4Network]) -> Iterator[Problem]:
    ranges = {"pod_cidr": network.pod_cidr, "service_cidr": network.service_cidr, **others}
    for (field, one), (other_field, other) in itertools.combinations(ranges.items(), 2):
        if one.overlaps(other):
            yield Problem(f"network.{field}", f"{one} overlaps network.{other_field} ({other}). Move one of them.")
    if network.pod_cidr.num_addresses < 256 * nodes:
        yield Problem("network.pod_cidr", f"is too small: each of {nodes} nodes takes a /24. Use a larger range.")
    if network.service_cidr.prefixlen < MAX_SERVICE_PREFIX:
        yield Problem("network.service_cidr", f"is too large for Kubernetes. Use /{MAX_SERVICE_PREFIX} or smaller.")


def ranges(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    network, servers = settings.network, min(sum(pool.max_servers for pool in pools), MAX_MEMBERS)
    nodes = servers + sum(len(pool.hosts) for pool in pools)
    if not any(network.cidr.subnet_of(private) for private in PRIVATE_RANGES):
        yield Problem(
            "network.cidr", f"{network.cidr} is not private. Use a part of {', '.join(map(str, PRIVATE_RANGES))}."
        )
    # An existing network's own range is checked once it has been looked up.
    yield from check_ranges(network, nodes, {"cidr": network.cidr} if network.existing_id is None else {})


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
    if settings.network.cni == "cilium" or settings.network.encrypt:
        for path, config in {
            "k3s_config": settings.k3s_config,
            "control_plane.k3s_config": pools[0].k3s_config,
        }.items():
            if "flannel-backend" in config:
                yield Problem(f"{path}.flannel-backend", "follows from network.cni and network.encrypt. Remove it.")
