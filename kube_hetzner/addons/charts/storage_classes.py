"""Kubernetes refuses to change a StorageClass, so a class that must change is deleted for Helm to make again.

Its volumes are not touched, and keep the reclaim policy that they were made with.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output, ResourceHookArgs, ResourceHookBinding

from ...access.cluster_api import ClusterApi
from ...access.in_hooks import with_cluster_api
from ...engine.hooks import Hook, bind
from ...engine.scope import Scope
from ...engine.sdk import value_of
from ...k3s.installation import StartedCluster
from .csi import CSI

CLASSES = "/apis/storage.k8s.io/v1/storageclasses"


def remake_changed_classes(
    scope: Scope, k3s: StartedCluster, values: Input[Mapping[str, Any]]
) -> ResourceHookBinding | None:
    """Returns the hook that deletes the changed classes. `values` are the values of the CSI driver's chart."""

    async def clear(_: ResourceHookArgs) -> None:
        wanted = (await value_of(Output.from_input(values)) or {}).get("storageClasses") or []
        await with_cluster_api(k3s, lambda api: _delete_changed(api, wanted))

    # A restored cluster has the classes before the release is created.
    return bind(Hook(scope.name("storage-classes"), clear, ["before_create", "before_update"]))


def _delete_changed(api: ClusterApi, wanted: Sequence[Mapping[str, Any]]) -> None:
    immutable = {
        each.get("name"): (each.get("reclaimPolicy") or "Delete", each.get("extraParameters") or {}) for each in wanted
    }
    for existing in api.items(CLASSES):
        name, annotations = existing["metadata"]["name"], existing["metadata"].get("annotations", {})
        is_ours = annotations.get("meta.helm.sh/release-name") == CSI.chart
        has = existing["reclaimPolicy"], existing.get("parameters", {})
        if is_ours and immutable.get(name, has) != has:
            api.delete(f"{CLASSES}/{name}")
