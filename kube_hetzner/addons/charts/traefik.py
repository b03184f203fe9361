"""Traefik, on host ports of the ingress nodes, with or without a load balancer in front."""

from collections.abc import Mapping
from typing import Any

from pulumi import Output

from ...settings.model import Traefik
from ..helm.chart import MARK, HelmChart
from .context import AddonContext

TRAEFIK = HelmChart.of_addon("traefik", "41.3.0", "https://traefik.github.io/charts")
# The chart's own default, v3.7.11, has published vulnerabilities. Drop this when a newer chart brings a later release.
IMAGE_TAG = "v3.7.23"
FIRST_SPARE_PORT = 20000
# A Traefik that stops goes on accepting requests until the load balancer has noticed, which takes it up to 9 s. It then
# gives open requests its default of 10 s.
ACCEPT_WHILE_STOPPING = {"transport": {"lifeCycle": {"requestAcceptGraceTimeout": "15s"}}}
# In an update, the load balancer must have noticed a new pod before the next old pod stops.
MIN_READY_SECONDS = 10


def traefik_values(settings: Traefik, context: AddonContext) -> dict[str, Any]:
    ingress, balancer = context.ingress, context.balancer
    taints = sorted({taint for taint in context.ingress_taints if not taint.is_for_startup})

    def entry_point(host_port: int, proxy_protocol: bool) -> dict[str, Any]:
        if not balancer:
            return {"hostPort": host_port}
        trusting = {"proxyProtocol": {"trustedIPs": [balancer.private_ip]}} if proxy_protocol else {}
        return {"hostPort": host_port, **ACCEPT_WHILE_STOPPING, **trusting}

    ports = {
        "web": entry_point(ingress.target_ports.http, ingress.proxy_protocol),
        "websecure": entry_point(ingress.target_ports.https, ingress.proxy_protocol),
    }
    if settings.redirect_to_https:
        ports["web"]["http"] = {
            "redirections": {"entryPoint": {"to": "websecure", "scheme": "https", "permanent": True}}
        }
    if ingress.extra_ports:
        # Without a default entry point, a route that names none would be served on all, also in plain HTTP with no
        # redirect.
        for port in ports.values():
            port["asDefault"] = True
    # Inside its pod Traefik is not root, and has ports of its own.
    for inner, (name, extra) in enumerate(sorted(ingress.extra_ports.items()), FIRST_SPARE_PORT):
        service = {"port": inner, "exposedPort": extra.port, "expose": {"default": True}, "protocol": "TCP"}
        ports[name] = entry_point(extra.port, extra.proxy_protocol) | service
    deployment: dict[str, Any] = {"kind": "DaemonSet", "podAnnotations": MARK}
    if balancer:
        ports["traefik"] = {"hostPort": balancer.health_port}
        deployment["minReadySeconds"] = MIN_READY_SECONDS
    return {
        **({"image": {"tag": _image_tag(settings)}} if settings.version in (None, TRAEFIK.version) else {}),
        "deployment": deployment,
        "nodeSelector": dict(context.ingress_labels),
        "tolerations": [taint.toleration for taint in taints],
        "priorityClassName": "system-cluster-critical",
        "ports": ports,
        # The old pod must give up its host ports before the new pod can start.
        "updateStrategy": {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}},
        "service": {"spec": {"type": "ClusterIP"}},
        # Traefik's Service has no public address for Ingresses to copy, and Pulumi waits until an Ingress has its own.
        "providers": {
            "kubernetesIngress": {"publishedService": {"enabled": False}, "ingressEndpoint": {"ip": context.ingress_ip}}
        },
    }


def _image_tag(settings: Traefik) -> Output[str | None]:
    """Returns our tag, unless the user's values turn on Traefik Hub, which is another image with tags of its own."""

    def choose(values: Mapping[str, Any]) -> str | None:
        hub = values.get("hub") or {}
        return None if hub.get("token") or hub.get("enabled") else IMAGE_TAG

    return Output.unsecret(Output.from_input(settings.values).apply(choose))
