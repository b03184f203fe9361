"""The election of a leader among a controller's pods, with the times of client-go's defaults."""

import secrets
import time

from .base import every, now

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
LEASE_SECONDS, RENEW_SECONDS, RETRY_SECONDS = 15, 10, 2


class Election:
    """As in both charts, a lone pod holds none. A leader that stops does not give its lease back."""

    def __init__(self, kube, name, env, stopped=None):
        self._kube, self._name, self._identity = kube, name, secrets.token_hex(8)
        self._is_held, self._seen, self._renewed = env.get("LEADER_ELECT") == "true", (None, 0), None
        if self._is_held:
            every(RETRY_SECONDS, self.campaign, stopped)

    @property
    def is_won(self):
        return not self._is_held or (self._renewed is not None and time.monotonic() < self._renewed + RENEW_SECONDS)

    def campaign(self):
        began, lease = time.monotonic(), self._kube.get(f"{LEASES}/{self._name}")
        spec = {"holderIdentity": self._identity, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now()}
        if not lease:
            taken = self._kube.call("POST", LEASES, {"metadata": {"name": self._name}, "spec": spec}, allow=[409])
        else:
            if lease["spec"] != self._seen[0]:
                self._seen = lease["spec"], began
            is_free = lease["spec"]["holderIdentity"] == self._identity or began > self._seen[1] + LEASE_SECONDS
            taken = is_free and self._kube.call("PUT", f"{LEASES}/{self._name}", lease | {"spec": spec}, allow=[409])
        if taken:
            self._renewed = began
