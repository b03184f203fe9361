"""Reads and writes the user's own kubeconfig, and loses nothing that is in it.

No message quotes the file, because any line may hold a key.
"""

import bisect
import contextlib
import errno
import itertools
import os
import re
import tempfile
import time
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
import yaml

from ...common.yaml_text import MAX_BYTES, KeyCheckingLoader, to_yaml, what_is_wrong

LOCK_SECONDS = 5
KeyPath = tuple[str | int, ...]


class _Scalar(str):
    """A value that is written back as it was typed. PyYAML and kubectl disagree about `010`, `1e3` and `y`."""

    node: yaml.ScalarNode


class _AsTypedLoader(KeyCheckingLoader):
    def construct_as_typed(self, node: yaml.ScalarNode) -> _Scalar:
        scalar = _Scalar(node.value)
        scalar.node = node
        return scalar


class _AsTypedDumper(yaml.SafeDumper):
    def represent_as_typed(self, scalar: _Scalar) -> yaml.ScalarNode:
        return yaml.ScalarNode(scalar.node.tag, scalar.node.value, style=scalar.node.style or None)


for _type in ("str", "int", "float", "bool", "timestamp", "binary", "value"):
    _AsTypedLoader.add_constructor(f"tag:yaml.org,2002:{_type}", _AsTypedLoader.construct_as_typed)
_AsTypedDumper.add_representer(_Scalar, _AsTypedDumper.represent_as_typed)


def load(text: str) -> Any:
    return yaml.load(text, _AsTypedLoader)


def typed(value: object) -> Any:
    """Returns a value of ours, in quotes wherever kubectl would not read it as text."""
    return load(to_yaml(value, sort_keys=False))


def dump(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_AsTypedDumper, sort_keys=False, allow_unicode=True, width=10**9)


def refusal(problem: str) -> click.ClickException:
    return click.ClickException(f"{problem}. Nothing was changed. Repair it, or set KUBECONFIG to another file.")


def read(path: Path) -> bytes:
    if not path.exists():
        return b""
    if path.stat().st_size > MAX_BYTES:
        raise refusal(f"{path} is larger than {MAX_BYTES >> 20} MiB, which is the limit")
    return path.read_bytes()


def only_document(path: Path, content: bytes) -> Any:
    """Returns the file's YAML document, or None if it is empty. It refuses a file of which a part would be lost."""
    join = "To join two kubeconfigs, list them in KUBECONFIG and run `kubectl config view --flatten`"
    try:
        documents = [each for each in yaml.load_all(content, _AsTypedLoader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f"Line {error.problem_mark.line + 1} of {path}" if error.problem_mark else path
        problem = what_is_wrong(error)
        raise refusal(f"{line} {problem}" + (f". {join}" if "repeats" in problem else "")) from None
    except yaml.YAMLError:
        raise refusal(f"{path} has bytes that are not text in UTF-8") from None
    if len(documents) > 1:
        raise refusal(f"{path} holds {len(documents)} YAML documents, and kubectl reads only the first. {join}")
    return documents[0] if documents else None


def with_comments(text: str, *, of: bytes) -> str:
    """Returns `text` with the comments of the file `of`, each above the key that it stood above or beside."""
    old = str(yaml.reader.Reader(of).buffer).removesuffix("\0").removeprefix("\ufeff")
    old_keys, new_lines = sorted(_key_lines(old).items(), key=itemgetter(1)), _key_lines(text)
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    above: dict[int, str] = {}
    for line, comment in _comments(old):
        first = bisect.bisect_left(old_keys, line, key=itemgetter(1))
        later = (path for path, _ in old_keys[first:] if path in new_lines)
        place = new_lines.get(next(later, ()), len(lines))
        above[place] = f"{above.get(place, '')}{comment}\n"
    return "".join(above.get(number, "") + line for number, line in enumerate([*lines, ""]))


def _comments(text: str) -> Iterator[tuple[int, str]]:
    """Yields each comment with its line. Between two tokens of YAML there is only space and comments."""
    for before, after in itertools.pairwise(yaml.scan(text, yaml.CSafeLoader)):
        for offset, line in enumerate(text[before.end_mark.index : after.start_mark.index].splitlines()):
            if comment := re.search(r" *#.*", line):
                yield before.end_mark.line + offset, comment[0].rstrip()


def _key_lines(text: str) -> dict[KeyPath, int]:
    def visit(node: yaml.Node, path: KeyPath) -> Iterator[tuple[KeyPath, int]]:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                yield (*path, str(key.value)), key.start_mark.line
                yield from visit(value, (*path, str(key.value)))
        elif isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                yield from visit(item, (*path, index))

    return {path: line for node in yaml.compose_all(text, _AsTypedLoader) for path, line in visit(node, ())}


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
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


def write(path: Path, text: str) -> None:
    """Replaces the file in one step, and for a link the file that it points to. Only its owner can read the result."""
    target = path.resolve()
    old = target.stat() if target.exists() else None
    if old and old.st_nlink > 1:  # A new file would leave its other names behind.
        _overwrite(target, text)
        return
    draft = _private_copy(target, text.encode())
    try:
        if old and old.st_uid != draft.stat().st_uid:  # Under sudo, the file would become root's.
            os.chown(draft, old.st_uid, old.st_gid)
        draft.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:  # A file that is bind-mounted, as into a container, cannot be replaced.
            raise
        _overwrite(target, text)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(target: Path, text: str) -> None:
    """Writes into the file itself. A copy of its old content stays beside it until that has succeeded."""
    with target.open("r+b") as file:  # This fails early for a file that is read-only.
        target.chmod(0o600)
        backup = _private_copy(target, file.read())
    try:
        with target.open("r+b") as file:
            file.write(text.encode())
            file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        message = f"Could not write {target}: {error.strerror}. Its earlier content is in {backup}. Copy that back."
        raise click.ClickException(message) from None
    backup.unlink()


def _private_copy(target: Path, content: bytes) -> Path:
    """Writes the content to a new file beside the target, and returns its path."""
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)
