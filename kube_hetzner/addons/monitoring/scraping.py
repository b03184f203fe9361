"""What Prometheus scrapes in a k3s cluster.

k3s runs all of Kubernetes' components in one process, with one registry of metrics. So the chart finds no pod of the
scheduler, the controller manager or kube-proxy, and a control plane's kubelet and API server give the same series.
"""

from typing import Any

_OF_THE_API_SERVER = "(apiserver|aggregator|etcd|authentication|authorization|kubernetes_build)_.*"
# The chart's rules and dashboards read the buckets of only two of the API server's histograms, and those at few bounds.
_UNREAD_BUCKETS = (
    "(apiserver_(admission|flowcontrol|storage|watch|response|envelope|cache|request_(body|duration|slo|filter))"
    "|etcd|authentication|authorization)_.*bucket"
)
_UNREAD_BOUNDS = r"apiserver_request_sli_duration_seconds_bucket;(0\.[2-9].*|1\.25|1\.5|([23468]|15|20|45)(\.0)?)"


def _by_name(action: str, names: str) -> dict[str, Any]:
    return {"action": action, "sourceLabels": ["__name__"], "regex": names}


# Its dashboard and its rules read the kubelets' series. That a component is down is the alert of its kubelet.
_IN_THE_KUBELET = {"jobNameOverride": "kubelet", "service": {"enabled": False}, "serviceMonitor": {"enabled": False}}

K3S_COMPONENTS = {
    "kubeApiServer": {
        "serviceMonitor": {
            "metricRelabelings": [
                _by_name("keep", _OF_THE_API_SERVER),
                _by_name("drop", _UNREAD_BUCKETS),
                {"action": "drop", "sourceLabels": ["__name__", "le"], "regex": _UNREAD_BOUNDS},
            ]
        }
    },
    "kubelet": {"serviceMonitor": {"metricRelabelings": [_by_name("drop", _OF_THE_API_SERVER)]}},
    **dict.fromkeys(["kubeControllerManager", "kubeScheduler", "kubeProxy"], _IN_THE_KUBELET),
    # k3s serves etcd's metrics only on the loopback address, or else to every pod. Our own alerts watch etcd.
    "kubeEtcd": {"enabled": False},
    "defaultRules": {
        "rules": dict.fromkeys(
            ["etcd", "kubeControllerManager", "kubeSchedulerAlerting", "kubeProxy", "windows"], False
        )
    },
}

NODE_EXPORTER = {
    # It is on the host's network, and no firewall of Hetzner's covers a dedicated server.
    "service": {"listenOnAllInterfaces": False},
    "tolerations": [{"operator": "Exists", "effect": effect} for effect in ("NoSchedule", "NoExecute")],
    # These take the place of the chart's arguments, which lack the folder of k3s's containers.
    "extraArgs": [
        "--collector.filesystem.mount-points-exclude=^/(dev|proc|sys|run/k3s/containerd/.+|var/lib/kubelet/.+)($|/)"
    ],
}
