"""Asks the cluster about its nodes and local volumes, and about all that this run would delete or take over."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ...access.cluster_api import ClusterApi
from ...access.connection import stored_kubeconfigs
from ...addons.backups.velero import PASSWORD_SECRET
from ...addons.helm.records import HelmRecord, read_records
from ...common.names import OUR_PREFIX
from ...common.volume_backups import NAMESPACE, RELEASE
from ...engine.scope import Scope
from ...engine.sdk import has_engine
from ...engine.threads import ask_at_once, in_thread
from ...remote.controller.local_volumes import is_given_up, nodes_of
from ...settings.values.manifests import Identity
from .edits import Edits
from .kinds import Kind, Kinds

FIRST_ANSWER_SECONDS = 5
CLAIM = "PersistentVolumeClaim"
HAND_OVER = f"{OUR_PREFIX}take-over"  # With this annotation, the user gives the manifests an object of Pulumi's.
# Kubernetes makes these by itself, and nobody misses them.
_TRANSIENT_KINDS = ("Event", "Endpoints", "EndpointSlice", "Lease")
IN_EVERY_NAMESPACE = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))


class LiveObject(NamedTuple):
    identity: Identity
    owners: Sequence[tuple[str, str]] = ()  # The kind and name of each object that it is deleted with.
    release: str = ""  # If it is one of Helm's records, the release's name.

    @classmethod
    def of(cls, kind: Kind, item: Mapping[str, Any]) -> Self:
        metadata = item["metadata"]
        labels = metadata.get("labels") or {}
        return cls(
            Identity(kind.group, kind.name, metadata.get("namespace", ""), metadata["name"]),
            [(owner["kind"], owner["name"]) for owner in metadata.get("ownerReferences") or []],
            labels.get("name", "") if labels.get("owner") == "helm" else "",
        )


class Existing(NamedTuple):
    """An object that a manifest newly names, and that the cluster has."""

    is_pulumis: bool = False  # A Pulumi resource has applied it, in this stack or another.
    is_handed_over: bool = False

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> Self:
        managers = [each.get("manager", "") for each in metadata.get("managedFields") or []]
        return cls(
            is_pulumis=any(manager.startswith("pulumi-kubernetes") for manager in managers),
            is_handed_over=(metadata.get("annotations") or {}).get(HAND_OVER) == "true",
        )


class LocalVolume(NamedTuple):
    claim: str  # As NAMESPACE/NAME.
    nodes: frozenset[str]  # The only nodes that have its data.


@dataclass(frozen=True)
class Contents:
    """An object that somebody is already deleting counts as gone."""

    silence: str | None = None  # Why the API could not be asked. All else is then unknown.
    is_known: bool = False  # It is not for a cluster that is yet to be made, either.
    nodes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # The labels of each, by its name.
    local_volumes: Sequence[LocalVolume] = ()
    records: Mapping[str, HelmRecord] = field(default_factory=dict)  # The last of each new release that exists.
    existing: Mapping[Identity, Existing] = field(default_factory=dict)
    has_foreign_velero: bool = False  # It is asked only if ours is to be installed.
    # The rest is asked for only if something is deleted or has a fixed field changed.
    kinds: Kinds = field(default_factory=lambda: Kinds({}))
    uninstalled: Mapping[str, Sequence[Identity]] = field(default_factory=dict)  # What goes with each release.
    volumes: Sequence[LiveObject] = ()  # Every PersistentVolume, and every bound claim.
    inhabitants: Mapping[Identity, Sequence[LiveObject]] = field(default_factory=dict)  # Of Namespaces and CRDs.
    specs: Mapping[Identity, Mapping[str, Any]] = field(default_factory=dict)  # Of objects in `fixed_fields`.


async def survey(scope: Scope, edits: Edits) -> Contents:
    """Asks with each stored kubeconfig in turn. They may differ after an `up` that failed between our providers."""
    silence = None
    for kubeconfig in stored_kubeconfigs(scope) if has_engine() else []:
        api = ClusterApi(kubeconfig)
        try:
            return await in_thread(lambda: _ask(api, edits))  # noqa: B023
        except OSError as error:
            silence = f"the API at {api.endpoint} does not answer ({getattr(error, 'reason', error)})"
    return Contents(silence=silence)


def _ask(api: ClusterApi, edits: Edits) -> Contents:
    api.get("/api", seconds=FIRST_ANSWER_SECONDS)  # A silent API must not cost the other requests' longer time limit.
    deletes = edits.uninstalled or edits.leaving_objects or edits.fixed_fields
    with ThreadPoolExecutor() as threads:
        nodes = threads.submit(api.items, "/api/v1/nodes", only_metadata=True)
        local_volumes = threads.submit(list[LocalVolume], _local_volumes(api))
        histories = {child: threads.submit(read_records, api, name) for child, name in edits.new_releases.items()}
        kinds = Kinds.of(api) if deletes or edits.new_objects else Kinds({})
        existing = threads.submit(_existing, api, kinds, edits.new_objects)
        deletions = _ask_about_deletions(api, kinds, edits) if deletes else {}
    last_records = {child: record for child, history in histories.items() for record in history.result()[-1:]}
    return Contents(
        is_known=True,
        nodes={node["metadata"]["name"]: node["metadata"].get("labels") or {} for node in nodes.result()},
        local_volumes=local_volumes.result(),
        records={child: record for child, record in last_records.items() if record.status != "uninstalled"},
        existing=existing.result(),
        has_foreign_velero=RELEASE in edits.new_releases and _has_foreign_velero(api),
        **deletions,
    )


def _existing(api: ClusterApi, kinds: Kinds, identities: Sequence[Identity]) -> dict[Identity, Existing]:
    """Asks once for each kind in each namespace, as a manifest may have hundreds of objects."""
    exact = {each: kinds.exact(each) for each in identities if (each.group, each.kind) in kinds.by_name}
    paths = {each[:3]: kinds.by_name[each.group, each.kind].path(each.namespace) for each in exact.values()}
    lists = ask_at_once(lambda place: api.items(paths[place], only_metadata=True), paths)
    found = {
        Identity(*place, item["metadata"]["name"]): Existing.of(item["metadata"])
        for place, items in lists.items()
        for item in _living(items)
    }
    return {identity: found[each] for identity, each in exact.items() if each in found}


def _has_foreign_velero(api: ClusterApi) -> bool:
    """Goes by the Secret with its password, which ours would overwrite. Velero's own installer leaves no release."""
    secret = api.get(f"/api/v1/namespaces/{NAMESPACE}/secrets/{PASSWORD_SECRET}")
    return bool(secret) and "pulumi.com/patchForce" not in secret["metadata"].get("annotations", {})


