"""Lets one control plane act at a time. Another takes over once the leader has not renewed its Lease for a while."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from datetime import datetime, timezone

from ..common.watch import LEASES, RECORD_LABEL
from ..remote.kube_api import KubeApi

LEASE_SECONDS, SECONDS_BETWEEN_TRIES = 15, 3
# A leader that cannot renew its Lease stops acting well before another may begin.
LEADING_SECONDS = 10


class Leadership:
    """It goes by how long this machine has seen the Lease unchanged, so the machines' clocks need not agree."""

    def __init__(self, lease: str, holder: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._lease, self._holder, self._clock = lease, holder, clock
        self._version, self._seen_at, self._leads_until = "", 0.0, 0.0

    @property
    def is_held(self) -> bool:
        return self._clock() < self._leads_until

    def campaign_in_background(self, connect: Callable[[], KubeApi]) -> None:
        def repeat() -> None:
            while True:
                with contextlib.suppress(OSError):  # The API is down, or another control plane was quicker.
                    self.campaign(connect())
                time.sleep(SECONDS_BETWEEN_TRIES)

        threading.Thread(target=repeat, daemon=True).start()

    def campaign(self, api: KubeApi) -> None:
        began, now = self._clock(), f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S.%fZ}"
        spec = {"holderIdentity": self._holder, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now}
        if not (found := api.get(f"{LEASES}/{self._lease}")):
            api.create(LEASES, {"metadata": {"name": self._lease, "labels": {RECORD_LABEL: "true"}}, "spec": spec})
        else:
            version = found["metadata"]["resourceVersion"]
            if version != self._version:
                self._version, self._seen_at = version, self._clock()
            if found["spec"].get("holderIdentity") != self._holder and began < self._seen_at + LEASE_SECONDS:
                return
            api.patch(f"{LEASES}/{self._lease}", {"metadata": {"resourceVersion": version}, "spec": spec})
        self._leads_until = began + LEADING_SECONDS
