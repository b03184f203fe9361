"""Where the add-ons' pods may run, and on how many nodes."""

from collections.abc import Mapping
from typing import Any

from pulumi import Output

from ...settings.values.kubernetes import DEDICATED_LABEL, DEDICATED_VALUE

# The CCM and the CSI driver's controller ask the metadata service about their own server, which must be in the cloud.
_NOT_DEDICATED = {"matchExpressions": [{"key": DEDICATED_LABEL, "operator": "NotIn", "values": [DEDICATED_VALUE]}]}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
IN_THE_CLOUD = {"nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": [_NOT_DEDICATED]}}}
# With any of these values, we cannot tell whether a second pod would find a node.
_PLACING_VALUES = {"replicaCount", "kind", "nodeSelector", "affinity", "tolerations", "additionalTolerations"}


def replicas_of(users_values: Output[Any], nodes: int) -> Output[int]:
    """Returns a controller's number of pods, if so many nodes take it. Both of Hetzner's charts elect a leader."""
    return Output.unsecret(users_values.apply(lambda known: min(nodes, 2) if _PLACING_VALUES.isdisjoint(known) else 1))


def placement(replicas: Output[int], labels: Mapping[str, str], *, has_vswitch: bool) -> dict[str, Any]:
    """Returns the chart values that keep the pods with these labels on different nodes in the cloud."""
    term = {"labelSelector": {"matchLabels": dict(labels)}, "topologyKey": "kubernetes.io/hostname"}
    apart = replicas.apply(lambda count: {_REQUIRED: [term]} if count > 1 else None)
    return {"replicaCount": replicas, "affinity": {"podAntiAffinity": apart, **(IN_THE_CLOUD if has_vswitch else {})}}


def stop_first(replicas: Output[int]) -> Output[dict[str, Any]]:
    """Returns the strategy of an update. Being an output, it gives way as a whole to a strategy of the user's.

    A new pod cannot run beside an old pod. All stop together, as the other node may be down. `Recreate` would wait for
    ever for a pod on a dead node.
    """
    return replicas.apply(
        lambda count: {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": count}}
    )
