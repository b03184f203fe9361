"""The upstream cluster autoscaler."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from ..hetzner.autoscaling import Autoscaling
from ..hetzner.servers import node_labels
from ..k3s.autoscaled import AutoscaledPool
from ..k3s.versions import minor
from ..settings.kubernetes import CONTROL_PLANE_TAINT, OUR_PREFIX, Taint
from .chart import Upstream, restart_with

AUTOSCALER = Upstream("cluster-autoscaler", "9.59.0", "https://kubernetes.github.io/autoscaler", "kube-system")
SECRET = "cluster-autoscaler-nodes"
IMAGE_FOR_1_36 = "v1.36.1"  # It should match Kubernetes' minor version, and the chart's own is for 1.35.


def cluster_config(autoscaling: Autoscaling, pools: Mapping[str, AutoscaledPool]) -> Output[str]:
    """How to make each group's servers, as base64 of JSON. It holds the agents' token."""
    configs = [
        {
            "cloudInit": autoscaling.access.user_data_that_runs(pools[group.pool.name].boot_script),
            "imagesForArch": {"amd64": group.image, "arm64": group.image},
            # These two only tell the autoscaler which pods a new node would take.
            "labels": {**node_labels(group.pool), f"{OUR_PREFIX}pool": group.pool.name},
            "taints": [taint._asdict() for taint in group.pool.taints],
        }
        for group in autoscaling.groups
    ]

    def encode(known: Sequence[Any]) -> str:
        config = {"imagesForArch": known[1][0]["imagesForArch"], "nodeConfigs": dict(zip(*known, strict=True))}
        return base64.b64encode(json.dumps(config).encode()).decode()

    return Output.all([group.name for group in autoscaling.groups], configs).apply(encode)


def autoscaler_values(
    autoscaling: Autoscaling, *, secrets: Output[str], k3s_version: Input[str], taints: Sequence[Taint]
) -> dict[str, Any]:
    """`secrets` is the content of both Secrets, which it reads only when it starts."""
    is_public = autoscaling.firewall is not None
    return {
        "cloudProvider": "hetzner",
        "image": Output.from_input(k3s_version).apply(lambda k3s: {"tag": IMAGE_FOR_1_36} if minor(k3s) >= 36 else {}),
        "autoscalingGroups": [
            {
                "name": group.name,
                "minSize": group.least,
                "maxSize": group.most,
                "instanceType": group.server_type,
                "region": group.location,
            }
            for group in autoscaling.groups
        ],
        "extraArgs": {"enforce-node-group-min-size": True},
        "extraEnv": {
            "HCLOUD_SSH_KEY": autoscaling.access.project_key,
            "HCLOUD_PUBLIC_IPV4": json.dumps(is_public),
            "HCLOUD_PUBLIC_IPV6": json.dumps(is_public),
            **({"HCLOUD_FIREWALL": autoscaling.firewall.apply(str)} if autoscaling.firewall else {}),
        },
        "extraEnvSecrets": {
            "HCLOUD_TOKEN": {"name": "hcloud", "key": "token"},
            "HCLOUD_NETWORK": {"name": "hcloud", "key": "network"},
            "HCLOUD_CLUSTER_CONFIG": {"name": SECRET, "key": "config"},
        },
        "podAnnotations": restart_with(secrets),
        # On a control plane, where it keeps no node from being removed, and can start with no worker.
        "nodeSelector": {CONTROL_PLANE_TAINT.key: "true"},
        "tolerations": [taint.toleration for taint in taints],
    }
