"""The values of kube-prometheus-stack."""

from typing import Any

from ...common.volume_backups import BACKUP_LABEL
from ...settings.model import ClusterAddons
from ..charts.placement import IN_THE_CLOUD
from ..helm.chart import HelmChart
from .scraping import K3S_COMPONENTS, NODE_EXPORTER

MONITORING = HelmChart.of_addon("monitoring", "88.5.3", "https://prometheus-community.github.io/helm-charts")
VOLUME_GB = 20
# By default, Prometheus ignores the monitors and rules of other releases.
_KINDS = ("rule", "serviceMonitor", "podMonitor", "probe", "scrapeConfig")


def monitoring_values(addons: ClusterAddons, *, nodes: int, has_vswitch: bool) -> dict[str, Any]:
    """Returns the chart's values, for a cluster of at most so many nodes."""
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": f"{VOLUME_GB}Gi"}},
        **({"storageClassName": name} if (name := _storage_class(addons)) else {}),
    }
    prometheus = {
        # The metrics change all day, and are not worth a place in each backup.
        "storageSpec": {"volumeClaimTemplate": {"metadata": {"labels": {BACKUP_LABEL: "false"}}, "spec": claim}},
        "retentionSize": f"{VOLUME_GB * 4 // 5}GB",  # Compacting needs room too.
        "resources": _memory(512, limit=2048 if nodes <= 20 else 6144),
        **{f"{kind}SelectorNilUsesHelmValues": False for kind in _KINDS},
        **({"affinity": IN_THE_CLOUD} if has_vswitch and addons.csi.enabled else {}),
    }
    return {
        **K3S_COMPONENTS,
        "crds": {"upgradeJob": {"enabled": True}},  # Helm never upgrades them.
        "prometheus": {"prometheusSpec": prometheus},
        "prometheusOperator": {
            "resources": _memory(64, limit=256),
            "prometheusConfigReloader": {"resources": _memory(16, limit=64)},
        },
        "alertmanager": {"alertmanagerSpec": {"resources": _memory(32, limit=256)}},
        "grafana": {"resources": _memory(192, limit=768), "sidecar": {"resources": _memory(64, limit=256)}},
        "kube-state-metrics": {"resources": _memory(64, limit=512)},
        "prometheus-node-exporter": {**NODE_EXPORTER, "resources": _memory(16, limit=128)},
    }


def _storage_class(addons: ClusterAddons) -> str | None:
    """Names the class, as the cluster may have no default. With neither of ours, the user's values do."""
    return "hcloud-volumes" if addons.csi.enabled else "local-path" if addons.local_storage.enabled else None


def _memory(request: int, *, limit: int) -> dict[str, Any]:
    return {"requests": {"memory": f"{request}Mi"}, "limits": {"memory": f"{limit}Mi"}}
