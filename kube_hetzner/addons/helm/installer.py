"""Puts an add-on's chart or Secret into a cluster whose nodes may still be joining."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pulumi import CustomResource, Input, Output, Resource, ResourceHookBinding, ResourceOptions
from pulumi_kubernetes.helm.v3 import Release

from ...access.connection import early_provider, in_cluster
from ...engine.scope import Scope
from ...k3s.installation import StartedCluster
from ...settings.model import Chart
from .chart import HelmChart
from .hooks import addon_hooks
from .upgrades import announce_upgrade


@dataclass(frozen=True)
class Installer:
    scope: Scope
    k3s: StartedCluster

    @cached_property
    def options(self) -> ResourceOptions:
        """Returns the options of an add-on's resources.

        They are made on first use, so a cluster with no add-ons has no early provider.
        """
        provider = early_provider(self.scope, self.k3s)
        return in_cluster(provider, self.k3s).merge(ResourceOptions(parent=self.scope.parent))

    @cached_property
    def _hooks(self) -> ResourceHookBinding | None:
        return addon_hooks(self.scope, self.k3s)

    def secret(
        self,
        name: str,
        data: Mapping[str, Input[str]],
        *,
        namespace: str = "kube-system",
        after: Sequence[Resource] = (),
        hooks: ResourceHookBinding | None = None,
    ) -> Resource:
        # In a restored cluster, the Secret's fields belong to the stack that made the snapshot, and must be taken over.
        force = {"pulumi.com/patchForce": "true"}
        metadata = {"name": name, "namespace": namespace, "annotations": force}
        # The class `Secret` would load all of Kubernetes' core types, which takes a quarter of the program's time.
        fields = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": Output.secret(data)}
        own = ResourceOptions(depends_on=list(after), additional_secret_outputs=["data", "stringData"], hooks=hooks)
        return CustomResource("kubernetes:core/v1:Secret", self.scope.name(name), fields, self.options.merge(own))

    def release(
        self,
        child: str,
        chart: HelmChart,
        settings: Chart,
        values: Mapping[str, Any],
        *,
        after: Sequence[Resource] = (),
        wait: bool = False,
        hooks: ResourceHookBinding | None = None,
    ) -> Release:
        """Installs a chart. Without `wait`, its pods start when their nodes do, and `wait_for_addons` awaits them."""
        options = self.options.merge(ResourceOptions(depends_on=list(after), hooks=self._hooks))
        options = options.merge(ResourceOptions(hooks=hooks))
        announce_upgrade(self.scope, child, chart, settings, values)
        return chart.install(self.scope, child, self.k3s, settings, values, options, wait=wait)
