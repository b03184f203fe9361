"""What `status` has the control planes ask of Kubernetes and DNS, as the data of the script `inspect`."""

from __future__ import annotations

import base64
import json
import struct
from collections.abc import Iterable, Mapping
from ipaddress import ip_network
from typing import Any

from ..common.option_values import has_coredns
from ..common.volume_backups import API, NAMESPACE
from ..common.watch import CONFIG_MAPS, LEASES, RECORD_LABEL

# A limit keeps a large cluster's answer quick. It is only on lists in which nothing is judged by its absence.
_LISTS = {
    "system-deployments": "/apis/apps/v1/namespaces/kube-system/deployments?pretty=false",
    "pending-pods": "/api/v1/pods?pretty=false&limit=200&fieldSelector=status.phase%3DPending",
    "warnings": "/api/v1/events?pretty=false&limit=500&fieldSelector=type%3DWarning",
    "volumes": "/api/v1/persistentvolumes?pretty=false",
    "watch-records": f"{CONFIG_MAPS}?pretty=false&labelSelector={RECORD_LABEL}",
    "watch-leases": f"{LEASES}?pretty=false&labelSelector={RECORD_LABEL}",
}
_OF_VOLUME_BACKUPS = {
    "claims": "/api/v1/persistentvolumeclaims?pretty=false",
    "all-pods": "/api/v1/pods?pretty=false",
    "namespaces": "/api/v1/namespaces?pretty=false",
    "restore-records": f"/api/v1/namespaces/{NAMESPACE}/configmaps?pretty=false",
    **{
        kind: f"{API}/{kind}?pretty=false"
        for kind in ("schedules", "backupstoragelocations", "backups", "podvolumebackups")
    },
}
# It is only ever sent as a dry run. It meets the strictest Pod Security level, so that it gets as far as the webhooks.
_POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"generateName": "kube-hetzner-status-"},
    "spec": {
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [
            {
                "name": "never-started",
                "image": "registry.k8s.io/pause:3.10",
                "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
            }
        ],
    },
}


def questions_for(config: Mapping[str, Any], namespaces: Iterable[str], *, has_volume_backups: bool) -> dict[str, str]:
    """Returns the questions. `config` has the control planes' options, and `namespaces` hold the stack's releases."""
    lists = {**_LISTS, **(_OF_VOLUME_BACKUPS if has_volume_backups else {})}
    for each in sorted({"kube-system", *namespaces}):
        lists[f"pods/{each}"] = f"/api/v1/namespaces/{each}/pods?pretty=false&limit=500"
    data = {"lists": "".join(f"{name} {path}\n" for name, path in lists.items()), "pod.json": json.dumps(_POD)}
    if has_coredns(config):
        # k3s gives its DNS the tenth address of the Services' range.
        usual = ip_network(_first(config.get("service-cidr", "10.43.0.0/16")))[10]
        data["dns-server"] = _first(config.get("cluster-dns", usual))
        data["dns-query"] = _query(f"kubernetes.default.svc.{config.get('cluster-domain', 'cluster.local')}")
    return data


def snapshot_folder(config: Mapping[str, Any]) -> str:
    return str(config.get("etcd-snapshot-dir", "/var/lib/rancher/k3s/server/db/snapshots"))


def _first(option: object) -> str:
    """Returns the first value of an option of k3s, which takes a list or text with commas."""
    return str(option[0] if isinstance(option, list) else option).partition(",")[0]


def _query(name: str) -> str:
    """Returns a DNS query for the IPv4 address of a name (RFC 1035, 4.1), in base64. A node may have no `dig`."""
    header = struct.pack("!6H", 1, 0x0100, 1, 0, 0, 0)
    labels = b"".join(bytes([len(label)]) + label for label in name.rstrip(".").encode().split(b"."))
    return base64.b64encode(header + labels + struct.pack("!B2H", 0, 1, 1)).decode()
