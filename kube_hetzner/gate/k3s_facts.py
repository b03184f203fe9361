"""What the gate must know of k3s on any machines: the immutable settings, the version, and whether it can be had."""

import contextlib
import functools
import http.client
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from pulumi import Output

from ..access.cluster_api import ClusterApi
from ..access.connection import stored_kubeconfigs
from ..engine.frozen import Frozen
from ..engine.outputs import resolved
from ..engine.scope import Scope
from ..engine.sdk import has_engine, value_of
from ..engine.threads import in_thread
from ..hetzner.api.rest import tls_context
from ..k3s.config.gateway_crds import hands_over_gateway_crds
from ..k3s.config.last_rollout import is_new_minor, last_rollout, wanted_version
from ..lifecycle.versions import minor
from ..remote.controller import removed_apis
from ..settings.model import K3sSettings

DOWNLOAD_CHECK_SECONDS = 5
GATEWAY_GROUP = "gateway.networking.k8s.io"


class Immutable(NamedTuple):
    path: str
    first: Any
    now: Any
    remedy: str


@dataclass(frozen=True)
class K3sFacts:
    immutable: Sequence[Immutable]
    version: str
    is_version_set: bool
    running_version: str | None  # None until every node has run one.
    running_pools: Mapping[str, Any]
    is_missing: bool  # The download address says that it has no such version.
    removed_apis: Collection[str]  # The cluster has served requests for these, and `version` lacks them.
    today: date
    # The annotations of each CRD of the Gateway API that k3s is about to take over, by its name.
    gateway_crds: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def is_upgrade(self) -> bool:
        return self.running_version not in (None, self.version)


async def gather_k3s(scope: Scope, settings: K3sSettings, frozen: Sequence[Frozen], *, adds_nodes: bool) -> K3sFacts:
    version, last = wanted_version(scope, settings), last_rollout(scope)
    downloads = adds_nodes or last.get("version") != version
    return K3sFacts(
        immutable=[immutable for each in frozen for immutable in await _compare(scope, each)],
        version=version,
        is_version_set=settings.k3s_version is not None,
        running_version=last.get("version"),
        running_pools=last.get("pools", {}),
        is_missing=downloads and await _is_missing(settings, version),
        removed_apis=await _removed_apis(scope, version) if is_new_minor(scope, settings) else (),
        today=date.today(),
        gateway_crds=await _gateway_crds(scope) if hands_over_gateway_crds(scope, settings, version) else {},
    )


async def _removed_apis(scope: Scope, version: str) -> Collection[str]:
    """Asks the control plane behind the API's address. The step `before-restart` asks them all."""
    for kubeconfig in stored_kubeconfigs(scope) if has_engine() else []:
        with contextlib.suppress(OSError, http.client.HTTPException):
            metrics = await in_thread(functools.partial(ClusterApi(kubeconfig).text, "/metrics"))
            return removed_apis.in_use(metrics, minor(version))
    return ()


async def _gateway_crds(scope: Scope) -> dict[str, Mapping[str, str]]:
    path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    for kubeconfig in stored_kubeconfigs(scope) if has_engine() else []:
        with contextlib.suppress(OSError):
            crds = await in_thread(functools.partial(ClusterApi(kubeconfig).items, path, only_metadata=True))
            notes = {each["metadata"]["name"]: each["metadata"].get("annotations") or {} for each in crds}
            return {name: each for name, each in notes.items() if name.endswith(f".{GATEWAY_GROUP}")}
    return {}


async def _compare(scope: Scope, frozen: Frozen) -> list[Immutable]:
    """Pairs each setting with its first value. A preview that does not know every setting compares none."""
    first = frozen.first_values(scope)
    now = (await value_of(resolved(frozen.settings)) if first else None) or {}
    return [Immutable(path, first[path], now[path], frozen.remedy) for path in first if path in now]


async def _is_missing(settings: K3sSettings, version: str) -> bool:
    """Returns True only for a clear "not found", as the nodes may reach a mirror that this machine cannot."""
    if not (has_engine() and (url := await value_of(Output.from_input(settings.k3s_download_url)))):
        return False
    checksums = [f"{url}/{version.replace('+', '%2B')}/sha256sum-{each}.txt" for each in ("amd64", "arm64")]
    return await in_thread(lambda: all(map(is_not_found, checksums)))


def is_not_found(url: str) -> bool:
    """Returns whether the server answers 404. A user and password in the URL are sent to the URL's own host only."""
    try:
        parts, logins = urllib.parse.urlsplit(url), urllib.request.HTTPPasswordMgrWithPriorAuth()
        host = parts.netloc.rpartition("@")[2]
        if parts.password is not None:
            user, password = (urllib.parse.unquote(each or "") for each in (parts.username, parts.password))
            logins.add_password(None, f"{parts.scheme}://{host}", user, password, is_authenticated=True)
        handlers = urllib.request.HTTPBasicAuthHandler(logins), urllib.request.HTTPSHandler(context=tls_context())
        opener = urllib.request.build_opener(*handlers)
        opener.open(parts._replace(netloc=host).geturl(), timeout=DOWNLOAD_CHECK_SECONDS).close()
    except (OSError, ValueError, http.client.HTTPException) as error:
        return isinstance(error, urllib.error.HTTPError) and error.code == http.HTTPStatus.NOT_FOUND
    return False
