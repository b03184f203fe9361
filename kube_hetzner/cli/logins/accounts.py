"""A login's objects in Kubernetes."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

from ...common.names import OUR_PREFIX
from ...remote.kube_api import KubeApi
from ..messages import CommandError

NAMESPACE = "kube-hetzner-logins"
_ACCOUNTS, _RBAC = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts", "/apis/rbac.authorization.k8s.io/v1"
_LABEL = f"{OUR_PREFIX}login"


class PersonalLogin(NamedTuple):
    id: str  # The account's name, which the audit log shows.
    user: str
    role: str
    namespace: str | None  # None for the whole cluster.
    expires: datetime

    @classmethod
    def of(cls, account: Mapping[str, Any]) -> Self:
        notes = account["metadata"]["annotations"]
        user, role, namespace, expires = (notes[f"{OUR_PREFIX}{field}"] for field in cls._fields[1:])
        return cls(account["metadata"]["name"], user, role, namespace or None, datetime.fromisoformat(expires))

    @property
    def annotations(self) -> dict[str, str]:
        values = (self.user, self.role, self.namespace or "", self.expires.isoformat(timespec="seconds"))
        return {f"{OUR_PREFIX}{field}": value for field, value in zip(self._fields[1:], values, strict=True)}

    @property
    def bindings(self) -> str:
        """Returns the path of the collection that has its binding."""
        return f"{_RBAC}/namespaces/{self.namespace}/rolebindings" if self.namespace else f"{_RBAC}/clusterrolebindings"

    @property
    def binding(self) -> str:
        return f"kube-hetzner-login-{self.id}"

    @property
    def cluster_role(self) -> str:
        """Kubernetes' role `admin` is made for a namespace, and lacks all that belongs to the whole cluster."""
        return "cluster-admin" if self.role == "admin" and not self.namespace else self.role


def create(api: KubeApi, user: str, role: str, namespace: str | None, seconds: int) -> tuple[PersonalLogin, str]:
    """Returns the login and its token."""
    if namespace and not api.get(f"/api/v1/namespaces/{namespace}"):
        raise CommandError(f"the cluster has no namespace {namespace}. Correct --namespace, or create it first.")
    if role == "view":
        _refuse_a_view_of_secrets(api)
    if not api.get(f"/api/v1/namespaces/{NAMESPACE}"):
        metadata = {"name": NAMESPACE, "labels": {"velero.io/exclude-from-backup": "true"}}
        api.create("/api/v1/namespaces", {"metadata": metadata})

    now = datetime.now(UTC)
    for expired in (each for each in listed(api) if each.expires < now - timedelta(days=1)):
        revoke(api, expired)
    login = PersonalLogin(f"{user}-{secrets.token_hex(3)}", user, role, namespace, now + timedelta(seconds=seconds))
    metadata = {"name": login.id, "labels": {_LABEL: "true"}, "annotations": login.annotations}
    api.create(_ACCOUNTS, {"metadata": metadata, "automountServiceAccountToken": False})
    binding = {
        "metadata": {"name": login.binding, "labels": {_LABEL: "true"}},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": login.cluster_role},
        "subjects": [{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": login.id}],
    }
    api.create(login.bindings, binding)
    granted = api.create(f"{_ACCOUNTS}/{login.id}/token", {"spec": {"expirationSeconds": seconds}})["status"]
    # The API server goes by its own clock, and may grant less time.
    login = login._replace(expires=datetime.fromisoformat(granted["expirationTimestamp"]))
    api.patch(f"{_ACCOUNTS}/{login.id}", {"metadata": {"annotations": login.annotations}})
    return login, granted["token"]


def listed(api: KubeApi) -> list[PersonalLogin]:
    accounts = api.items(f"{_ACCOUNTS}?labelSelector={_LABEL}")
    return sorted(map(PersonalLogin.of, accounts), key=lambda each: (each.user, each.expires))


def revoke(api: KubeApi, login: PersonalLogin) -> None:
    """Takes the rights first, as an API server goes on accepting a token that it has just seen for 10 seconds."""
    api.delete(f"{login.bindings}/{login.binding}")
    api.delete(f"{_ACCOUNTS}/{login.id}")


def _refuse_a_view_of_secrets(api: KubeApi) -> None:
    """Any chart can add rules to Kubernetes' role `view`."""
    for rule in (api.get(f"{_RBAC}/clusterroles/view") or {}).get("rules") or []:
        if {"", "*"} & set(rule.get("apiGroups", [])) and {"secrets", "*"} & set(rule.get("resources", [])):
            raise CommandError(
                "in this cluster the role view can read Secrets, so no login was made. Correct the ClusterRole that "
                "adds this. These are the candidates:\n"
                "  kubectl get clusterroles --selector rbac.authorization.k8s.io/aggregate-to-view"
            )
