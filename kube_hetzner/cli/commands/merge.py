"""Adds a cluster to the user's own kubeconfig. No other part of the project writes that file.

Each entry that we write carries its stack in an extension, which kubectl keeps. By that extension a rebuilt cluster,
which has another CA and perhaps another address, is told from a stranger of the same name.
"""

import hashlib
import itertools
import json
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from ..stack.pulumi_cli import Stack
from . import kubeconfig_file
from .kubeconfig_file import dump, typed

KINDS = ("cluster", "user", "context")
EXTENSION = "kube-hetzner"
_CA = "certificate-authority-data"
_TOP_LEVEL_KEYS = {"apiVersion", "clusters", "contexts", "current-context", "extensions", "preferences", "users"}


class _Mark(NamedTuple):
    """The stack that an entry belongs to."""

    origin: str
    backend: str  # It is empty in a mark that names no backend.


@dataclass(frozen=True)
class _Entry:
    """A cluster, user or context, and the file that defines it."""

    path: Path
    name: str
    fields: dict[str, Any]

    @property
    def mark(self) -> _Mark | None:
        marks = (each["extension"] for each in self.fields.get("extensions") or [] if each["name"] == EXTENSION)
        return next((_Mark(str(mark["origin"]), str(mark.get("backend", ""))) for mark in marks), None)


Documents = dict[Path, dict[str, Any]]
Entries = dict[str, dict[str, _Entry]]  # By kind, and then by name.


def backend_of(stack: Stack) -> str:
    """Returns a digest of the place of the stack's state, whose URL may hold a password."""
    url = str(json.loads(Stack(folder=stack.folder).pulumi("whoami", "--json")).get("url", ""))
    if url.startswith("file://"):  # Its path may be relative to the project.
        path = Path(url.removeprefix("file://").partition("?")[0]).expanduser()
        url = Path(stack.folder or ".", path).resolve().as_uri()
    organization = stack.pulumi("stack", "--show-name", "--fully-qualify-stack-names").partition("/")[0]
    return hashlib.sha256(f"{url} {organization}".encode()).hexdigest()[:16]


def merge_kubeconfig(text: str, origin: str, backend: str) -> str:
    """Adds or updates the entries of the kubeconfig `text`, and returns what to tell the user.

    `origin` names the stack within its `backend`. Both stay the same when the cluster is rebuilt.
    """
    paths = _paths()
    # kubectl puts what is new into the first file that exists, or else into the last.
    default = next((path for path in paths if path.exists()), paths[-1])
    try:
        with kubeconfig_file.locked(default):
            contents = {path: kubeconfig_file.read(path) for path in paths}
            documents = {path: _parse(path, content) for path, content in contents.items()}
            before = {path: dump(document) for path, document in documents.items()}
            context, report = _merge(kubeconfig_file.load(text), _Mark(origin, backend), documents, default)
            changed = {path: new for path, each in documents.items() if (new := dump(each)) != before[path]}
            for path, new in changed.items():
                kubeconfig_file.write(path, kubeconfig_file.with_comments(new, of=contents[path]))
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


def _merge(new: dict[str, Any], mark: _Mark, documents: Documents, default: Path) -> tuple[_Entry, str]:
    """Changes the documents. Returns the context as it was before, and the sentences about its name and its use."""
    wanted = str(new["contexts"][0]["name"])
    fields = {kind: new[f"{kind}s"][0][kind] for kind in KINDS}
    entries = _entries(documents)
    own = _marked(entries, mark, fields["cluster"]) or _same_cluster(entries, wanted, fields["cluster"])
    name = _free_name(entries, own, wanted, mark.origin)
    places = {kind: own.get(kind) or _Entry(default, name, {}) for kind in KINDS}

    # A proxy or a namespace that the user has set stays. Other ways to trust or to log in would clash with ours.
    clashing = ("certificate-authority", "insecure-skip-tls-verify")
    fields["cluster"] = {k: v for k, v in places["cluster"].fields.items() if k not in clashing} | fields["cluster"]
    fields["context"] |= places["context"].fields | {kind: typed(str(places[kind].name)) for kind in KINDS[:2]}
    for kind, place in places.items():
        others = [each for each in place.fields.get("extensions") or [] if each["name"] != EXTENSION]
        ours = typed({"name": EXTENSION, "extension": mark._asdict()})
        entry = {"name": typed(str(place.name)), kind: fields[kind] | {"extensions": [*others, ours]}}
        _put(documents[place.path], kind, entry)

    context = places["context"]
    taken = f"The name {wanted} belongs to another cluster there. " if not context.fields and name != wanted else ""
    current = next((each["current-context"] for each in documents.values() if each.get("current-context")), None)
    if current is None:
        current = documents[default]["current-context"] = typed(str(context.name))
    if current == context.name:
        return context, f"{taken}The current context is {current}."
    switch = shlex.join(["kubectl", "config", "use-context", context.name])
    return context, f"{taken}The current context is still {current}. To switch:\n  {switch}"


