"""Hetzner's cloud controller manager (CCM), which initializes nodes and creates load balancers for Services."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output

from ...settings.model import Chart
from ...settings.values.kubernetes import NOT_READY_TAINT, Taint
from ..helm.chart import HETZNER_CHARTS, HelmChart, restart_with
from .context import AddonContext
from .placement import placement, replicas_of, stop_first

CCM = HelmChart.of_addon("ccm", "1.35.0", HETZNER_CHARTS)
# By default a pod stays on a dead node for five minutes, but that node's replacement cannot start without the CCM.
LEAVE_A_DEAD_NODE = {**Taint("node.kubernetes.io/unreachable", "", "NoExecute").toleration, "tolerationSeconds": 5}


def ccm_values(
    settings: Chart, context: AddonContext, *, secret: Output[str], pod_cidr: str, taints: Sequence[Taint], nodes: int
) -> dict[str, Any]:
    """Returns the chart's values. `secret` holds the parts of the Secret whose change must restart the CCM.

    `nodes` is the number of nodes that take it.
    """
    # We name no type of load balancer, as the CCM would then undo a resize of any whose Service names none.
    env: dict[str, Input[str]] = {
        "HCLOUD_NETWORK_ROUTES_ENABLED": "false",  # Flannel's overlay carries the pods' traffic.
        "HCLOUD_LOAD_BALANCERS_LOCATION": context.location,
        "HCLOUD_LOAD_BALANCERS_USE_PRIVATE_IP": "true",  # The firewall closes the node ports.
        "HCLOUD_LOAD_BALANCERS_DISABLE_PRIVATE_INGRESS": "true",
    }
    if context.subnet is not None:  # Hetzner would take the network's last subnet, which may be another cluster's.
        env["HCLOUD_LOAD_BALANCERS_PRIVATE_SUBNET_IP_RANGE"] = context.subnet
    replicas = replicas_of(Output.from_input(settings.values), nodes)
    return {
        "networking": {"enabled": True, "clusterCIDR": pod_cidr},
        "env": {name: {"value": value} for name, value in env.items()},
        "strategy": stop_first(replicas),
        # It needs no pod network, so it need not wait for a Ready node.
        "additionalTolerations": [*(taint.toleration for taint in (*taints, NOT_READY_TAINT)), LEAVE_A_DEAD_NODE],
        "podAnnotations": restart_with(secret),
        **placement(replicas, {"app.kubernetes.io/instance": str(CCM.chart)}, has_vswitch=context.has_vswitch),
    }
