"""Traefik, on ports 80 and 443 of the ingress nodes, with or without a balancer in front."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input

from ..settings.kubernetes import OUR_PREFIX, Taint
from .chart import Upstream

TRAEFIK = Upstream("traefik", "41.3.0", "https://traefik.github.io/charts", "traefik")


def traefik_values(
    *, address: Input[str], node_labels: Mapping[str, str], taints: Sequence[Taint], proxies: Sequence[Input[str]]
) -> dict[str, Any]:
    """`proxies` are the addresses that may speak PROXY protocol."""
    trust = {"proxyProtocol": {"trustedIPs": list(proxies)}} if proxies else {}
    return {
        "deployment": {"kind": "DaemonSet", "podAnnotations": {f"{OUR_PREFIX}addon": "true"}},
        "nodeSelector": dict(node_labels),
        "tolerations": [taint.toleration for taint in taints],
        "priorityClassName": "system-cluster-critical",
        "ports": {"web": {"hostPort": 80, **trust}, "websecure": {"hostPort": 443, **trust}},
        # The old pod must give up its host ports before the new one can start.
        "updateStrategy": {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}},
        "service": {"spec": {"type": "ClusterIP"}},
        # That Service has no public address to copy, and Pulumi waits for an Ingress to get one.
        "providers": {
            "kubernetesIngress": {"publishedService": {"enabled": False}, "ingressEndpoint": {"ip": address}}
        },
    }
