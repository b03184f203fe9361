"""The chart values for a Gateway that serves HTTPRoutes from any namespace, with certificates from cert-manager."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from ...settings.model import Traefik
from ..charts.cert_manager import ISSUER

NAME = "traefik"
# A listener names the port inside Traefik's pod. These are the chart's.
_PORTS = {"web": 8000, "websecure": 8443}

CERT_MANAGER_VALUES = {
    "config": {
        "apiVersion": "controller.config.cert-manager.io/v1alpha1",
        "kind": "ControllerConfiguration",
        "gatewayAPI": {"enabled": True},
    }
}


def gateway_values(settings: Traefik, hosts: Sequence[str], address: Input[str]) -> dict[str, Any]:
    """Returns Traefik's values. cert-manager gets a certificate for each listener that has a host name."""
    everywhere = {"namespacePolicy": {"from": "All"}}
    listeners = {"web": {"port": _port(settings, "web"), "protocol": "HTTP", **everywhere}}
    for host in hosts:
        name = f"wildcard-{host.removeprefix('*.')}" if host.startswith("*.") else f"https-{host}"
        listeners[name] = {
            "port": _port(settings, "websecure"),
            "protocol": "HTTPS",
            "hostname": host,
            "mode": "Terminate",
            "certificateRefs": [{"name": name}],
            **everywhere,
        }
    issuer = {"annotations": {"cert-manager.io/cluster-issuer": ISSUER}} if hosts else {}
    # Traefik's Service has no public address for the Gateway to copy.
    provider = {"enabled": True, "statusAddress": {"ip": address, "service": {"enabled": False}}}
    return {"providers": {"kubernetesGateway": provider}, "gateway": {"name": NAME, "listeners": listeners, **issuer}}


def _port(settings: Traefik, entry_point: str) -> Output[int]:
    def read(values: Mapping[str, Any]) -> int:
        return int(((values.get("ports") or {}).get(entry_point) or {}).get("port") or _PORTS[entry_point])

    return Output.unsecret(Output.from_input(settings.values).apply(read))
