"""Sends the alerts that wait, and calls the heartbeat."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..settings import WatchSettings
from . import curl
from .ledger import Alert, AlertLedger
from .messages import format_of, message_for

MOST_AT_ONCE, SECONDS_BETWEEN_MESSAGES = 10, 1  # Slack takes one message a second.


def send(alert: Alert, settings: WatchSettings) -> None:
    assert settings.webhook
    body, headers = message_for(alert, settings.cluster, settings.format or format_of(settings.webhook))
    _call(settings.webhook, [("data-raw", body), *(("header", f"{name}: {value}") for name, value in headers.items())])


def call_heartbeat(url: str) -> None:
    _call(url, [])


def deliver(ledger: AlertLedger, settings: WatchSettings, save: Callable[[AlertLedger], None]) -> None:
    """Sends the outbox in its order, until an alert fails. An alert is taken out only once the receiver has it."""
    for number, alert in enumerate(ledger.outbox[:MOST_AT_ONCE]):
        time.sleep(SECONDS_BETWEEN_MESSAGES if number else 0)
        try:
            send(alert, settings)
        except OSError as error:
            save(replace(ledger, failure=str(error)))
            raise
        ledger = replace(ledger, outbox=ledger.outbox[1:], failure="")
        save(ledger)


def _call(url: str, options: Iterable[tuple[str, str]]) -> None:
    """Makes a request. A redirect is a failure, as following it would drop the message. The reply may quote the URL."""
    status, _ = curl.request(url, [*options, ("output", "/dev/null")])
    if not 200 <= status < 300:
        raise OSError(f"it answers with the status {status}")
