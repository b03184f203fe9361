"""The upstream cluster autoscaler."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from ...common.names import OUR_PREFIX
from ...errors import Problem, SettingsError
from ...hetzner.servers.autoscaling import Autoscaling
from ...hetzner.servers.static import node_labels
from ...k3s.nodes.autoscaled import AutoscaledPool
from ...lifecycle.table import nearest
from ...lifecycle.versions import minor
from ...settings.values.kubernetes import CONTROL_PLANE_TAINT, Taint
from ..helm.chart import HelmChart, restart_with

AUTOSCALER = HelmChart.of_addon("autoscaler", "9.59.0", "https://kubernetes.github.io/autoscaler")
SECRET = "cluster-autoscaler-nodes"
MAX_SECRET_BYTES = 2**20
CONFIG_FOLDER = "/etc/cluster-autoscaler"
# Lets the autoscaler remove the node of a pod that is in kube-system or has an emptyDir.
SAFE_TO_EVICT = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}
# Traefik is stopped on a node that the autoscaler removes, and then has this long to finish its requests.
GRACEFUL_REMOVAL = {"daemonset-eviction-for-empty-nodes": True, "node-deletion-delay-timeout": "30s"}


def image_tag(k3s_version: str) -> str:
    """Returns the autoscaler's release for the version of Kubernetes that k3s has, or else the nearest release."""
    return nearest(minor(k3s_version)).autoscaler


def cluster_config(
    autoscaling: Autoscaling, pools: Mapping[str, AutoscaledPool], subnet: Input[str] | None
) -> Output[str]:
    """Returns the JSON that tells the autoscaler how to make each group's servers. It holds the agents' token."""
    configs = [
        {
            "cloudInit": autoscaling.access.user_data_that_runs(pools[group.pool.name].boot_script),
            "imagesForArch": {"amd64": group.image, "arm64": group.image},
            # These two only tell the autoscaler which pods a new node would take.
            "labels": {"kubernetes.io/os": "linux", **node_labels(group.pool), f"{OUR_PREFIX}pool": group.pool.name},
            "taints": [taint._asdict() for taint in group.pool.taints],
            **({"serverLabels": autoscaling.server_labels} if autoscaling.server_labels else {}),
        }
        for group in autoscaling.groups
    ]

    def encode(known: Sequence[Any]) -> str:
        names, groups, subnet_range = known
        config = {
            "imagesForArch": groups[0]["imagesForArch"],
            # Hetzner would take the network's last subnet. The autoscaler reads this from 1.35 on.
            "defaultSubnetIPRange": subnet_range,
            "nodeConfigs": dict(zip(names, groups, strict=True)),
        }
        text = json.dumps(config)
        if len(text) > MAX_SECRET_BYTES:
            fitting = len(configs) * MAX_SECRET_BYTES // len(text)
            message = (
                f"the autoscaled pools make {len(configs)} node groups, one for each pool and location, and the "
                f"autoscaler's Secret holds about {fitting}. Use fewer pools or locations, or a smaller node_setup."
            )
            raise SettingsError([Problem("node_pools", message)])
        return text

    return Output.all([group.name for group in autoscaling.groups], configs, subnet).apply(encode)


def autoscaler_values(
    autoscaling: Autoscaling,
    *,
    secrets: Output[str],
    k3s_version: Input[str],
    taints: Sequence[Taint],
    delays_deletion: bool,
) -> dict[str, Any]:
    """Returns the chart's values. `secrets` is the content of both Secrets, which a pod reads only at its start."""
    is_public = autoscaling.firewall is not None
    return {
        "cloudProvider": "hetzner",
        "image": {"tag": Output.from_input(k3s_version).apply(image_tag)},
        "autoscalingGroups": [
            {
                "name": group.name,
                "minSize": group.min_nodes,
                "maxSize": group.max_nodes,
                "instanceType": group.server_type,
                "region": group.location,
            }
            for group in autoscaling.groups
        ],
        "extraArgs": {"enforce-node-group-min-size": True, **(GRACEFUL_REMOVAL if delays_deletion else {})},
        "extraEnv": {
            # The configuration is a file, because Linux starts no program with an environment variable of more than 128
            # KiB.
            "HCLOUD_CLUSTER_CONFIG_FILE": f"{CONFIG_FOLDER}/config",
            "HCLOUD_SSH_KEY": autoscaling.access.project_key,
            "HCLOUD_PUBLIC_IPV4": json.dumps(is_public),
            "HCLOUD_PUBLIC_IPV6": json.dumps(is_public),
            **({"HCLOUD_FIREWALL": autoscaling.firewall.apply(str)} if autoscaling.firewall else {}),
        },
        "extraEnvSecrets": {
            "HCLOUD_TOKEN": {"name": "hcloud", "key": "token"},
            "HCLOUD_NETWORK": {"name": "hcloud", "key": "network"},
        },
        "extraVolumeSecrets": {"nodes": {"name": SECRET, "mountPath": CONFIG_FOLDER}},
        # It uses the node's name servers, because CoreDNS may itself be waiting for a new node.
        "dnsPolicy": "Default",
        "podAnnotations": restart_with(secrets),
        # It runs on a control plane. There it does not keep a worker from being removed, and can start when there is
        # none.
        "nodeSelector": {CONTROL_PLANE_TAINT.key: "true"},
        "tolerations": [taint.toleration for taint in taints],
    }
