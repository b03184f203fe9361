"""The service `kube-hetzner-healing`."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...common.watch import HEALING
from ...inspection.machines import ClusterMachine
from ...remote.kube_api import KubeApi
from ..here import own_api
from ..nodes import WatchedNode, watched_nodes
from ..pauses import planned_change, read_pauses
from ..power import hetzner_of, power_of
from ..records import SharedRecord
from ..service import WatchService, log
from ..settings import WatchSettings, read_settings
from . import addresses, kubernetes, probes
from .decisions import Remedy, Situation, decide, to_ask_about, why_to_hold_still
from .ledger import Deed, HealingLedger

# A sick node is asked about at most 360 times in an hour, of the 3,600 requests that Hetzner allows a project.
SECONDS_BETWEEN_STEPS = 10
SECONDS_BETWEEN_LOOKS_AT_AN_ADDRESS = 60


class Healer(WatchService):
    def __init__(self) -> None:
        super().__init__(HEALING)
        self._next_step = 0.0
        # By the purpose of each Floating IP: since when each node fails its check, and when Hetzner was last asked.
        self._failing_since: dict[str, dict[str, float]] = {}
        self._last_look: dict[str, tuple[set[str], float]] = {}

    def work(self) -> None:
        if not self.leadership.is_held:
            self._failing_since.clear()
            return
        api = own_api()
        settings = read_settings(api)
        if not settings.heals:
            return
        for address in settings.floating_ips:
            # Hetzner's refusal to move an address must not keep pods on a dead node.
            try:
                self._look_after_address(api, settings, address)
            except OSError as error:
                log(f"The Floating IP for {address['purpose']} could not be looked after: {error}")
        if time.monotonic() >= self._next_step:
            self._next_step = time.monotonic() + SECONDS_BETWEEN_STEPS
            self._look_after_nodes(api, settings)

    def _look_after_nodes(self, api: KubeApi, settings: WatchSettings) -> None:
        record, now = SharedRecord(api, HEALING), time.time()
        ledger = HealingLedger.read(record.ledger(settings.identity))
        attachments, listed = kubernetes.attachments_of_hetzner(api), api.items("/api/v1/nodes")
        nodes = watched_nodes(settings.machines, listed, now)
        known = [*(node.name for node in nodes), *(each["metadata"]["name"] for each in listed)]
        nodes += kubernetes.vanished_nodes(attachments, known)
        pause = planned_change(read_pauses(api, settings.drain_timeout), now)
        situation = Situation(now, nodes, pause, occupied=set(kubernetes.occupied(api, nodes, attachments)))

        asked = [node.machine for node in to_ask_about(ledger, situation)]
        spared = [each.name for each in asked if each.is_control_plane and probes.is_spared_by_etcd(each.name)]
        power = {each.name: power_of(each, settings) for each in asked}
        after, remedy, node = decide(ledger, replace(situation, power=power, spared_by_etcd=spared))
        if remedy or after != ledger:
            self._note(api, settings, record, ledger, after)
        if remedy and node:
            _carry_out(api, settings, remedy, node)

    def _look_after_address(self, api: KubeApi, settings: WatchSettings, address: Mapping[str, Any]) -> None:
        purpose, path = address["purpose"], f"floating_ips/{address['id']}"
        failing_for = self._check(purpose, [each for each in settings.machines if each.name in address["nodes"]])
        failed, (looked_for, looked_at) = addresses.failed_nodes(failing_for), self._last_look.get(purpose, (set(), 0))
        if not failed or (failed == looked_for and time.monotonic() < looked_at + SECONDS_BETWEEN_LOOKS_AT_AN_ADDRESS):
            return

        record, now = SharedRecord(api, HEALING), time.time()
        nodes = watched_nodes(settings.machines, api.items("/api/v1/nodes"), now)
        if why_to_hold_still(nodes, planned_change(read_pauses(api, settings.drain_timeout), now)):
            self._failing_since.pop(purpose)
            return
        self._last_look[purpose] = failed, time.monotonic()
        hetzner, ledger = hetzner_of(settings), HealingLedger.read(record.ledger(settings.identity))
        if not (found := (hetzner.call("GET", path) or {}).get("floating_ip")):
            return
        candidates = [node for node in nodes if node.name in address["nodes"]]
        if node := addresses.successor(candidates, found["server"], failing_for, ledger, now):
            del self._last_look[purpose]  # The next round sees whether it has moved.
            text = f"The Floating IP {found['ip']} is moved to {node.machine.key}, as its holder has stopped serving."
            self._note(api, settings, record, ledger, ledger.noting(Deed(now, node.name, addresses.MOVED, text)))
            hetzner.act(f"{path}/actions/assign", {"server": node.machine.server_id})

    def _check(self, purpose: str, machines: Sequence[ClusterMachine]) -> dict[str, float]:
        """Returns for how many seconds each node has failed its check."""
        earlier, began = self._failing_since.get(purpose, {}), time.monotonic()
        failing = {name: earlier.get(name, began) for name in probes.not_serving(purpose, machines)}
        self._failing_since[purpose] = failing
        return {name: time.monotonic() - since for name, since in failing.items()}

    def _note(
        self, api: KubeApi, settings: WatchSettings, record: SharedRecord, before: HealingLedger, after: HealingLedger
    ) -> None:
        """Stores what is about to be done. It raises if this control plane may no longer do it."""
        if not self.leadership.is_held:
            raise OSError("this control plane is no longer the leader")
        record.save_ledger(settings.identity, after.as_json())
        for deed in (each for each in after.deeds if each not in before.deeds):
            log(deed.text)
            with contextlib.suppress(OSError):
                kubernetes.record_event(api, deed, self.name)


def _carry_out(api: KubeApi, settings: WatchSettings, remedy: Remedy, node: WatchedNode) -> None:
    """Waits for no action of Hetzner's. The next step goes by what has become of the server."""
    if remedy in (Remedy.POWER_OFF, Remedy.POWER_ON):
        action = "poweroff" if remedy == Remedy.POWER_OFF else "poweron"
        hetzner_of(settings).call("POST", f"servers/{node.machine.server_id}/actions/{action}")
    elif remedy == Remedy.RELEASE:
        kubernetes.release(api, node.name)
    else:
        kubernetes.set_mark(api, node.name, is_wanted=remedy == Remedy.MARK)
