"""The alerts of `addons.monitoring`. They take our way to the webhook, with its format, its outbox and its pauses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...common.watch import MONITORING_NAMESPACE, MONITORING_RELEASE
from ...diagnosis.finding import quote
from ...remote.kube_api import KubeApi
from .ledger import Trouble

_SERVICE = f"/api/v1/namespaces/{MONITORING_NAMESPACE}/services/{MONITORING_RELEASE}-alertmanager:9093"
ALERTS = f"{_SERVICE}/proxy/api/v2/alerts"
_ALWAYS_FIRING = "Watchdog"
_UNIMPORTANT = ("none", "info")


def firing(api: KubeApi) -> dict[str, Trouble]:
    """Returns what Alertmanager would send. It raises unless Prometheus is seen to reach Alertmanager."""
    alerts = api.get(ALERTS) or []
    if not any(each["labels"].get("alertname") == _ALWAYS_FIRING for each in alerts):
        raise OSError(f"Alertmanager lacks the alert {_ALWAYS_FIRING}, which Prometheus sends for as long as it works")
    return troubles_among(alerts)


def troubles_among(alerts: Sequence[Mapping[str, Any]]) -> dict[str, Trouble]:
    """Returns one trouble for each rule and namespace. An alert that is silenced or inhibited is not active."""
    groups: dict[tuple[str, str], list[Mapping[str, Any]]] = {}
    for alert in alerts:
        labels = alert["labels"]
        if alert["status"]["state"] == "active" and labels.get("severity") not in _UNIMPORTANT:
            groups.setdefault((labels.get("alertname", ""), labels.get("namespace", "")), []).append(alert)
    return {quote(f"prometheus {name} {namespace}"): _trouble(name, each) for (name, namespace), each in groups.items()}


def _trouble(name: str, alerts: Sequence[Mapping[str, Any]]) -> Trouble:
    notes = alerts[0]["annotations"]
    said = ": ".join(filter(None, [name, notes.get("description") or notes.get("summary")]))
    more = f" It fires {len(alerts)} times." if alerts[1:] else ""
    runbook = f" Its runbook is {quote(notes['runbook_url'])}" if "runbook_url" in notes else ""
    return Trouble(f"Prometheus reports {quote(said)}.{more}{runbook}")
