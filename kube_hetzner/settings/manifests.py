"""Reads the YAML text of the setting `manifests` as kubectl would. No message quotes it, as it may hold a Secret."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import yaml
from pydantic import PlainValidator

from ..common.yaml_text import KeyCheckingLoader, what_is_wrong
from .reading import MaybeSecret, verbatim
from .section import check_size

MAX_BYTES = 1024 * 1024
MAX_OBJECTS = 500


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
    text: str
    objects: Sequence[Mapping[str, Any]]
    is_secret: bool


def identity_of(thing: Mapping[str, Any]) -> Identity:
    metadata, group = thing["metadata"], thing["apiVersion"].rpartition("/")[0]
    # An object with no namespace goes to `default`, so naming that one must not make it another object.
    namespace = metadata.get("namespace") or ""
    return Identity(group, thing["kind"], "" if namespace == "default" else namespace, metadata["name"])


class _Loader(KeyCheckingLoader):
    """Keeps as text what Kubernetes does, and PyYAML would not: dates, `=` and numbers in base 60."""

    def construct_text(self, node: yaml.ScalarNode) -> object:
        return node.value

    def construct_number(self, node: yaml.ScalarNode) -> object:
        as_number = self.construct_yaml_int if node.tag.endswith("int") else self.construct_yaml_float
        return node.value if ":" in node.value else as_number(node)


for _type in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_type}", _Loader.construct_text)
for _type in ("int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_type}", _Loader.construct_number)


def _read(value: object) -> Manifest:
    if not isinstance(value, str):
        raise ValueError("must be YAML as text. In a stack file, write | after its name, and indent the objects below.")
    if len(verbatim(value).encode()) > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES // 1024} KiB. Install so much as a chart.")
    objects = [*_unlisted(_documents(value))]
    if not objects:
        raise ValueError("holds no object. Add one, or remove it.")
    if len(objects) > MAX_OBJECTS:
        raise ValueError(f"holds {len(objects)} objects, and the limit is {MAX_OBJECTS}. Install them as a chart.")
    for number, thing in enumerate(objects, 1):
        _check(thing, f"its object number {number}")
    return Manifest(str(value), objects, isinstance(value, MaybeSecret))


def _documents(text: str) -> list[Any]:
    try:
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
        if any(check_size(documents)):
            raise RecursionError
        return list(json.loads(json.dumps(documents, allow_nan=False)))  # Every key becomes text.
    except yaml.MarkedYAMLError as error:
        line = f"its line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise ValueError(f"{line} {what_is_wrong(error)}.") from None
    except (yaml.YAMLError, RecursionError, TypeError, ValueError):
        raise ValueError("has too many aliases, a control character or a !! tag. Write it out plainly.") from None


def _unlisted(documents: Sequence[Any]) -> Iterator[Any]:
    """`kubectl get -o yaml` wraps several objects in a List."""
    for document in documents:
        is_list = isinstance(document, dict) and document.get("kind") == "List"
        yield from document["items"] if is_list and isinstance(document.get("items"), list) else [document]


def _check(thing: Any, which: str) -> None:
    if not isinstance(thing, dict):
        raise ValueError(f"{which} is no Kubernetes object. Give the YAML itself, and not a path or URL.")
    metadata = thing["metadata"] if isinstance(thing.get("metadata"), dict) else {}
    fields = {
        "apiVersion": (thing.get("apiVersion"), r"([-.a-z0-9]+/)?[a-z0-9]+"),
        "kind": (thing.get("kind"), r"[A-Za-z0-9]+"),
        "metadata.name": (metadata.get("name"), r"[^\s/]+"),
        "metadata.namespace": (metadata.get("namespace") or "default", r"[-a-z0-9]+"),
    }
    for field, (given, pattern) in fields.items():
        if not (isinstance(given, str) and re.fullmatch(pattern, given)):
            raise ValueError(f"{which} has no usable {field}. Add or correct it.")


ManifestText = Annotated[Manifest, PlainValidator(_read)]
