"""Dedicated servers in a pool, and their vSwitch."""

from collections.abc import Iterator, Sequence
from ipaddress import IPv4Address

from ...errors import Problem
from ..model import VSWITCH_MTU, Settings
from ..pools import Pool
from ..values.fields import NETWORK_ZONES
from ..values.kubernetes import DEDICATED_LABEL
from .hosts import check_passphrases

VSWITCH_ZONE = "eu-central"
_ONLY_FOR_CLOUD_SERVERS = ("count", "autoscale", "server_type", "image", "location", "locations", "generation")


def vswitch(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    network = settings.network
    if not network.vswitch:
        for pool in (pool for pool in pools if pool.hosts):
            yield Problem(f"{pool.path}.hosts", "need a way into the network. Set network.vswitch.")
        return
    if NETWORK_ZONES[settings.location] != VSWITCH_ZONE:
        yield Problem("network.vswitch", f"can be coupled only in {VSWITCH_ZONE}. Set location to fsn1, nbg1 or hel1.")
    if network.effective_mtu > VSWITCH_MTU:
        yield Problem("network.mtu", f"is {network.mtu}, but a vSwitch carries at most {VSWITCH_MTU}. Remove it.")
    if network.cni == "cilium":
        message = "needs flannel, as Cilium would open node ports past the firewall of a dedicated server."
        yield Problem("network.vswitch", f"{message} Remove network.cni.")
    # An existing network's own ranges are checked once it has been looked up.
    cidr, of_the_nodes = network.vswitch.cidr, next(network.cidr.subnets(new_prefix=24))
    if network.existing_id is None and (not cidr.subnet_of(network.cidr) or cidr.overlaps(of_the_nodes)):
        message = f"must be in network.cidr ({network.cidr}), and outside the cloud servers' {of_the_nodes}."
        yield Problem("network.vswitch.cidr", f"{cidr} {message} Move it.")


def pools_of_hosts(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    for name, pool in settings.node_pools.items():
        if pool.hosts is None:
            continue
        for setting in (each for each in _ONLY_FOR_CLOUD_SERVERS if each in pool.model_fields_set):
            yield Problem(f"node_pools.{name}.{setting}", "is for cloud servers, and this pool has hosts. Remove it.")
        if DEDICATED_LABEL in pool.labels:
            yield Problem(f"node_pools.{name}.labels.{DEDICATED_LABEL}", "is set by kube-hetzner. Remove it.")
    ingress = [pool for pool in pools if pool.ingress and pool.static_nodes]
    if settings.ingress.floating_ip is not False and ingress and all(pool.hosts for pool in ingress):
        message = "can be only on a cloud server, and none takes ingress traffic. Name one's pool in ingress.pools."
        yield Problem("ingress.floating_ip", message)


def hosts(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    keys = {pool.key(index): pool.path for pool in pools for index in range(pool.count)} | {"gateway": "the gateway"}
    owners: dict[object, str] = {}
    for pool in pools:
        for name, host in pool.hosts.items():
            path = f"{pool.path}.hosts.{name}"
            if keys.setdefault(name, path) != path:
                yield Problem(path, f"has a name that {keys[name]} uses too. Choose another.")
            for field in ("address", "private_address"):
                if owners.setdefault(getattr(host, field), path) != path:
                    yield Problem(
                        f"{path}.{field}", f"is also that of {owners[getattr(host, field)]}. Give each its own."
                    )
            if switch := settings.network.vswitch:
                first, last = switch.cidr[2], switch.cidr[-2]  # The gateway has the address before `first`.
                if not first <= IPv4Address(host.private_address) <= last:
                    message = f"{host.private_address} is no free address of network.vswitch.cidr."
                    yield Problem(f"{path}.private_address", f"{message} Use one from {first} to {last}.")


def passphrases(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    return check_passphrases({f"{pool.path}.hosts.{name}": host for pool in pools for name, host in pool.hosts.items()})
