"""The objects in Kubernetes that the profile `cis` adds."""

import json
from collections.abc import Sequence
from typing import Any

from pulumi import Resource

from ...common.names import ADDON_RELEASES, OUR_PREFIX
from ...settings.hardening import CIS
from .. import steps
from ..nodes.coordinator import Coordinator

STEP = "policies"
_TRAEFIK, _MONITORING = (ADDON_RELEASES[addon][0] for addon in ("traefik", "monitoring"))
# For each of Kubernetes' own namespaces, the others whose pods may call into it.
_CALLERS = {"default": [_TRAEFIK, _MONITORING], "kube-public": [], "kube-system": [_MONITORING]}
_WITHOUT_A_TOKEN = ("default", "kube-node-lease", "kube-public")


def apply_policies(
    coordinator: Coordinator, profile: str | None, access: steps.Data, after: steps.Prerequisites
) -> Sequence[Resource]:
    """Applies the objects, or takes them away from a cluster that has ever had them."""
    if profile != CIS and not coordinator.scope.stored.get("Command", coordinator.scope.name(STEP)):
        return []
    accounts = [_default_account(namespace, is_cis=profile == CIS) for namespace in _WITHOUT_A_TOKEN]
    desired = {"accounts.json": _as_list(accounts), "policies.json": _as_list(_network_policies())}
    return [
        coordinator.run(STEP, {**desired, "verb": "apply" if profile == CIS else "delete"}, context=access, after=after)
    ]


def _network_policies() -> list[dict[str, Any]]:
    def from_namespaces(*names: str) -> dict[str, Any]:
        term = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": names}
        return {"from": [{"namespaceSelector": {"matchExpressions": [term]}}]}

    dns = {"ports": [{"port": 53, "protocol": protocol} for protocol in ("UDP", "TCP")]}
    return [
        *(_policy(name, "namespace", {}, from_namespaces(name, *callers)) for name, callers in _CALLERS.items()),
        _policy("kube-system", "dns", {"k8s-app": "kube-dns"}, dns),
        # The API server calls it from a node's own address, which is in no namespace.
        _policy("kube-system", "metrics-server", {"k8s-app": "metrics-server"}, {}),
    ]


def _policy(namespace: str, name: str, labels: dict[str, str], rule: dict[str, Any]) -> dict[str, Any]:
    metadata = {"namespace": namespace, "name": f"kube-hetzner-{name}", "labels": {f"{OUR_PREFIX}hardening": CIS}}
    spec = {"podSelector": {"matchLabels": labels}, "policyTypes": ["Ingress"], "ingress": [rule]}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}


def _default_account(namespace: str, *, is_cis: bool) -> dict[str, Any]:
    """Returns our fields of the account. A field that is missing when they are applied again is removed."""
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": "default"}}
    return {**account, **({"automountServiceAccountToken": False} if is_cis else {})}


def _as_list(objects: Sequence[dict[str, Any]]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
