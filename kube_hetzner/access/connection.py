"""The kubeconfig of a cluster that this program installs, and the Kubernetes providers that use it."""

from collections.abc import Sequence

import pulumi
import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from ..engine.scope import Scope
from ..k3s.installation import StartedCluster
from ..state.names import PROVIDER
from .kubeconfig import Kubeconfig, certificate_user
from .provider import kubernetes_provider
from .reachability import once_it_answers
from .rebuilds import forget_on_rebuild

EARLY = "early-kubernetes"
_OUTAGES = "# Outages so far: "


def admin_kubeconfig(k3s: StartedCluster) -> Output[str]:
    def render(server: str, ca: str, certificate: str, key: str) -> str:
        user = certificate_user(certificate, key)
        return str(Kubeconfig.of(k3s.scope.cluster, server=server, ca_certificate=ca, user=user))

    parts = Output.all(k3s.endpoint, k3s.admin.ca_certificate, k3s.admin.certificate, k3s.admin.key)
    return parts.apply(lambda known: render(*known))


def stored_kubeconfigs(scope: Scope) -> list[str]:
    """Returns the kubeconfigs that this generation's providers had in the last run. A new cluster has none."""
    return list(dict.fromkeys(filter(None, (_stored_kubeconfig(scope, child) for child in (EARLY, PROVIDER)))))


def early_provider(scope: Scope, k3s: StartedCluster) -> k8s.Provider:
    """Makes the add-ons' provider. It waits only for the API, because nodes stay tainted until the CCM runs."""
    return _provider(scope, EARLY, k3s, [k3s.api_reachable], adopt=True)


def workload_provider(scope: Scope, k3s: StartedCluster, after: Sequence[Resource]) -> k8s.Provider:
    """Makes the provider for the user's resources. It waits for `after`: all that a cluster needs to run them."""
    if scope.generation:
        forget_on_rebuild(rf"{scope.cluster}(-g\d+)?-{PROVIDER}", current=scope.name(PROVIDER))
    return _provider(scope, PROVIDER, k3s, [k3s.api_reachable, *after], adopt=k3s.blueprint.restore is not None)


def _provider(scope: Scope, child: str, k3s: StartedCluster, after: list[Resource], *, adopt: bool) -> k8s.Provider:
    # `up --refresh` starts the provider before the program. If the API was silent then, that provider goes on skipping
    # it, even once this `up` has repaired it. A changed comment in its kubeconfig has Pulumi start it anew.
    stored = _stored_kubeconfig(scope, child) or ""
    outages = int(stored.partition(_OUTAGES)[2] or 0) + (
        k3s.blueprint.api_was_silent and not pulumi.runtime.is_dry_run()
    )
    kubeconfig = Output.concat(admin_kubeconfig(k3s), f"{_OUTAGES}{outages}\n" if outages else "")
    kubeconfig = once_it_answers(scope, kubeconfig, after)
    # The stack that made a snapshot stays an owner of its objects' fields, even once `restore` has been taken out.
    earlier = scope.stored.get("kubernetes", scope.name(child))
    return kubernetes_provider(
        scope,
        child,
        kubeconfig,
        k3s.cluster_id,
        adopt=adopt,
        overrides_owners=bool(earlier and earlier.inputs.get("enablePatchForce")),
        reads_helm_repositories=child == PROVIDER,
        depends_on=after,
    )


def _stored_kubeconfig(scope: Scope, child: str) -> str | None:
    provider = scope.stored.get("kubernetes", scope.name(child))
    return str(provider.inputs["kubeconfig"]) if provider else None


def in_cluster(provider: k8s.Provider, k3s: StartedCluster) -> ResourceOptions:
    """Returns the options for a resource in the cluster.

    Pulumi does not call the API to delete it when the cluster is deleted too, so a dead cluster blocks no destroy.
    """
    return ResourceOptions(provider=provider, deleted_with=k3s.init_step)
