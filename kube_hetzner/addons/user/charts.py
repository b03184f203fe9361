"""The user's own charts, from the setting `charts`."""

import graphlib
from collections.abc import Collection, Mapping

from pulumi import ResourceOptions
from pulumi_kubernetes.helm.v3 import Release

from ...engine.scope import Scope
from ...engine.stashes import keep
from ...k3s.installation import StartedCluster
from ...settings.model import Chart, UserChart
from ...state import upgrades
from ..helm.chart import HelmChart
from ..helm.hooks import chart_hooks
from ..wanted import CHART_PREFIX


def install_user_charts(
    scope: Scope,
    k3s: StartedCluster,
    charts: Mapping[str, UserChart],
    in_cluster: ResourceOptions,
    taken_over: Collection[str],
    *,
    wait: bool,
) -> list[Release]:
    """Installs the charts. `taken_over` has the end of the logical name of each release that is there already."""
    hooks = chart_hooks(scope, k3s)  # Also with no chart, as Pulumi looks for them if it fails to uninstall the last.
    releases: dict[str, Release] = {}
    for name in graphlib.TopologicalSorter({name: chart.depends_on for name, chart in charts.items()}).static_order():
        chart = charts[name]
        upstream = HelmChart(chart.chart, chart.version, chart.repository or "", chart.namespace or name, name)
        child = CHART_PREFIX + name
        # A Stash says so too, because a refresh with `--run-program` stores the options without seeing the state.
        is_taken_over = child in taken_over or scope.stored.get("Stash", scope.name(f"{child}-taken-over")) is not None
        if is_taken_over:
            keep(scope, f"{child}-taken-over", True, protect=False)
        own = ResourceOptions(
            parent=scope.parent,
            depends_on=[releases[each] for each in chart.depends_on],
            hooks=hooks,
            # We uninstall only what we have installed, so undoing a takeover leaves the release.
            retain_on_delete=is_taken_over or None,
            # After a move to another namespace has failed and been undone, a pending deletion would hit the release.
            delete_before_replace=True,
        )
        reuses_its_name = upgrades.reuses_its_name(scope.stored.get("Release", scope.name(child)))
        given, options = Chart(values=chart.values), in_cluster.merge(own)
        releases[name] = upstream.install(
            scope, child, k3s, given, {}, options, wait=wait, reuses_its_name=reuses_its_name
        )
    return list(releases.values())
