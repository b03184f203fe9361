"""The kinds of object that a cluster serves, and where its API has each."""

import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from ...access.cluster_api import ClusterApi
from ...engine.threads import ask_at_once
from ...settings.values.manifests import Identity

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class Kind(NamedTuple):
    group: str
    name: str
    version: str
    plural: str
    is_namespaced: bool

    def path(self, namespace: str = "") -> str:
        """Returns the path that lists the kind's objects: in one namespace, or else in all."""
        root = f"/apis/{self.group}/{self.version}" if self.group else f"/api/{self.version}"
        return f"{root}/namespaces/{namespace}/{self.plural}" if namespace else f"{root}/{self.plural}"


@dataclass(frozen=True)
class Kinds:
    """The kinds whose objects can be listed and deleted."""

    by_name: Mapping[tuple[str, str], Kind]  # By the group and the kind.

    @classmethod
    def of(cls, api: ClusterApi) -> Self:
        kinds = [
            Kind(name, each["responseKind"]["kind"], version["version"], each["resource"], each["scope"] != "Cluster")
            for reply in ask_at_once(lambda root: api.get(root, accept=_DISCOVERY), ["/api", "/apis"]).values()
            for group in reply["items"]
            for name in [group["metadata"].get("name", "")]
            for version in reversed(group["versions"])  # The preferred version is listed first, and must win.
            for each in version.get("resources", [])
            if {"list", "delete"} <= set(each["verbs"]) and version.get("freshness") != "Stale"
        ]
        return cls({(kind.group, kind.name): kind for kind in kinds})

    def exact(self, identity: Identity) -> Identity:
        """Returns the identity as the API knows it: with a namespace if, and only if, its kind is namespaced."""
        kind = self.by_name.get((identity.group, identity.kind))
        return identity._replace(namespace=(identity.namespace or "default") if kind and kind.is_namespaced else "")

    def path(self, identity: Identity) -> str:
        kind = self.by_name[identity.group, identity.kind]
        return f"{kind.path(self.exact(identity).namespace)}/{urllib.parse.quote(identity.name)}"

    def defined_by(self, definition: str) -> list[Kind]:
        """Returns the kind of the CustomResourceDefinition with this name, if the cluster has it."""
        return [kind for kind in self.by_name.values() if f"{kind.plural}.{kind.group}" == definition]
