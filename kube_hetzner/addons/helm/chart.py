"""Installs an add-on's chart, with the user's values over ours."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pulumi import Output, Resource, ResourceOptions
from pulumi_kubernetes.helm import v3 as helm

from ...common.names import ADDON_RELEASES, OUR_PREFIX
from ...engine.outputs import resolved
from ...engine.reruns import keep_until
from ...engine.scope import Scope
from ...engine.stashes import keep
from ...k3s.installation import StartedCluster
from ...settings.model import Chart

HETZNER_CHARTS = "https://charts.hetzner.cloud"
TIMEOUT_SECONDS = 600


# This value marks a Helm release as one of our add-ons, for charts in which none of our other values does.
MARK = {f"{OUR_PREFIX}addon": "true"}


@dataclass(frozen=True)
class HelmChart:
    """A chart with its version and repository, for an add-on or from the user's setting `charts`."""

    chart: str | Output[str]
    version: str
    repository: str | Output[str]
    namespace: str
    release: str | None = None  # The release is named after the chart if this is not set.

    @classmethod
    def of_addon(cls, addon: str, version: str, repository: str) -> Self:
        namespace, name = ADDON_RELEASES[addon]
        return cls(name, version, repository, namespace)

    def install(
        self,
        scope: Scope,
        child: str,
        k3s: StartedCluster,
        settings: Chart,
        values: Mapping[str, Any],
        opts: ResourceOptions,
        *,
        wait: bool = True,
        reuses_its_name: bool = False,
    ) -> helm.Release:
        assert opts.provider
        source = Output.all(settings.chart or self.chart, settings.repository or self.repository)
        wanted: dict[str, Any] = {
            "chart": source.apply(lambda known: _address(*known)),
            "repository_opts": source.apply(lambda known: _repository(*known)),
            "version": settings.version or self.version,
            "values": merge(values, settings.values),
        }
        return helm.Release(
            scope.name(child),
            name=self.release or self.chart,
            namespace=self.namespace,
            create_namespace=self.namespace != "kube-system",
            **wanted,
            description=_describe_edit(scope, child, k3s, wanted, after=opts.provider),
            replace=reuses_its_name or None,
            skip_await=not wait,
            timeout=TIMEOUT_SECONDS,
            max_history=10,
            opts=opts,
        )


def _describe_edit(scope: Scope, child: str, k3s: StartedCluster, wanted: Any, after: Resource) -> Output[str | None]:
    """Returns a release's description, which is new with every change of `wanted`, even a change back.

    Pulumi does not record an upgrade in which it is killed. If the edit is then undone, this is the only difference
    that it sees, and for which it upgrades the release again. A release that was never edited has no description.
    """
    # The token keeps a short secret among the values from being guessed by the trigger's hash.
    trigger = resolved([wanted, k3s.token]).apply(lambda known: json.dumps(known, sort_keys=True, default=vars))
    edit, _ = keep_until(scope, f"{child}-edit", secrets.token_hex(4), trigger, secret=False, after=[after])
    first = keep(scope, f"{child}-edit-first", edit, protect=False).output
    return Output.all(edit, first).apply(lambda known: None if known[0] == known[1] else f"Edit {known[0]}")


def _address(chart: str, repository: str) -> str:
    return f"{repository}/{chart}" if repository.startswith("oci://") and "://" not in chart else chart


def _repository(chart: str, repository: str) -> Any:
    return None if "://" in _address(chart, repository) else helm.RepositoryOptsArgs(repo=repository)


def merge(ours: Any, theirs: Any) -> Any:
    """Merges as Helm does: mappings key by key, and anything else whole. Outputs may stand at any depth."""
    if not isinstance(ours, Mapping):
        return theirs
    if isinstance(theirs, Output):
        return theirs.apply(lambda known: Output.from_input(merge(ours, known)))
    if not isinstance(theirs, Mapping):
        return theirs
    return {**ours, **{key: merge(ours.get(key), value) for key, value in theirs.items()}}


def restart_with(token: Output[str]) -> dict[str, Output[str]]:
    """Returns annotations that restart a pod for a new value that it reads only at its start, such as the token."""
    # A hash of 64 random characters gives nothing away, and a secret would hide the rest of a chart's diff.
    return {
        f"{OUR_PREFIX}token-checksum": Output.unsecret(token.apply(lambda t: hashlib.sha256(t.encode()).hexdigest()))
    }
