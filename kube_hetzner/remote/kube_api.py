"""A client for the Kubernetes API. The control planes run it too, so it uses only Python 3.8's standard library."""

from __future__ import annotations

import contextlib
import http.client
import json
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import Any

TIMEOUT_SECONDS = 20
JSON = "application/json"


class KubeApi:
    """Every failure is an OSError."""

    def __init__(self, endpoint: str, context: ssl.SSLContext, seconds: int = TIMEOUT_SECONDS) -> None:
        self.endpoint, self._context, self._seconds = endpoint, context, seconds

    def get(self, path: str, *, accept: str = JSON, seconds: int | None = None) -> Any:
        """Returns the object at the path, or None if there is no such object."""
        return self._send("GET", path, {"Accept": accept}, seconds=seconds)

    def items(self, path: str, *, only_metadata: bool = False) -> list[dict[str, Any]]:
        accept = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}" if only_metadata else JSON
        return list((self.get(path, accept=accept) or {}).get("items") or [])

    def text(self, path: str) -> str:
        """Returns an answer that is no object, such as a pod's log."""
        with urllib.request.urlopen(self.endpoint + path, timeout=self._seconds, context=self._context) as reply:
            return str(reply.read().decode(errors="replace"))

    def create(self, path: str, thing: Mapping[str, Any]) -> Any:
        return self._send("POST", path, {"Content-Type": JSON}, json.dumps(thing).encode())

    def patch(self, path: str, changes: Mapping[str, Any]) -> Any:
        """Returns the object as it is now, or None. With a `resourceVersion`, it fails if the object has changed."""
        return self._send("PATCH", path, {"Content-Type": "application/merge-patch+json"}, json.dumps(changes).encode())

    def delete(self, path: str, *, uid: str | None = None, at_once: bool = False) -> None:
        """With `uid`, it fails for another object that has taken the name. `at_once` waits for no kubelet."""
        options = {**({"preconditions": {"uid": uid}} if uid else {}), **({"gracePeriodSeconds": 0} if at_once else {})}
        self._send("DELETE", path, {"Content-Type": JSON}, json.dumps(options).encode() if options else None)

    def _send(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None = None, seconds: int | None = None
    ) -> Any:
        request = urllib.request.Request(self.endpoint + path, body, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=seconds or self._seconds, context=self._context) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            if error.code == http.HTTPStatus.NOT_FOUND:
                return None
            with contextlib.suppress(OSError, ValueError, KeyError):
                error.msg = json.load(error)["message"]
            raise
        except (http.client.HTTPException, json.JSONDecodeError) as error:
            raise OSError(f"the answer to {method} {path} was cut short: {error!r}") from None
