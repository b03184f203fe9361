"""The kubeconfig of a cluster that this program installs, and the Kubernetes providers that use it."""

from collections.abc import Sequence

import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from ..engine.scope import Scope
from ..k3s.installation import StartedCluster
from .kubeconfig import Kubeconfig, certificate_user
from .provider import kubernetes_provider
from .rebuilds import forget_on_rebuild


def admin_kubeconfig(k3s: StartedCluster) -> Output[str]:
    def render(server: str, ca: str, certificate: str, key: str) -> str:
        user = certificate_user(certificate, key)
        return str(Kubeconfig.of(k3s.scope.cluster, server=server, ca_certificate=ca, user=user))

    parts = Output.all(k3s.endpoint, k3s.admin.ca_certificate, k3s.admin.certificate, k3s.admin.key)
    return parts.apply(lambda known: render(*known))


def early_provider(scope: Scope, k3s: StartedCluster) -> k8s.Provider:
    """The provider for the add-ons. It waits only for the API, because nodes stay tainted until the CCM runs."""
    return kubernetes_provider(
        scope, "early-kubernetes", admin_kubeconfig(k3s), k3s.cluster_id, adopt=True, depends_on=[k3s.api_reachable]
    )


def workload_provider(scope: Scope, k3s: StartedCluster, after: Sequence[Resource]) -> k8s.Provider:
    """The provider for the user's resources. It waits for `after`, which is all that a cluster needs to run them."""
    if scope.generation:
        forget_on_rebuild(rf"{scope.cluster}(-g\d+)?-kubernetes", current=scope.name("kubernetes"))
    return kubernetes_provider(
        scope,
        "kubernetes",
        admin_kubeconfig(k3s),
        k3s.cluster_id,
        adopt=k3s.blueprint.restore is not None,
        depends_on=[k3s.api_reachable, *after],
        # A destroy deletes this provider before our other resources, so protecting it also stops `destroy
        # --skip-preview`.
        protect=k3s.blueprint.settings.protection,
    )


def in_cluster(provider: k8s.Provider, k3s: StartedCluster) -> ResourceOptions:
    """Options for a resource in the cluster.

    Pulumi does not call the API to delete it when the cluster is deleted too, so a dead cluster blocks no destroy.
    """
    return ResourceOptions(provider=provider, deleted_with=k3s.init_step)
