"""What a stack's state says that there should be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..common.option_values import has_coredns


class Rule(NamedTuple):
    """A rule of a firewall at Hetzner."""

    direction: str
    protocol: str
    port: str  # One port or a range. It is empty for a protocol that has none.
    addresses: tuple[str, ...]  # The sources of an inbound rule and the destinations of an outbound rule, sorted.


class HeldFirewall(NamedTuple):
    name: str
    rules: frozenset[Rule]


class BalancerPort(NamedTuple):
    destination_port: int
    has_proxy_protocol: bool


class Balancer(NamedTuple):
    name: str
    services: Mapping[int, BalancerPort]  # By the port on which each listens.
    targets: frozenset[str]  # Label selectors, and the addresses of dedicated servers.


class HeldServer(NamedTuple):
    name: str
    server_type: str
    firewalls: frozenset[int]


class Release(NamedTuple):
    """A Helm release."""

    namespace: str
    name: str
    revision: int


class VeleroNames(NamedTuple):
    """The names of Velero's objects for the cluster's backups of volumes."""

    schedule: str
    cron: str
    location: str
    source: str | None = None  # The location of `restore_from`.


@dataclass(frozen=True)
class Holdings:
    """Resources at Hetzner, by their ids. The state and Hetzner's own answers are both put in this form."""

    servers: Mapping[int, HeldServer] = field(default_factory=dict)
    firewalls: Mapping[int, HeldFirewall] = field(default_factory=dict)
    balancers: Mapping[int, Balancer] = field(default_factory=dict)
    floating_ips: Mapping[int, int | None] = field(default_factory=dict)  # The id of the server that holds each.


@dataclass(frozen=True)
class Recorded:
    is_at_hetzner: bool = True
    is_unfinished: bool = False  # The stack has no outputs for the cluster, as after a first `up` that failed.
    is_protected: bool = False
    api_endpoint: str | None = None
    ingress_address: str | None = None  # None if ingress has no public address.
    has_coredns: bool = True
    takes_snapshots: bool = True
    uploads_snapshots: bool = False
    has_own_snapshot_folder: bool = False  # It may be a mount of another machine's.
    volume_backups: VeleroNames | None = None
    releases: Sequence[Release] = ()
    holdings: Holdings = field(default_factory=Holdings)
    has_alerts: bool = False
    has_healing: bool = False
    lacks_hardening: bool = False  # It has no profile, and nobody has asked for that.
    # By the id of each Floating IP, the names of the nodes to which healing may move it.
    stand_ins: Mapping[int, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of_k3s(cls, options: Mapping[str, Any]) -> Recorded:
        """Returns what follows from the control planes' options."""
        return cls(
            has_coredns=has_coredns(options),
            takes_snapshots=not options.get("etcd-disable-snapshots"),
            uploads_snapshots=bool(options.get("etcd-s3")),
            has_own_snapshot_folder="etcd-snapshot-dir" in options,
        )
