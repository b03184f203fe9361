"""One check of the cluster: the problems that `status` would name, and those that Prometheus reports."""

from __future__ import annotations

import shlex

from ...common.watch import MONITORING_NAMESPACE, MONITORING_RELEASE
from ...diagnosis import diagnose
from ...diagnosis.backups import FAILING
from ...diagnosis.commands import our_arguments, pulumi_arguments
from ...diagnosis.facts import BucketFault
from ...diagnosis.finding import Case, Level, Repair, problem, quote
from ...diagnosis.unknowns import has_asked_kubernetes
from ...remote.kube_api import KubeApi
from ..settings import WatchSettings
from . import prometheus
from .ledger import Check, Trouble, subject_of
from .survey import recorded_in, survey_from_here

# The bucket may have a bad moment, and Prometheus moves with its volume when its node is drained.
PATIENCE_SECONDS = 600


class Checker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._silent_since: dict[str, float] = {}

    def check(self, api: KubeApi, settings: WatchSettings, now: float) -> tuple[Check, bool]:
        """Returns the check, and whether Kubernetes has answered every question."""
        recorded, survey = recorded_in(settings), survey_from_here(api, settings, self._name, now)
        findings, silent = diagnose(recorded, survey), {}
        bucket, of_prometheus = survey.bucket, {}
        if isinstance(bucket, BucketFault) and not (bucket.has_bad_keys or bucket.is_missing):
            silent["bucket"] = f"{FAILING} the bucket does not answer {self._name}: {quote(bucket.message)}."
        if any(each[:2] == (MONITORING_NAMESPACE, MONITORING_RELEASE) for each in recorded.releases):
            try:
                of_prometheus = prometheus.firing(api)
            except OSError as error:
                silent["prometheus"] = f"Prometheus sends no alerts: {quote(str(error))}."

        self._silent_since = {source: self._silent_since.get(source, now) for source in silent}
        lasting = [source for source, since in self._silent_since.items() if now >= since + PATIENCE_SECONDS]
        findings += [problem(silent[source]) for source in lasting]
        troubles = {
            subject_of(each): Trouble(each.text, each.repair and command_for(each.repair, settings.stack))
            for each in findings
            if each.level == Level.PROBLEM or each.has_a_deadline
        }
        has_asked = has_asked_kubernetes(Case(recorded, survey))
        return Check({**troubles, **of_prometheus}, has_asked and len(lasting) == len(silent)), has_asked


def command_for(repair: Repair | None, stack: str) -> str:
    """Returns the command for a repair. `status` prints those that depend on the stack's file."""
    if repair and (arguments := pulumi_arguments(repair)):
        return shlex.join(["pulumi", *arguments, "-s", stack])
    return shlex.join(["kube-hetzner", "-s", stack, *((repair and our_arguments(repair)) or ["status"])])
