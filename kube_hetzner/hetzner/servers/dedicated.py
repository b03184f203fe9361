"""The user's dedicated servers, which are workers on the network's vSwitch. Nothing here orders or deletes a server."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any

from pulumi import Output

from ...common.names import WORKER
from ...engine.frozen import Frozen
from ...engine.outputs import after, resolved
from ...k3s.blueprint import Host, Vlan
from ...k3s.ssh_hosts import describe_host, login_of
from ...settings.model import DedicatedHost, Settings
from ...settings.pools import Pool
from ..network.open_ports import Opening, for_ingress, on_every_node
from ..network.private_network import PrivateNetwork
from .static import node_labels


@dataclass(frozen=True)
class DedicatedServer:
    pool: Pool
    host: Host
    is_reached_privately: bool

    @property
    def description(self) -> dict[str, Any]:
        return describe_host(self.host, WORKER, self.pool.name, is_reached_privately=self.is_reached_privately)


def dedicated_servers(settings: Settings, pools: Sequence[Pool], network: PrivateNetwork) -> list[DedicatedServer]:
    def host(pool: Pool, name: str, given: DedicatedHost) -> Host:
        vswitch = settings.network.vswitch
        assert vswitch and network.vswitch
        return Host(
            key=name,
            name=name,
            # Until the host has joined, a mistake in any of these can be corrected, and it is then prepared again.
            machine_id=Output.format("{} {} {} {}", given.host_key, given.private_address, vswitch.vlan, vswitch.cidr),
            login=login_of(given),
            private_ip=after(given.private_address, network.vswitch),
            vlan=Vlan(vswitch.vlan, vswitch.cidr, network.cidr),
            labels=node_labels(pool),
            taints=pool.taints,
            annotations=pool.annotations,
        )

    return [
        DedicatedServer(pool, host(pool, name, given), settings.network.private_ssh)
        for pool in pools
        for name, given in pool.hosts.items()
    ]


def frozen_hosts(settings: Settings, pools: Sequence[Pool]) -> Iterator[Frozen]:
    """Yields what is fixed: a Node cannot change its address, and a reinstalled machine would seem to have joined."""
    vswitch = settings.network.vswitch
    for pool in pools:
        for name, host in pool.hosts.items():
            assert vswitch
            fixed = {
                f"the pool of {name}": pool.name,
                f"{pool.path}.hosts.{name}.host_key": host.host_key,
                f"{pool.path}.hosts.{name}.private_address": host.private_address,
                "network.vswitch": f"id {vswitch.id}, vlan {vswitch.vlan}, cidr {vswitch.cidr}",
            }
            yield Frozen(f"host-{name}", fixed, f"take {name} out of its pool, run `up`, and then add it again")


def packet_filter(settings: Settings, pool: Pool) -> Output[str]:
    """Returns nftables rules that accept what Hetzner's firewall would on a cloud server of this pool."""
    openings = on_every_node(settings, sorted({host.port for host in pool.hosts.values()}))
    openings += for_ingress(settings) if pool.ingress else []

    def render(sources: Sequence[Sequence[str]]) -> str:
        return "".join(
            _accept(opening, each) for opening, listed in zip(openings, sources, strict=True) for each in listed
        )

    return resolved([opening.sources for opening in openings]).apply(render)


def _accept(opening: Opening, source: str) -> str:
    family = "ip" if ip_network(source).version == 4 else "ip6"
    protocol = "ipv6-icmp" if (family, opening.protocol) == ("ip6", "icmp") else opening.protocol
    match = f"{protocol} dport {opening.port}" if opening.port else f"meta l4proto {protocol}"
    return f"{family} saddr {source} {match} accept\n"
