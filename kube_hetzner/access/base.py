"""The base of every component that gives access to a cluster: its kubeconfig, provider and id."""

import pulumi
import pulumi_kubernetes as k8s
from pulumi import Output, ResourceOptions

from ..engine.sdk import repair_transforms


class Access(pulumi.ComponentResource):
    kubeconfig: Output[str]
    """Secret. The kubeconfig, as YAML text."""
    provider: k8s.Provider
    """What uses this provider is created once the cluster can run it."""
    cluster_id: Output[str]
    """From the CA: changes when, and only when, the cluster is a new one."""

    def __init__(self, kind: str, name: str, props: None, opts: ResourceOptions | None) -> None:
        repair_transforms()
        super().__init__(kind, name, props, opts)

    @property
    def resource_options(self) -> ResourceOptions:
        return ResourceOptions(provider=self.provider)
