"""Cilium, in the place of flannel and kube-proxy."""

from collections.abc import Sequence
from typing import Any

from ...settings.values.kubernetes import NOT_READY_TAINT, UNINITIALIZED_TAINT, Taint
from ..helm.chart import MARK, HelmChart

CILIUM = HelmChart.of_addon("cilium", "1.20.6", "https://helm.cilium.io")


def cilium_values(*, mtu: int, encrypt: bool, taints: Sequence[Taint], floating_ips: int) -> dict[str, Any]:
    return {
        "MTU": mtu,  # Cilium would detect the public interface's 1500. It subtracts its own headers from this value.
        "ipam": {"mode": "kubernetes"},  # Cilium's default pool, 10.0.0.0/8, would overlap the Hetzner network.
        "kubeProxyReplacement": "true",
        # Every k3s node serves the API here: a control plane its own, and a worker a proxy to all control planes.
        "k8sServiceHost": "127.0.0.1",
        "k8sServicePort": "6444",
        "encryption": {"enabled": encrypt, "type": "wireguard"},
        # Routing in BPF would skip the node's firewall rule for `network.blocked_for_pods`.
        "bpf": {"hostLegacyRouting": True},
        # By default Cilium serves host ports at one address of each device, and a node's Floating IPs share a device.
        **({"nodePort": {"addresses": ["0.0.0.0/0"]}} if floating_ips > 1 else {}),
        "podAnnotations": MARK,
        "rollOutCiliumPods": True,
        "operator": {
            "replicas": 1,
            "rollOutPods": True,
            "tolerations": [taint.toleration for taint in (*taints, NOT_READY_TAINT, UNINITIALIZED_TAINT)],
        },
    }
