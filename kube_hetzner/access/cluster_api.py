"""The few requests that the gate and our hooks make of the cluster's API, as its administrator."""

import http.client
import json
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any

import pulumi

from ..engine.sdk import value_of
from ..engine.threads import in_thread
from ..k3s.installation import StartedCluster
from .connection import admin_kubeconfig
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

    def create(self, path: str, thing: Mapping[str, Any]) -> None:
        self._send("POST", path, {"Content-Type": JSON}, json.dumps(thing).encode())

    def patch(self, path: str, changes: Mapping[str, Any]) -> None:
        self._send("PATCH", path, {"Content-Type": "application/merge-patch+json"}, json.dumps(changes).encode())

    def delete(self, path: str) -> None:
        self._send("DELETE", path, {})

    def _send(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None = None, seconds: int = TIMEOUT_SECONDS
    ) -> Any:
        request = urllib.request.Request(self.endpoint + path, body, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=seconds, context=self._context) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            if error.code != http.HTTPStatus.NOT_FOUND:
                raise
            return None
        except (http.client.HTTPException, json.JSONDecodeError) as error:
            raise OSError(f"the answer to {method} {path} was cut short: {error!r}") from None


async def with_cluster_api(k3s: StartedCluster, work: Callable[[ClusterApi], None]) -> None:
    """Runs `work` with the API. It ignores a failure, as the provider comes next and reports it better."""
    kubeconfig = await value_of(admin_kubeconfig(k3s))
    assert kubeconfig
    try:
        await in_thread(lambda: work(ClusterApi(kubeconfig)))
    except OSError as error:
        pulumi.log.debug(f"a request to the cluster's API failed: {error}")
