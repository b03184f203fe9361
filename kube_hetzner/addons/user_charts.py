"""The user's own charts, from the setting `charts`."""

import graphlib
from collections.abc import Mapping

from pulumi import ResourceOptions
from pulumi_kubernetes.helm.v3 import Release

from ..engine.scope import Scope
from ..k3s.installation import StartedCluster
from ..settings.model import Chart, UserChart
from .chart import HelmChart
from .helm_records import clear_records


def install_user_charts(
    scope: Scope, k3s: StartedCluster, charts: Mapping[str, UserChart], in_cluster: ResourceOptions
) -> list[Release]:
    """A release of the same name and namespace is taken over, as after a killed `up` or a restore."""
    hooks = clear_records(scope, k3s, "charts", adopt=True) if charts else None
    releases: dict[str, Release] = {}
    for name in graphlib.TopologicalSorter({name: chart.depends_on for name, chart in charts.items()}).static_order():
        chart = charts[name]
        upstream = HelmChart(chart.chart, chart.version, chart.repository or "", chart.namespace or name, name)
        own = ResourceOptions(
            parent=scope.parent, depends_on=[releases[each] for each in chart.depends_on], hooks=hooks
        )
        releases[name] = upstream.install(
            scope, f"chart-{name}", k3s, Chart(values=chart.values), {}, in_cluster.merge(own)
        )
    return list(releases.values())
