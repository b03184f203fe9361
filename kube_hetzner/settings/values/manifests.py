"""Reads the objects of the setting `manifests` as kubectl would. No message quotes them, as any may be a Secret."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...common.yaml_text import MAX_BYTES
from .cluster_scoped import cluster_scoped_kinds
from .documents import ManifestLoader, read_documents
from .reading import MaybeSecret, verbatim

MAX_OBJECTS = 500
# kubectl, k3s, kapp and some operators keep a copy of the whole object in an annotation, with a Secret's data.
COPIES_OF_THE_OBJECT = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "objectset.rio.cattle.io/applied",
    "kapp.k14s.io/original",
    "banzaicloud.com/last-applied",
)
_DROPPED_ANNOTATIONS = (*COPIES_OF_THE_OBJECT, "deployment.kubernetes.io/revision")
_SET_BY_KUBERNETES = (
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
)


class Identity(NamedTuple):
    """What Kubernetes tells objects apart by. The version of their API is no part of it."""

    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Manifest:
    objects: Sequence[Mapping[str, Any]]
    is_secret: bool
    # A manifest has either of the next two fields.
    text: str = ""
    file: str = ""


def identity_of(thing: Mapping[str, Any]) -> Identity:
    metadata, group = thing["metadata"], thing["apiVersion"].rpartition("/")[0]
    # An object with no namespace goes to `default`, so naming `default` must not make it another object.
    namespace = metadata.get("namespace") or ""
    return Identity(group, thing["kind"], "" if namespace == "default" else namespace, metadata["name"])


def is_inline(value: object) -> bool:
    """Tells whether the value is meant as the objects themselves, and not as the settings of a file."""
    return not isinstance(value, Mapping) or "kind" in value or "apiVersion" in value


def read_inline(value: object) -> Manifest:
    if not isinstance(value, str):
        raise ValueError(
            "must be YAML as text, or {file: PATH}. In a stack file, write | after its name, and indent the text."
        )
    if len(content := verbatim(value).encode()) > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES >> 20} MiB, which is the limit. Split it.")
    return Manifest(read_objects(content), isinstance(value, MaybeSecret), text=str(value))


def read_objects(content: bytes, namespace: str | None = None) -> list[dict[str, Any]]:
    """Reads the objects of a manifest. `namespace` is for the objects that name none."""
    objects = [*_unlisted(read_documents(content, ManifestLoader))]
    if not objects:
        raise ValueError("holds no object. Add one, or remove it.")
    if len(objects) > MAX_OBJECTS:
        raise ValueError(f"holds {len(objects)} objects, and the limit is {MAX_OBJECTS}. Split it.")
    for number, thing in enumerate(objects, 1):
        _check(thing, f"its object number {number}")
        _drop_what_the_cluster_added(thing)
    if namespace:
        cluster_scoped = cluster_scoped_kinds(objects)
        for thing in objects:
            if not thing["metadata"].get("namespace") and identity_of(thing)[:2] not in cluster_scoped:
                thing["metadata"]["namespace"] = namespace
    return objects


def _unlisted(documents: Sequence[Any]) -> Iterator[Any]:
    """Yields the objects of any list. The items of a typed list, such as a SecretList, need not name their kind."""
    for document in documents:
        kind = document.get("kind") if isinstance(document, dict) else None
        if isinstance(kind, str) and kind.endswith("List") and isinstance(document.get("items", ""), list | None):
            implied = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
            items = document["items"] or []
            yield from _unlisted(
                [implied | each if isinstance(each, dict) and "kind" not in each else each for each in items]
            )
        else:
            yield document


def _drop_what_the_cluster_added(thing: dict[str, Any]) -> None:
    """Makes the output of `kubectl get -o yaml` fit to be applied, in this cluster or in another."""
    metadata = thing["metadata"]
    thing.pop("status", None)
    if metadata.get("uid"):  # Elsewhere no owner has these ids, so Kubernetes would delete the object at once.
        metadata.pop("ownerReferences", None)
    for field in _SET_BY_KUBERNETES:
        metadata.pop(field, None)
    if isinstance(annotations := metadata.get("annotations"), dict) and annotations:
        for name in _DROPPED_ANNOTATIONS:
            annotations.pop(name, None)
        if not annotations:
            del metadata["annotations"]


def _check(thing: Any, which: str) -> None:
    if not isinstance(thing, dict):
        raise ValueError(
            f"{which} is no Kubernetes object. Give the YAML itself or {{file: PATH}}, and not a path or URL."
        )
    metadata = thing["metadata"] if isinstance(thing.get("metadata"), dict) else {}
    fields = {
        "apiVersion": (thing.get("apiVersion"), r"([-.a-z0-9]+/)?[a-z0-9]+"),
        "kind": (thing.get("kind"), r"[A-Za-z0-9]+"),
        "metadata.name": (metadata.get("name"), r"[^\s/]([^\x00-\x1f/]*[^\s/])?"),
        "metadata.namespace": (metadata.get("namespace") or "default", r"[-a-z0-9]+"),
    }
    for field, (given, pattern) in fields.items():
        if not (isinstance(given, str) and re.fullmatch(pattern, given)):
            raise ValueError(f"{which} has no usable {field}. Add or correct it.")
