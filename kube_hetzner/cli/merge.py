"""Adds a cluster to the user's own kubeconfig. No other part of the project writes that file.

Each entry that we write carries its stack in an extension, which kubectl keeps. That is how a rebuilt cluster, which
has another CA and perhaps another address, is told from a stranger of the same name.
"""

import contextlib
import itertools
import os
import shlex
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import yaml

from ..common.yaml_text import to_yaml

KINDS = ("cluster", "user", "context")
EXTENSION = "kube-hetzner"
LOCK_SECONDS = 5
_CA = "certificate-authority-data"


class _Scalar(str):
    """A value that is written back as it was typed. PyYAML and kubectl disagree about `010`, `1e3` and `y`."""

    node: yaml.ScalarNode


class _Loader(yaml.SafeLoader):
    def construct_as_typed(self, node: yaml.ScalarNode) -> _Scalar:
        scalar = _Scalar(node.value)
        scalar.node = node
        return scalar


class _Dumper(yaml.SafeDumper):
    def represent_as_typed(self, scalar: _Scalar) -> yaml.ScalarNode:
        return yaml.ScalarNode(scalar.node.tag, scalar.node.value, style=scalar.node.style)


for _type in ("str", "int", "float", "bool", "timestamp", "binary", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_type}", _Loader.construct_as_typed)
_Dumper.add_representer(_Scalar, _Dumper.represent_as_typed)


@dataclass(frozen=True)
class _Entry:
    """A cluster, user or context, and the file that defines it."""

    path: Path
    name: str
    fields: dict[str, Any]

    @property
    def origin(self) -> str | None:
        marks = (each for each in self.fields.get("extensions") or [] if each["name"] == EXTENSION)
        return next((str(mark["extension"]["origin"]) for mark in marks), None)


Documents = dict[Path, dict[str, Any]]
Entries = dict[str, dict[str, _Entry]]  # By kind, and then by name.


def merge_kubeconfig(text: str, origin: str) -> str:
    """Adds or updates the entries of the kubeconfig `text`, and returns what to tell the user.

    `origin` names the stack, and stays the same for as long as the cluster is meant to be the same one.
    """
    paths = _paths()
    # kubectl puts what is new into the first file that exists, or else into the last.
    default = next((path for path in paths if path.exists()), paths[-1])
    try:
        with _locked(default):
            documents = {path: _read(path) for path in paths}
            before = {path: _dump(document) for path, document in documents.items()}
            context, report = _merge(yaml.load(text, _Loader), origin, documents, default)
            changed = {path: new for path, each in documents.items() if (new := _dump(each)) != before[path]}
            for path, content in changed.items():
                _write(path, content)
    except OSError as error:
        raise click.ClickException(
            f"Could not use {error.filename or default}: {error.strerror}. Put that right, or set KUBECONFIG to "
            "another file."
        ) from None
    where = " and ".join(map(str, changed))
    if not changed:
        return f"The context {context.name} in {context.path} is up to date. {report}"
    if not context.fields:
        return f"Added the context {context.name} to {where}. {report}"
    return f"Updated the context {context.name} in {where}. {report}"


def _merge(new: dict[str, Any], origin: str, documents: Documents, default: Path) -> tuple[_Entry, str]:
    """Changes the documents. Returns the context as it was before, and the sentences about its name and its use."""
    wanted = str(new["contexts"][0]["name"])
    fields = {kind: new[f"{kind}s"][0][kind] for kind in KINDS}
    entries = _entries(documents)
    own = _marked(entries, origin) or _same_cluster(entries, wanted, fields["cluster"])
    name = _free_name(entries, own, wanted, origin)
    places = {kind: own.get(kind) or _Entry(default, name, {}) for kind in KINDS}

    # A proxy or a namespace that the user has set stays. Other ways to trust or to log in would clash with ours.
    clashing = ("certificate-authority", "insecure-skip-tls-verify")
    fields["cluster"] = {k: v for k, v in places["cluster"].fields.items() if k not in clashing} | fields["cluster"]
    fields["context"] |= places["context"].fields | {kind: _typed(str(places[kind].name)) for kind in KINDS[:2]}
    for kind, place in places.items():
        others = [each for each in place.fields.get("extensions") or [] if each["name"] != EXTENSION]
        mark = _typed({"name": EXTENSION, "extension": {"origin": origin}})
        entry = {"name": _typed(str(place.name)), kind: fields[kind] | {"extensions": [*others, mark]}}
        _put(documents[place.path], kind, entry)

    context = places["context"]
    taken = f"The name {wanted} belongs to another cluster there. " if not context.fields and name != wanted else ""
    current = next((each["current-context"] for each in documents.values() if each.get("current-context")), None)
    if current is None:
        current = documents[default]["current-context"] = _typed(str(context.name))
    if current == context.name:
        return context, f"{taken}The current context is {current}."
    switch = shlex.join(["kubectl", "config", "use-context", context.name])
    return context, f"{taken}The current context is still {current}. To switch:\n  {switch}"


