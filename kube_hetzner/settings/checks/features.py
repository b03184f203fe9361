"""Settings that need another beside them."""

import graphlib
from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..model import BootstrapSettings, CertManager, Settings, UserChart
from ..pools import Pool
from ..values.manifests import Identity, identity_of


def restore(settings: Settings | BootstrapSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if not (source := settings.restore):
        return
    if source.file and source.snapshot:
        yield Problem("restore.file", "cannot be set beside restore.snapshot, which names one in a bucket. Keep one.")
    elif source.file and source.s3:
        yield Problem("restore.s3", "is not used with restore.file. Remove one of them.")
    elif not (source.file or source.snapshot):
        yield Problem("restore.snapshot", "is required, unless restore.file is set. Say which snapshot to restore.")
    elif source.snapshot and not (source.s3 or settings.backups.s3):
        message = "is required, unless backups.s3 is set. For a snapshot on this machine, set restore.file instead."
        yield Problem("restore.s3", message)


def issuer(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    return check_issuer(settings.addons.cert_manager, "addons.cert_manager")


def check_issuer(settings: CertManager, path: str) -> Iterator[Problem]:
    if settings.acme_email and not settings.enabled:
        yield Problem(f"{path}.acme_email", f"needs cert-manager. Set {path}.enabled to true.")
    if settings.acme_staging and not settings.acme_email:
        yield Problem(
            f"{path}.acme_staging", f"is a setting of the issuer, which needs {path}.acme_email. Set that too."
        )


def protection(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if settings.protect_at_hetzner and not settings.protect:
        message = "needs protect, or a destroy would delete the workers and then fail. Turn both on, or both off."
        yield Problem("protect_at_hetzner", message)


def alerts(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if settings.alerts.format and settings.alerts.webhook is None:
        yield Problem("alerts.webhook", "is not set, so no alert is sent. Set it, or remove alerts.format.")


def manifests(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    holders: dict[Identity, str] = {}
    for name, manifest in settings.manifests.items():
        for identity in map(identity_of, manifest.objects):
            if identity in holders:
                yield Problem(f"manifests.{name}", f"repeats {identity}, from manifests.{holders[identity]}. Keep one.")
            holders[identity] = name


def charts(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    for name, chart in settings.charts.items():
        if chart.repository is None and isinstance(chart.chart, str) and "://" not in chart.chart:
            yield Problem(f"charts.{name}.repository", "is required, unless chart is an oci:// address.")
        elif _ignores_its_repository(chart):
            yield Problem(f"charts.{name}.repository", "is not used, as chart has another address. Keep one.")
        for other in sorted(set(chart.depends_on) - settings.charts.keys()):
            yield Problem(
                f"charts.{name}.depends_on",
                f"there is no chart {other!r}. Name one in charts; the add-ons come first anyway.",
            )
    try:
        graphlib.TopologicalSorter({name: chart.depends_on for name, chart in settings.charts.items()}).prepare()
    except graphlib.CycleError as cycle:
        yield Problem("charts", f"these wait for each other: {', '.join(cycle.args[1][1:])}. Remove a depends_on.")


def _ignores_its_repository(chart: UserChart) -> bool:
    if not (isinstance(chart.chart, str) and isinstance(chart.repository, str)):
        return False
    return "://" in chart.chart and not chart.chart.startswith(f"{chart.repository}/")
