"""Hetzner's CSI driver: volumes."""

from collections.abc import Sequence
from typing import Any

from pulumi import Output

from ...hetzner.api.labels import ENCRYPTED_LABEL
from ...settings.model import StorageClass, Volumes
from ...settings.values.kubernetes import Taint
from ..helm.chart import HETZNER_CHARTS, HelmChart, restart_with
from .autoscaler import SAFE_TO_EVICT
from .context import AddonContext
from .placement import placement, replicas_of, stop_first

CSI = HelmChart.of_addon("csi", "2.22.1", HETZNER_CHARTS)
# The driver writes a plain volume, without a word, if the Secret lacks this key.
PASSPHRASE_SECRET, PASSPHRASE_KEY = "hcloud-volume-passphrase", "encryption-passphrase"
_CONTROLLER = {"app.kubernetes.io/instance": str(CSI.chart), "app.kubernetes.io/component": "controller"}
_ENCRYPTION = {
    "csi.storage.k8s.io/node-publish-secret-name": PASSPHRASE_SECRET,
    "csi.storage.k8s.io/node-publish-secret-namespace": CSI.namespace,
    "labels": f"{ENCRYPTED_LABEL}=true",
}


def csi_values(
    settings: Volumes, context: AddonContext, *, taints: Sequence[Taint], nodes: int, local_path_is_default: bool
) -> dict[str, Any]:
    has_another_default = local_path_is_default or any(each.default for each in settings.storage_classes.values())
    replicas = replicas_of(Output.from_input(settings.values).apply(lambda known: known.get("controller") or {}), nodes)
    return {
        "controller": {
            "podAnnotations": {**restart_with(context.token), **(SAFE_TO_EVICT if context.has_autoscaler else {})},
            "tolerations": [taint.toleration for taint in taints],
            "volumeExtraLabels": dict(context.volume_labels),
            **placement(replicas, _CONTROLLER, has_vswitch=context.has_vswitch),
            "updateStrategy": stop_first(replicas),
            # The step `settle` makes a budget that, unlike the chart's, lets a pod go which is not ready.
            "podDisruptionBudget": {"create": False},
        },
        # It needs the metadata service, which `network.blocked_for_pods` closes to the pods' network.
        **({"node": {"hostNetwork": True}} if context.blocks_pods else {}),
        "storageClasses": [
            {
                "name": "hcloud-volumes",
                "defaultStorageClass": settings.default_storage_class and not has_another_default,
                "reclaimPolicy": settings.reclaim_policy,
            },
            *(_storage_class(name, each) for name, each in sorted(settings.storage_classes.items())),
        ],
    }


def _storage_class(name: str, settings: StorageClass) -> dict[str, Any]:
    parameters = {"csi.storage.k8s.io/fstype": settings.file_system, **(_ENCRYPTION if settings.encrypted else {})}
    return {
        "name": name,
        "defaultStorageClass": settings.default,
        "reclaimPolicy": settings.reclaim_policy,
        "extraParameters": parameters,
    }
