"""A service account with a kubeconfig of its own, for CI."""

import base64
import dataclasses
from typing import Literal

import pulumi
import pulumi_kubernetes as k8s
from pulumi import Input, Output, ResourceOptions

from ..engine.outputs import after
from ..errors import Problem, SettingsError
from .base import Access
from .kubeconfig import Kubeconfig


class ServiceAccount(pulumi.ComponentResource):
    """The account, its role binding and its token. Deleting it revokes the token.

    :param role: `cluster-admin`, or the name of any role.
    :param namespace: Where the account lives and the role holds. Without a namespace, the role holds cluster-wide.
    :param role_kind: `Role` for a role that is defined in that namespace.
    """

    token: Output[str]
    """Secret."""
    kubeconfig: Output[str]
    """Secret YAML text, with that token."""

    def __init__(
        self,
        name: str,
        cluster: Access,
        *,
        role: Input[str],
        namespace: Input[str] | None = None,
        role_kind: Literal["ClusterRole", "Role"] = "ClusterRole",
        opts: ResourceOptions | None = None,
    ) -> None:
        if namespace is None and role_kind == "Role":
            raise SettingsError([Problem("namespace", "is required with a Role, which holds only in its namespace.")])
        super().__init__("kube-hetzner:index:ServiceAccount", name, None, opts)
        child = cluster.resource_options.merge(ResourceOptions(parent=self))
        home = "kube-system" if namespace is None else namespace

        account = k8s.core.v1.ServiceAccount(name, metadata={"name": name, "namespace": home}, opts=child)
        grant = k8s.rbac.v1.ClusterRoleBinding if namespace is None else k8s.rbac.v1.RoleBinding
        binding = grant(
            name,
            metadata=k8s.meta.v1.ObjectMetaArgs(namespace=namespace),
            role_ref=k8s.rbac.v1.RoleRefArgs(api_group="rbac.authorization.k8s.io", kind=role_kind, name=role),
            subjects=[k8s.rbac.v1.SubjectArgs(kind="ServiceAccount", name=name, namespace=home)],
            opts=child,
        )
        # Kubernetes fills in the token, and the provider waits until it has.
        secret = k8s.core.v1.Secret(
            name,
            type="kubernetes.io/service-account-token",
            metadata={"namespace": home, "annotations": {"kubernetes.io/service-account.name": name}},
            opts=child.merge(ResourceOptions(depends_on=[account])),
        )
        self.token = after(
            Output.secret(secret.data.apply(lambda data: base64.b64decode(data["token"]).decode())), binding
        )
        self.kubeconfig = Output.all(cluster.kubeconfig, self.token, namespace).apply(lambda parts: _as(name, *parts))
        self.register_outputs({})


def _as(account: str, kubeconfig: str, token: str, namespace: str | None) -> str:
    admin = Kubeconfig.read(kubeconfig)
    return str(dataclasses.replace(admin, name=f"{account}@{admin.name}", user={"token": token}, namespace=namespace))
