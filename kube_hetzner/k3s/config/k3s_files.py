"""k3s's configuration files, as pure functions of plain data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...common.names import OUR_PREFIX
from ...common.yaml_text import to_yaml
from ...settings.k3s_options import AGENT_OPTIONS, is_list
from ...settings.model import ClusterNetwork
from ...settings.values.kubernetes import DEDICATED_LABEL, DEDICATED_VALUE, Taint
from ...settings.values.reading import as_list

GATEWAY_CRDS = "gateway-api-crd"  # The part of k3s that installs the CRDs of the Gateway API.
# Setting one threshold clears the others, so k3s's own two are restated.
_EVICTION = "eviction-hard=memory.available<100Mi,nodefs.available<5%,imagefs.available<5%"
_SYSTEM_RESERVED = "system-reserved=cpu=100m,memory=256Mi"
_SERVER_RESERVED = "kube-reserved=cpu=250m,memory=1Gi"
_AGENT_RESERVED = "kube-reserved=cpu=100m,memory=256Mi"
# k3s exits, and its etcd with it, when a controller cannot renew its lease. Kubernetes' default of 10 s can pass while
# etcd elects a new leader, and with two members left that exit costs the quorum.
_PATIENT_LEASE = ["leader-elect-lease-duration=30s", "leader-elect-renew-deadline=25s"]


def server_config(
    network: ClusterNetwork,
    *,
    api_names: Sequence[str],
    external: bool,
    users: Iterable[Mapping[str, Any]],
    local_storage: bool = False,
    disables_gateway_crds: bool = False,
) -> dict[str, Any]:
    ours = {
        **_common(_SERVER_RESERVED, external=external),
        "agent-token-file": "/etc/rancher/k3s/agent-token",
        "cluster-cidr": str(network.pod_cidr),
        "service-cidr": str(network.service_cidr),
        "cluster-domain": network.cluster_domain,
        "disable": [
            "traefik",
            "servicelb",
            *([] if local_storage else ["local-storage"]),
            *[GATEWAY_CRDS] * disables_gateway_crds,
        ],
        "disable-cloud-controller": True,
        "kube-controller-manager-arg": [*_PATIENT_LEASE],
        "kube-scheduler-arg": [*_PATIENT_LEASE],
        "secrets-encryption": True,
        "tls-san": list(api_names),
    }
    return _overlay(ours, users)


def network_options(*, cni: str, encrypt: bool, embedded_mirror: bool) -> dict[str, Any]:
    """Returns a server's options for these settings, where they differ from k3s's defaults."""
    options: dict[str, Any] = {"embedded-registry": True} if embedded_mirror else {}
    if cni == "cilium":  # It serves host ports, which Traefik needs, only in kube-proxy's place.
        return options | {"flannel-backend": "none", "disable-network-policy": True, "disable-kube-proxy": True}
    return options | ({"flannel-backend": "wireguard-native"} if encrypt else {})


def agent_config(*, external: bool, users: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    config = _overlay(_common(_AGENT_RESERVED, external=external), users)
    return {option: value for option, value in config.items() if option in AGENT_OPTIONS}


def node_config(
    *, key: str, pool: str, name: str, address: str, private_ip: str, taints: Sequence[Taint], server: bool
) -> dict[str, Any]:
    """Returns a node's own options. Users' labels are left out, as k3s would restore a removed label at each start."""
    config = {
        "node-name": name,
        "node-ip": private_ip,
        "node-label": [f"{OUR_PREFIX}node={key}", f"{OUR_PREFIX}pool={pool}"],
        "node-taint": [str(taint) for taint in taints],
    }
    return config | ({"advertise-address": private_ip, "tls-san+": [address]} if server else {})


def dedicated_config(name: str) -> dict[str, Any]:
    """Returns what a dedicated server adds to its own.

    Hetzner's CCM deletes a Node that is down if it finds no server for it, but not if it cannot read the provider id.
    """
    return {"node-label+": [f"{DEDICATED_LABEL}={DEDICATED_VALUE}"], "kubelet-arg+": [f"provider-id=external://{name}"]}


def template_config(*, pool: str, template_hash: str, taints: Sequence[Taint]) -> dict[str, Any]:
    """Returns what an autoscaled node's own configuration starts as. The node adds its name and address."""
    labels = [f"{OUR_PREFIX}autoscaled={template_hash}", f"{OUR_PREFIX}pool={pool}"]
    return {"node-label": labels, "node-taint": [str(taint) for taint in taints]}


def node_fields(labels: Mapping[str, str], annotations: Mapping[str, str]) -> str:
    """Returns a Node to apply, once a script has added a last line with its name."""
    metadata = {"labels": dict(labels), "annotations": dict(annotations)}
    return to_yaml({"apiVersion": "v1", "kind": "Node", "metadata": metadata})


def _common(reserved: str, *, external: bool) -> dict[str, Any]:
    # With its own cloud controller off, k3s no longer tells the kubelet to wait for a cloud controller.
    cloud = ["cloud-provider=external"] if external else []
    return {"token-file": "/etc/rancher/k3s/token", "kubelet-arg": [*cloud, reserved, _SYSTEM_RESERVED, _EVICTION]}


def _overlay(ours: Mapping[str, Any], users: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Lists add up, and anything else is replaced. Of two arguments for one flag, the later layer's stands."""
    config = dict(ours)
    for layer in users:
        for option, value in layer.items():
            if is_list(option):
                added = [str(item) for item in as_list(value)]
                replaced = {_flag(item) for item in added}
                config[option] = [item for item in config.get(option, []) if _flag(item) not in replaced] + added
            else:
                config[option] = value
    return config


def _flag(argument: str) -> str:
    return argument.lstrip("-").partition("=")[0]
