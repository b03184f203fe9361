"""Hetzner's webhook for cert-manager, which answers DNS-01 challenges in a zone at Hetzner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Output, Resource
from pulumi_kubernetes.helm.v3 import Release

from ...settings.model import Chart
from ...settings.values.kubernetes import Taint
from ..helm.chart import HETZNER_CHARTS, MARK, HelmChart
from ..helm.installer import Installer

DNS_WEBHOOK = HelmChart.of_addon("dns_webhook", "0.9.0", HETZNER_CHARTS)
SECRET = "hetzner-dns"


@dataclass(frozen=True)
class DnsChallenge:
    zone: str
    token: Output[str]
    chart: Chart

    @property
    def solver(self) -> dict[str, Any]:
        """Returns the entry for an ACME issuer's list of solvers."""
        config = {"tokenSecretKeyRef": {"name": SECRET, "key": "token"}}
        webhook = {"groupName": "acme.hetzner.com", "solverName": "hetzner", "config": config}
        return {"selector": {"dnsZones": [self.zone]}, "dns01": {"webhook": webhook}}

    def install(self, installer: Installer, taints: Sequence[Taint], *, cert_manager: Resource) -> Release:
        """Installs the webhook after cert-manager, which must issue the chart's own certificates."""
        secret = installer.secret(SECRET, {"token": self.token}, namespace=DNS_WEBHOOK.namespace, after=[cert_manager])
        values = {"podAnnotations": MARK, "tolerations": [taint.toleration for taint in taints]}
        return installer.release("dns-webhook", DNS_WEBHOOK, self.chart, values, after=[cert_manager, secret])
