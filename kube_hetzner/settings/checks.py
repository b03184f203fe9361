"""Checks that look at several settings together."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from ipaddress import IPv4Address, IPv4Network
from typing import Any

from ..errors import Problem
from .fields import DNS_LABEL, NETWORK_ZONES
from .k3s_options import is_server_only
from .model import BootstrapSettings, ClusterNetwork, Nodes, Settings
from .pools import Pool

MAX_NODE_NAME = 63
NAME_SUFFIX = len("-1a2b3c4")  # What Pulumi adds to a server's logical name.
MAX_NETWORK_MEMBERS = 100
MAX_SERVICE_PREFIX = 12
BALANCER_TARGETS = {"lb11": 25, "lb21": 75, "lb31": 150}
PRIVATE_RANGES = [IPv4Network("10.0.0.0/8"), IPv4Network("172.16.0.0/12"), IPv4Network("192.168.0.0/16")]


def check_cluster(name: str, settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    yield from _names(name, settings, pools)
    yield from _locations(settings)
    yield from _network(settings, pools)
    yield from _api(settings)
    yield from _ingress(settings, pools)
    yield from _restore(settings)
    for pool in pools:
        if not pool.is_control_plane:
            yield from check_agent_options(f"{pool.path}.k3s_config", pool.k3s_config)


def check_hosts(settings: BootstrapSettings) -> Iterator[Problem]:
    if (count := len(settings.control_planes)) % 2 == 0:
        yield Problem("control_planes", f"has {count} hosts, but etcd needs an odd number. Use 1 or 3.")
    for name in settings.workers.keys() & settings.control_planes.keys():
        yield Problem(f"workers.{name}", "is also a control plane. Keep one, or rename one.")
    hosts = {f"control_planes.{name}": host for name, host in settings.control_planes.items()}
    hosts |= {f"workers.{name}": host for name, host in settings.workers.items()}
    yield from check_ranges(settings.network, len(hosts))
    owners: dict[str, str] = {}
    for path, host in hosts.items():
        for field, login in {path: host, f"{path}.bastion": host.bastion}.items():
            if login and login.private_key is None and not os.environ.get("SSH_AUTH_SOCK"):
                yield Problem(f"{field}.private_key", "is not set, and SSH_AUTH_SOCK names no agent. Give one of them.")
        if isinstance(address := host.private_address, str):
            if owners.setdefault(address, path) != path:
                yield Problem(f"{path}.private_address", f"is also that of {owners[address]}. Give each its own.")
            for field, cidr in settings.network:
                if isinstance(cidr, IPv4Network) and IPv4Address(address) in cidr:
                    yield Problem(f"network.{field}", f"holds {address}, the address of {path}. Use another range.")


def check_agent_options(path: str, k3s_config: Mapping[str, Any]) -> Iterator[Problem]:
    for option in filter(is_server_only, k3s_config):
        yield Problem(f"{path}.{option}", "is an option of control planes. Move it to the top-level k3s_config.")


def check_ranges(network: ClusterNetwork, nodes: int) -> Iterator[Problem]:
    ranges = [(field, value) for field, value in network if isinstance(value, IPv4Network)]
    for (field, one), (other_field, other) in itertools.combinations(ranges, 2):
        if one.overlaps(other):
            yield Problem(f"network.{field}", f"{one} overlaps network.{other_field} ({other}). Move one of them.")
    if network.pod_cidr.num_addresses < 256 * nodes:
        yield Problem("network.pod_cidr", f"is too small: each of {nodes} nodes takes a /24. Use a larger range.")
    if network.service_cidr.prefixlen < MAX_SERVICE_PREFIX:
        yield Problem("network.service_cidr", f"is too large for Kubernetes. Use /{MAX_SERVICE_PREFIX} or smaller.")


def _names(name: str, settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if not re.fullmatch(DNS_LABEL, name):
        yield Problem("name", f"{name!r} cannot start a host name. Use lower-case letters, digits and inner hyphens.")
        return
    prefix = f"{name}-g{settings.generation}" if settings.generation else name
    for pool in pools:
        node = f"{prefix}-{pool.key(max(pool.count - 1, 0))}"
        if (excess := len(node) + NAME_SUFFIX - MAX_NODE_NAME) > 0:
            path, what = ("name", "cluster") if pool.is_control_plane else (pool.path, "pool")
            yield Problem(path, f"makes node names too long ({node}-1a2b3c4). Shorten the {what}'s name by {excess}.")


def _locations(settings: Settings) -> Iterator[Problem]:
    zone = NETWORK_ZONES[settings.location]
    sections: dict[str, Nodes] = {"control_plane": settings.control_plane}
    sections |= {f"node_pools.{name}": pool for name, pool in settings.node_pools.items()}
    for path, nodes in sections.items():
        if nodes.location and nodes.locations:
            yield Problem(path, "has both location and locations. Keep one.")
        field, locations = ("location", [nodes.location]) if nodes.location else ("locations", nodes.locations)
        for location in locations:
            if NETWORK_ZONES[location] != zone:
                yield Problem(
                    f"{path}.{field}",
                    f"{location} is in {NETWORK_ZONES[location]}, but the cluster's location ({settings.location}) is "
                    f"in {zone}, and a network spans one zone. Change one of the two.",
                )


def _network(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    cidr, nodes = settings.network.cidr, sum(pool.count for pool in pools)
    if not any(cidr.subnet_of(private) for private in PRIVATE_RANGES):
        yield Problem("network.cidr", f"{cidr} is not private. Use a part of {', '.join(map(str, PRIVATE_RANGES))}.")
    members = nodes + settings.api.load_balancer + settings.ingress.load_balancer
    if members > MAX_NETWORK_MEMBERS:
        yield Problem(
            "node_pools",
            f"makes {members} servers and load balancers, but a Hetzner network holds {MAX_NETWORK_MEMBERS}. "
            "Use fewer, larger servers.",
        )
    yield from check_ranges(settings.network, min(nodes, MAX_NETWORK_MEMBERS))


def _restore(settings: Settings) -> Iterator[Problem]:
    if settings.restore and not (settings.restore.s3 or settings.backups.s3):
        yield Problem("restore.s3", "is required, unless backups.s3 is set. Say where the snapshot is.")


def _api(settings: Settings) -> Iterator[Problem]:
    if settings.api.load_balancer and "0.0.0.0/0" not in settings.firewall.api_sources:
        yield Problem(
            "firewall.api_sources",
            "cannot restrict a load balancer: Hetzner's firewalls do not cover them. "
            "Turn api.load_balancer off, or remove api_sources.",
        )


def _ingress(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress, names = settings.ingress, [pool.name for pool in pools]
    unknown = [name for name in ingress.pools or [] if name not in names]
    for name in unknown:
        yield Problem("ingress.pools", f"there is no pool {name!r}. Use some of: {', '.join(names)}.")
    nodes = sum(pool.count for pool in pools if pool.ingress)
    if not nodes and not unknown and (ingress.load_balancer or settings.addons.traefik.enabled):
        yield Problem("ingress.pools", "no node would take ingress traffic. Name a pool with nodes, or control-plane.")
    if ingress.load_balancer and nodes > (limit := BALANCER_TARGETS.get(ingress.load_balancer_type, nodes)):
        yield Problem(
            "ingress.load_balancer_type",
            f"{ingress.load_balancer_type} takes {limit} targets, but {nodes} nodes take ingress traffic. "
            "Use a larger type, or name fewer pools in ingress.pools.",
        )
    if ingress.proxy_protocol and not ingress.load_balancer:
        yield Problem("ingress.proxy_protocol", "needs a load balancer. Turn ingress.load_balancer on, or this off.")
