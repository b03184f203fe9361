"""Lets a hook make requests of the cluster's API."""

from collections.abc import Callable

import pulumi

from ..engine.sdk import value_of
from ..engine.threads import in_thread
from ..k3s.installation import StartedCluster
from .cluster_api import ClusterApi
from .connection import admin_kubeconfig


async def with_cluster_api(k3s: StartedCluster, work: Callable[[ClusterApi], None]) -> None:
    """Runs `work` with the API. It ignores a failure, as the provider comes next and reports it better."""
    kubeconfig = await value_of(admin_kubeconfig(k3s))
    assert kubeconfig
    try:
        await in_thread(lambda: work(ClusterApi(kubeconfig)))
    except OSError as error:
        pulumi.log.debug(f"a request to the cluster's API failed: {error}")
