"""What the services keep in ConfigMaps, so that another control plane can go on where the leader has stopped."""

from __future__ import annotations

import json
from typing import Any

from ..common.watch import CONFIG_MAPS, RECORD_LABEL
from ..remote.kube_api import KubeApi


class SharedRecord:
    """A ConfigMap as it was read, with JSON for values. It is created if it is missing."""

    def __init__(self, api: KubeApi, name: str) -> None:
        self._api, self._path = api, f"{CONFIG_MAPS}/{name}"
        metadata = {"name": name, "labels": {RECORD_LABEL: "true"}}
        self._stored = api.get(self._path) or api.create(CONFIG_MAPS, {"metadata": metadata})

    @property
    def values(self) -> dict[str, Any]:
        return {key: json.loads(text) for key, text in self._stored.get("data", {}).items()}

    def set(self, key: str, value: object) -> None:
        """Sets a value that has only one writer. None takes it out."""
        self._write({"data": {key: None if value is None else json.dumps(value)}})

    def ledger(self, identity: str) -> dict[str, Any]:
        """Returns what the leaders have noted, unless they were those of the cluster that a snapshot came from."""
        values = self.values
        return dict(values["ledger"]) if values.get("cluster") == identity else {}

    def save_ledger(self, identity: str, ledger: object) -> None:
        """Fails if anybody has written since this was read, so a former leader that wakes up gets no further."""
        data = {"cluster": json.dumps(identity), "ledger": json.dumps(ledger)}
        self._write({"metadata": {"resourceVersion": self._stored["metadata"]["resourceVersion"]}, "data": data})

    def _write(self, changes: dict[str, Any]) -> None:
        if not (stored := self._api.patch(self._path, changes)):
            raise OSError(f"{self._path} has been deleted")
        self._stored = stored
