"""Helm's own records of a release, which are Secrets in its namespace. They hold the only copy of earlier values."""

import base64
import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from ...access.cluster_api import ClusterApi
from ...common.names import OUR_PREFIX
from ...settings.values.manifests import Identity, identity_of

KEEP = {"helm.sh/resource-policy": "keep"}


class ReleaseName(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class HelmRecord:
    """One revision of a release."""

    path: str  # Where the API has its Secret.
    release: Mapping[str, Any] = field(repr=False)

    @property
    def status(self) -> str:
        return str(self.release["info"]["status"])

    @property
    def is_of_an_addon(self) -> bool:
        """Tells our release from a user's of the same name, by a key that only we set in an add-on's values."""
        return OUR_PREFIX in json.dumps(self.release.get("config"))

    @property
    def objects(self) -> list[Identity]:
        """Returns what an uninstall deletes. An object of any kind that names no namespace has the release's."""
        # The base loader keeps every value as text, and so takes whatever Helm has taken.
        documents = [each for each in yaml.load_all(self.release.get("manifest") or "", yaml.BaseLoader) if each]
        things = [thing for each in documents for thing in each.get("items") or [each] if thing.get("metadata")]
        return [
            identity_of(thing)._replace(namespace=thing["metadata"].get("namespace") or self.release["namespace"])
            for thing in things
            if "name" in thing["metadata"] and not KEEP.items() <= (thing["metadata"].get("annotations") or {}).items()
        ]


def read_records(api: ClusterApi, release: ReleaseName) -> list[HelmRecord]:
    """Returns the release's records, the oldest first."""
    secrets = f"/api/v1/namespaces/{release.namespace}/secrets"
    records = [
        HelmRecord(f"{secrets}/{secret['metadata']['name']}", _decode(secret["data"]["release"]))
        for secret in api.items(f"{secrets}?labelSelector=owner=helm,name={release.name}")
    ]
    return sorted(records, key=lambda record: record.release["version"])


def set_status(api: ClusterApi, record: HelmRecord, status: str) -> None:
    release = {**record.release, "info": {**record.release["info"], "status": status}}
    data = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(release).encode()))).decode()
    api.patch(record.path, {"metadata": {"labels": {"status": status}}, "data": {"release": data}})


def _decode(data: str) -> Any:
    return json.loads(gzip.decompress(base64.b64decode(base64.b64decode(data))))
