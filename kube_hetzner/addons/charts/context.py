"""What the add-ons must know of the cluster's surroundings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pulumi import Input, Output

from ...hetzner.api.labels import INGRESS_LABEL
from ...hetzner.infrastructure import Infrastructure
from ...settings.dns import gateway_hosts
from ...settings.model import Ingress
from ...settings.values.kubernetes import Taint
from .dns_webhook import DnsChallenge


class BehindBalancer(NamedTuple):
    private_ip: Input[str]  # The only address from which PROXY protocol is accepted.
    health_port: Input[int | None]


@dataclass(frozen=True)
class AddonContext:
    token: Output[str]
    network_id: Input[str]
    location: str
    volume_labels: Mapping[str, Input[str]]
    volume_passphrase: Output[str | None]
    ingress_ip: Input[str]
    ingress_labels: Mapping[str, str]
    ingress_taints: Sequence[Taint] = ()
    ingress: Ingress = field(default_factory=Ingress)
    balancer: BehindBalancer | None = None
    subnet: Input[str] | None = None
    blocks_pods: bool = False
    has_autoscaler: bool = False
    has_vswitch: bool = False
    most_nodes: int = 0
    dns_challenge: DnsChallenge | None = None
    gateway_hosts: Sequence[str] = ()

    @classmethod
    def of(cls, cloud: Infrastructure, token: Output[str]) -> "AddonContext":
        settings, balancer, challenge = cloud.settings, cloud.ingress.balancer, None
        token = token if settings.addons.hcloud_token is None else Output.secret(settings.addons.hcloud_token)
        if settings.addons.cert_manager.dns01 and (dns := settings.dns):
            for_the_zone = token if dns.hcloud_token is None else Output.secret(dns.hcloud_token)
            challenge = DnsChallenge(dns.zone, for_the_zone, settings.addons.dns_webhook)
        return cls(
            token=token,
            network_id=cloud.network.id,
            location=settings.location,
            volume_labels=cloud.project.common_labels,
            volume_passphrase=cloud.volume_passphrase,
            ingress_ip=cloud.traefik_ip,
            ingress_labels={INGRESS_LABEL: "true"},
            ingress_taints=[taint for pool in cloud.pools if pool.ingress and pool.max_nodes for taint in pool.taints],
            ingress=settings.ingress,
            balancer=BehindBalancer(balancer.private_ip, cloud.ingress_health_port) if balancer else None,
            subnet=cloud.network.subnet.ip_range,
            blocks_pods=bool(settings.network.blocked_for_pods),
            has_autoscaler=bool(cloud.autoscaling.groups),
            has_vswitch=bool(settings.network.vswitch),
            most_nodes=sum(pool.max_nodes for pool in cloud.pools),
            dns_challenge=challenge,
            gateway_hosts=gateway_hosts(settings),
        )