def _local_volumes(api: ClusterApi) -> Iterator[LocalVolume]:
    for volume in api.items("/api/v1/persistentvolumes"):
        if (nodes := nodes_of(volume)) and (claim := volume["spec"].get("claimRef")) and not is_given_up(volume):
            yield LocalVolume(f"{claim['namespace']}/{claim['name']}", frozenset(nodes))


def _ask_about_deletions(api: ClusterApi, kinds: Kinds, edits: Edits) -> dict[str, Any]:
    claims = kinds.by_name["", CLAIM]
    with ThreadPoolExecutor() as threads:
        all_claims = threads.submit(api.items, claims.path())
        volumes = threads.submit(_list, api, kinds.by_name["", "PersistentVolume"])
        found = {identity: threads.submit(api.get, kinds.path(identity)) for identity in edits.fixed_fields}
        histories = ask_at_once(lambda name: read_records(api, name), edits.uninstalled.values())
        uninstalled = {
            child: [kinds.exact(thing) for record in histories[name][-1:] for thing in record.objects]
            for child, name in edits.uninstalled.items()
        }
        deleted = [
            *map(kinds.exact, edits.leaving_objects),
            *(thing for each in uninstalled.values() for thing in each),
        ]
        inhabitants = ask_at_once(lambda holder: _inhabitants(api, kinds, holder), deleted)
    bound = [item for item in _living(all_claims.result()) if item["spec"].get("volumeName")]
    return {
        "kinds": kinds,
        "uninstalled": uninstalled,
        "volumes": [*(LiveObject.of(claims, item) for item in bound), *volumes.result()],
        "inhabitants": inhabitants,
        "specs": {identity: item["spec"] for identity, reply in found.items() for item in _living([reply.result()])},
    }


def _inhabitants(api: ClusterApi, kinds: Kinds, holder: Identity) -> list[LiveObject]:
    """Returns what Kubernetes deletes with a Namespace or a CustomResourceDefinition."""
    if holder.kind == "CustomResourceDefinition":
        return [thing for kind in kinds.defined_by(holder.name) for thing in _list(api, kind)]
    if (holder.group, holder.kind) != ("", "Namespace") or not _living([api.get(kinds.path(holder))]):
        return []
    lasting = [kind for kind in kinds.by_name.values() if kind.is_namespaced and kind.name not in _TRANSIENT_KINDS]
    things = [
        thing for each in ask_at_once(lambda kind: _list(api, kind, holder.name), lasting).values() for thing in each
    ]
    return [thing for thing in things if (thing.identity.kind, thing.identity.name) not in IN_EVERY_NAMESPACE]


def _list(api: ClusterApi, kind: Kind, namespace: str = "") -> list[LiveObject]:
    return [LiveObject.of(kind, item) for item in _living(api.items(kind.path(namespace), only_metadata=True))]


def _living(items: Sequence[Mapping[str, Any] | None]) -> list[Mapping[str, Any]]:
    return [item for item in items if item and "deletionTimestamp" not in item["metadata"]]
