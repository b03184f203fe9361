"""Tells of an add-on's upgrade that the user did not ask for by its own settings, such as a newer library's."""

from collections.abc import Iterator, Mapping
from typing import Any

from pulumi import log

from ...engine.outputs import resolved
from ...engine.scope import Scope
from ...settings.model import Chart
from .chart import HelmChart


def announce_upgrade(scope: Scope, child: str, chart: HelmChart, settings: Chart, ours: Mapping[str, Any]) -> None:
    """Logs which of our values, and whether our version, differ from what the release was last given."""
    if not (stored := scope.stored.get("Release", scope.name(child))):
        return

    def tell(known: list[Any]) -> None:
        reasons = [*_changed_paths(known[0], known[1], stored.inputs.get("values"))]
        if not settings.version and stored.inputs.get("version") != chart.version:
            reasons.insert(0, f"the chart {chart.version}")
        if reasons:
            log.info(f"Helm upgrades {chart.chart} for {', '.join(reasons)}, which may restart its pods.", scope.parent)

    resolved([ours, settings.values]).apply(tell)


def _changed_paths(ours: Any, theirs: Any, before: Any, path: str = "") -> Iterator[str]:
    """Yields the paths of our values that have changed, except where the user's values take their place."""
    if not isinstance(ours, Mapping):
        if _without_blanks(ours) != _without_blanks(before):
            yield path
        return
    for key, value in ours.items():
        users = theirs.get(key, {})
        if key not in theirs or (isinstance(users, Mapping) and isinstance(value, Mapping)):
            earlier = before.get(key) if isinstance(before, Mapping) else None
            yield from _changed_paths(value, users, earlier, f"{path}.{key}".lstrip("."))


def _without_blanks(value: Any) -> Any:
    """Leaves out nulls and empty collections, as the provider may before it stores the values."""
    if isinstance(value, Mapping):
        pairs = ((key, _without_blanks(each)) for key, each in value.items())
        return {key: each for key, each in pairs if each is not None} or None
    return [*map(_without_blanks, value)] or None if isinstance(value, list) else value
