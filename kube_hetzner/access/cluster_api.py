"""The few requests that the gate, our hooks and the command make of the cluster's API, as its administrator."""

import contextlib
import http.client
import json
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import Any

from .kubeconfig import Kubeconfig

TIMEOUT_SECONDS = 20
JSON = "application/json"


class ClusterApi:
    """Every failure is an OSError."""

    def __init__(self, kubeconfig: str) -> None:
        read = Kubeconfig.read(kubeconfig)
        self.endpoint, self._context = read.cluster["server"], read.tls_context()

    def get(self, path: str, *, accept: str = JSON, seconds: int = TIMEOUT_SECONDS) -> Any:
        """Returns the object at the path, or None if there is no such object."""
        return self._send("GET", path, {"Accept": accept}, seconds=seconds)

    def items(self, path: str, *, only_metadata: bool = False) -> list[dict[str, Any]]:
        accept = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}" if only_metadata else JSON
        return list((self.get(path, accept=accept) or {}).get("items") or [])

    def text(self, path: str) -> str:
        """Returns an answer that is no object, such as a pod's log."""
        with urllib.request.urlopen(self.endpoint + path, timeout=TIMEOUT_SECONDS, context=self._context) as reply:
            return str(reply.read().decode(errors="replace"))

    def create(self, path: str, thing: Mapping[str, Any]) -> None:
        self._send("POST", path, {"Content-Type": JSON}, json.dumps(thing).encode())

    def patch(self, path: str, changes: Mapping[str, Any]) -> None:
        self._send("PATCH", path, {"Content-Type": "application/merge-patch+json"}, json.dumps(changes).encode())

    def delete(self, path: str, *, uid: str | None = None) -> None:
        """With `uid`, it fails for another object that has taken the name meanwhile."""
        options = json.dumps({"preconditions": {"uid": uid}}).encode() if uid else None
        self._send("DELETE", path, {"Content-Type": JSON}, options)

    def _send(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None = None, seconds: int = TIMEOUT_SECONDS
    ) -> Any:
        request = urllib.request.Request(self.endpoint + path, body, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=seconds, context=self._context) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            if error.code == http.HTTPStatus.NOT_FOUND:
                return None
            with contextlib.suppress(OSError, ValueError, KeyError):
                error.msg = json.load(error)["message"]
            raise
        except (http.client.HTTPException, json.JSONDecodeError) as error:
            raise OSError(f"the answer to {method} {path} was cut short: {error!r}") from None
