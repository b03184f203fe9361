"""The service `kube-hetzner-alerts`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, replace

from ...common.watch import ALERTS, HEALING, SILENCE
from ...remote.controller.facts import is_ready
from ...remote.kube_api import KubeApi
from ..healing.ledger import HealingLedger
from ..here import keep, own_api, own_name, recall
from ..pauses import in_force, read_pauses
from ..records import SharedRecord
from ..service import WatchService, log
from ..settings import WatchSettings, read_settings
from .checks import Checker
from .delivery import call_heartbeat, deliver, send
from .ledger import TEST, Alert, AlertLedger, Check, after_checks, after_deeds, is_unconfirmed
from .outage import check_without_api
from .survey import publish_inspection

SECONDS_BETWEEN_CHECKS, SECONDS_TO_CONFIRM = 55, 15  # With the time between two rounds, the first is a minute.
SECONDS_AFTER_A_PAUSE = 45  # An `up` deletes the old servers last, and pods may still be starting.
SECONDS_TO_RESTART = 60  # An API that is down for less is being restarted, as for new certificates.
SECONDS_AFTER_A_FAILURE = 30
_NO_CHECK = Check({}, is_complete=False)


class Alerter(WatchService):
    def __init__(self) -> None:
        super().__init__(ALERTS)
        self._checker, self._earlier = Checker(self.name), _NO_CHECK
        self._ready_nodes: set[str] = set()
        self._next_check = self._next_delivery = self._quiet_until = 0.0
        self._last_answer = time.time()

    def work(self) -> None:
        api = own_api()
        try:
            settings = read_settings(api)
            pauses = read_pauses(api, settings.drain_timeout)
        except OSError:
            self._work_without_api()
            raise
        now = self._last_answer = time.time()
        keep("settings", asdict(replace(settings, hetzner=None, bucket=None)))
        keep("pauses", pauses)
        is_silenced = self._note_pauses(in_force(pauses, now), now)
        self._tell_of_the_api(settings, Check({}), now, is_silenced=is_silenced)
        if self.leadership.is_held:
            self._lead(api, settings, now, is_silenced=is_silenced)
        elif now >= self._next_check:
            self._earlier, self._ready_nodes, self._next_check = _NO_CHECK, set(), now + SECONDS_BETWEEN_CHECKS
            publish_inspection(api, settings, self.name, now)

    def _lead(self, api: KubeApi, settings: WatchSettings, now: float, *, is_silenced: bool) -> None:
        record = SharedRecord(api, ALERTS)
        stored = record.ledger(settings.identity)
        ledger = before = AlertLedger.read(stored, now)
        ready = {node["metadata"]["name"] for node in api.items("/api/v1/nodes") if is_ready(node)}
        is_first_sign = ready != self._ready_nodes and not is_unconfirmed(ledger, self._earlier)
        if now >= self._next_check or is_first_sign:
            self._ready_nodes = ready
            ledger = self._check(api, settings, ledger, now)
        if not settings.webhook:
            return
        if settings.heals:
            ledger = after_deeds(ledger, HealingLedger.read(SharedRecord(api, HEALING).ledger(settings.identity)).deeds)

        def save(changed: AlertLedger) -> None:
            if not self.leadership.is_held:
                raise OSError("this control plane is no longer the leader")
            record.save_ledger(settings.identity, changed.as_json())

        is_sending = bool(ledger.outbox) and not is_silenced and now >= self._next_delivery
        if ledger != before or not stored or is_sending:
            save(ledger)
        if is_sending:
            # An alert that has gone out is noted even if the Lease has run out meanwhile.
            self._deliver(ledger, settings, lambda rest: record.save_ledger(settings.identity, rest.as_json()))

    def _check(self, api: KubeApi, settings: WatchSettings, ledger: AlertLedger, now: float) -> AlertLedger:
        self._next_check = now + SECONDS_TO_CONFIRM
        check, has_asked = self._checker.check(api, settings, now)
        if has_asked and settings.heartbeat:
            try:
                call_heartbeat(settings.heartbeat)
            except OSError as error:
                log(f"The heartbeat has failed: {error}")
        if now < self._quiet_until or not settings.webhook:
            self._earlier, self._next_check = _NO_CHECK, now + SECONDS_BETWEEN_CHECKS
            return ledger
        ledger, self._earlier = after_checks(ledger, self._earlier, check, now), check
        if not is_unconfirmed(ledger, check):
            self._next_check = now + SECONDS_BETWEEN_CHECKS
        return ledger

    def _work_without_api(self) -> None:
        now, self._earlier = time.time(), _NO_CHECK
        if not (kept := recall("settings")):
            return
        settings = WatchSettings(**kept)
        is_silenced = self._note_pauses(in_force(recall("pauses") or {}, now), now)
        is_due = now >= max(self._last_answer + SECONDS_TO_RESTART, self._quiet_until)
        check = check_without_api(settings, self.name) if is_due else _NO_CHECK
        self._tell_of_the_api(settings, check, now, is_silenced=is_silenced)

    def _tell_of_the_api(self, settings: WatchSettings, check: Check, now: float, *, is_silenced: bool) -> None:
        """Tells of an outage of the API, and of its end. The ledger for that is on this machine's disk."""
        if not settings.webhook:
            return
        ledger = after_checks(AlertLedger.read(recall("outage"), now), check, check, now)
        keep("outage", ledger.as_json())
        if ledger.outbox and not is_silenced and now >= self._next_delivery:
            self._deliver(ledger, settings, lambda rest: keep("outage", rest.as_json()))

    def _note_pauses(self, pauses: set[str], now: float) -> bool:
        """Returns whether the alerts are silenced. In other pauses, the alerts that wait are still sent."""
        if pauses:
            self._quiet_until = now + (SECONDS_AFTER_A_PAUSE if pauses - {SILENCE} else 1)
        return SILENCE in pauses

    def _deliver(self, ledger: AlertLedger, settings: WatchSettings, save: Callable[[AlertLedger], None]) -> None:
        try:
            deliver(ledger, settings, save)
        except OSError as error:
            self._next_delivery = time.time() + SECONDS_AFTER_A_FAILURE
            log(f"An alert could not be sent, and waits: {error}")


def send_a_test() -> None:
    settings = read_settings(own_api())
    if settings.webhook:
        try:
            send(Alert(TEST, f"This is a test, sent by {own_name()}.", None, time.time()), settings)
        except OSError as error:
            raise OSError(f"The webhook has not taken the alert: {error}.") from None
        print("The webhook has taken the alert.")
    if settings.heartbeat:
        try:
            call_heartbeat(settings.heartbeat)
        except OSError as error:
            raise OSError(f"The heartbeat has failed: {error}.") from None
        print("The heartbeat has answered.")