def _entries(documents: Documents) -> Entries:
    """What kubectl sees: of several entries with one name, the first."""
    entries: Entries = {kind: {} for kind in KINDS}
    for (path, document), kind in itertools.product(documents.items(), KINDS):
        for entry in document.get(f"{kind}s") or []:
            entries[kind].setdefault(entry["name"], _Entry(path, entry["name"], entry.get(kind) or {}))
    return entries


def _marked(entries: Entries, origin: str) -> dict[str, _Entry]:
    return {kind: entry for kind in KINDS for entry in reversed(entries[kind].values()) if entry.origin == origin}


def _same_cluster(entries: Entries, name: str, cluster: dict[str, Any]) -> dict[str, _Entry]:
    """The entries that the user once saved by hand, or that we wrote before the stack was renamed."""
    found = {kind: entries[kind][name] for kind in KINDS if name in entries[kind]}
    if len(found) < len(KINDS):
        return {}
    old, user, context = (found[kind].fields for kind in KINDS)
    is_admins = context.get("cluster") == context.get("user") == name and "client-certificate-data" in user
    # A cluster that another stack has restored from this one's snapshot has the same CA, at another address.
    is_same = old.get(_CA) == cluster[_CA] and (not found["cluster"].origin or old.get("server") == cluster["server"])
    return found if is_admins and is_same else {}


def _free_name(entries: Entries, own: dict[str, _Entry], wanted: str, origin: str) -> str:
    """For the entries that are new. A name that another context refers to is taken, even if nothing defines it."""
    others = [context for context in entries["context"].values() if context is not own.get("context")]
    missing = [kind for kind in KINDS if kind not in own]
    taken = [name for kind in missing for name in (*entries[kind], *(each.fields.get(kind) for each in others))]
    names = itertools.chain([wanted, origin], (f"{origin}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _put(document: dict[str, Any], kind: str, entry: dict[str, Any]) -> None:
    listed = list(document.get(f"{kind}s") or [])
    index = next((index for index, each in enumerate(listed) if each["name"] == entry["name"]), len(listed))
    if listed[index : index + 1] != [entry]:  # kubectl sorts the keys, which is no reason to write the file.
        listed[index : index + 1] = [entry]
    document[f"{kind}s"] = listed


def _typed(value: object) -> Any:
    """A value of ours, in quotes wherever kubectl would not read it as text."""
    return yaml.load(to_yaml(value, sort_keys=False), _Loader)


def _dump(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**9)


def _paths() -> Sequence[Path]:
    listed = [Path(each) for each in os.environ.get("KUBECONFIG", "").split(os.pathsep) if each]
    for path in listed:
        if path.exists() and not path.is_file():
            raise click.ClickException(f"KUBECONFIG names {path}, which is not a file. Correct it, or unset it.")
    return listed or [Path.home() / ".kube/config"]


def _read(path: Path) -> dict[str, Any]:
    """PyYAML's own messages quote the line, which may hold a key."""
    fix = "Nothing was changed. Repair it, or set KUBECONFIG to another file."
    try:
        document = yaml.load(path.read_bytes() if path.exists() else b"", _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise click.ClickException(f"{path} is not valid YAML{where}. {fix}") from None
    document = {"apiVersion": "v1", "kind": "Config"} if document is None else document
    if not _is_a_kubeconfig(document):
        raise click.ClickException(f"{path} is not a kubeconfig. {fix}")
    return dict(document)


def _is_a_kubeconfig(document: Any) -> bool:
    try:
        origins = [entry.origin for named in _entries({Path(): document}).values() for entry in named.values()]
    except (AttributeError, KeyError, TypeError):
        return False
    return bool(origins) or document.get("kind", "Config") == "Config"


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Takes the lock that kubectl takes, so that neither loses the other's change."""
    lock, deadline = Path(f"{path}.lock"), time.monotonic() + LOCK_SECONDS
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    while True:
        try:
            lock.touch(mode=0o600, exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise click.ClickException(f"Another program is changing {path}. If none is, delete {lock}.") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _write(path: Path, content: str) -> None:
    """Replaces the file in one step, and for a link the file that it points to. Only its owner can read the result."""
    target = path.resolve()
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(target)
    finally:
        Path(temporary).unlink(missing_ok=True)