def _entries(documents: Documents) -> Entries:
    """Returns the entries that kubectl sees. Of several entries with the same name, it sees the first."""
    entries: Entries = {kind: {} for kind in KINDS}
    for (path, document), kind in itertools.product(documents.items(), KINDS):
        for entry in document.get(f"{kind}s") or []:
            entries[kind].setdefault(entry["name"], _Entry(path, entry["name"], entry.get(kind) or {}))
    return entries


def _marked(entries: Entries, mark: _Mark, cluster: dict[str, Any]) -> dict[str, _Entry]:
    """Returns the entries of this stack. If its state has moved to another backend, they are known by the cluster."""
    earlier = [
        each.mark
        for each in entries["cluster"].values()
        if each.mark and each.mark.origin == mark.origin and each.fields.get(_CA) == cluster[_CA]
        if not each.mark.backend or each.fields.get("server") == cluster["server"]
    ]
    for wanted in (mark, *earlier):
        if found := {kind: each for kind in KINDS for each in reversed(entries[kind].values()) if each.mark == wanted}:
            return found
    return {}


def _same_cluster(entries: Entries, name: str, cluster: dict[str, Any]) -> dict[str, _Entry]:
    """Returns the entries that the user once saved by hand, or that we wrote before the stack was renamed."""
    found = {kind: entries[kind][name] for kind in KINDS if name in entries[kind]}
    if len(found) < len(KINDS):
        return {}
    old, user, context = (found[kind].fields for kind in KINDS)
    is_admins = context.get("cluster") == context.get("user") == name and "client-certificate-data" in user
    # A cluster that another stack has restored from our snapshot has the same CA, at another address.
    is_same = old.get(_CA) == cluster[_CA] and (not found["cluster"].mark or old.get("server") == cluster["server"])
    return found if is_admins and is_same else {}


def _free_name(entries: Entries, own: dict[str, _Entry], wanted: str, origin: str) -> str:
    """Returns a name for new entries. A name that another context refers to is taken, even if nothing defines it."""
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


def _paths() -> Sequence[Path]:
    listed = [Path(each) for each in os.environ.get("KUBECONFIG", "").split(os.pathsep) if each]
    for path in listed:
        if path.exists() and not path.is_file():
            raise click.ClickException(f"KUBECONFIG names {path}, which is not a file. Correct it, or unset it.")
    return listed or [Path.home() / ".kube/config"]


def _parse(path: Path, content: bytes) -> dict[str, Any]:
    document = kubeconfig_file.only_document(path, content)
    document = {"apiVersion": "v1", "kind": "Config"} if document is None else document
    if not _is_a_kubeconfig(document):
        raise kubeconfig_file.refusal(f"{path} is not a kubeconfig")
    return dict(document)


def _is_a_kubeconfig(document: Any) -> bool:
    try:
        marks = [entry.mark for named in _entries({Path(): document}).values() for entry in named.values()]
        has_lists = all(isinstance(document.get(f"{kind}s") or [], list) for kind in KINDS)
    except (AttributeError, KeyError, TypeError):
        return False
    return has_lists and (bool(marks) or document.get("kind") == "Config" or document.keys() <= _TOP_LEVEL_KEYS)
