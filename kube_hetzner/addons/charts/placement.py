"""Where the add-ons' pods may run, and on how many nodes."""

from collections.abc import Mapping
from typing import Any

from pulumi import Output

from ...common.names import OUR_PREFIX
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
    """Returns the chart values that keep the pods with these labels on different nodes in the cloud.

    A lone pod has the rule too, by a label that no node has, so that it restricts nothing. Up to Kubernetes 1.34, a pod
    that an earlier pod's rule has kept out is tried again at that pod's end only if its own rule names that pod. It
    would otherwise wait for five minutes.
    """
    topology = replicas.apply(lambda count: "kubernetes.io/hostname" if count > 1 else f"{OUR_PREFIX}on-no-node")
    apart = {_REQUIRED: [{"labelSelector": {"matchLabels": dict(labels)}, "topologyKey": topology}]}
    return {"replicaCount": replicas, "affinity": {"podAntiAffinity": apart, **(IN_THE_CLOUD if has_vswitch else {})}}


def stop_first(replicas: Output[int]) -> Output[dict[str, Any]]:
    """Returns the strategy of an update. Being an output, it gives way as a whole to a strategy of the user's.

    A new pod cannot run beside an old pod. All stop together, as the other node may be down. `Recreate` would wait for
    ever for a pod on a dead node.
    """
    return replicas.apply(
        lambda count: {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": count}}
    )
