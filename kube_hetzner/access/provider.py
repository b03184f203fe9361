"""Kubernetes providers that survive new credentials, a new address and an outage."""

from typing import Unpack

import pulumi_kubernetes as k8s
from pulumi import Input, Output

from ..engine.scope import Options, Scope

# Helm takes a file that does not exist for an empty list. The path is fixed, as it is stored in the state.
NO_REPOSITORIES = "/nonexistent/kube-hetzner/repositories.yaml"


def kubernetes_provider(
    scope: Scope,
    child: str,
    kubeconfig: Output[str],
    cluster_id: Input[str],
    *,
    adopt: bool = False,
    overrides_owners: bool = False,
    reads_helm_repositories: bool = True,
    **options: Unpack[Options],
) -> k8s.Provider:
    """Makes a provider. With `adopt`, it takes over existing objects, as a killed `up` or a snapshot leaves them.

    With that or `overrides_owners`, it changes a field even if another field manager owns it.
    A provider that reads the user's list of Helm repositories fails on every chart if one of them has no cached index.
    """
    without_repositories = k8s.HelmReleaseSettingsArgs(repository_config_path=NO_REPOSITORIES)
    return k8s.Provider(
        scope.name(child),
        kubeconfig=kubeconfig,
        # Without this, a new address would replace the provider and everything that was made with it.
        cluster_identifier=cluster_id,
        # We never set delete_unreachable, because a refresh during an outage would then empty the state.
        skip_update_unreachable=True,
        # A replaced Secret is gone for a moment, and pods that start then fail.
        enable_secret_mutable=True,
        upsert_existing_objects=adopt or None,
        enable_patch_force=adopt or overrides_owners or None,
        helm_release_settings=None if reads_helm_repositories else without_repositories,
        opts=scope.options(**options),
    )
