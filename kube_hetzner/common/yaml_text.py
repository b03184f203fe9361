"""Writes YAML for Go programs, in which text stays text, and reads what people have typed."""

import re
from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer

MAX_BYTES = 8 * 1024 * 1024
MAX_VALUES = 250_000
MAX_DEPTH = 100
_LONGEST_NUMBER = 400
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, which is the limit"


class _GoDumper(yaml.SafeDumper):
    """Also quotes what Go reads as a boolean or a number and PyYAML does not, such as `y`, `1e3` and `0o17`."""


_NOT_TEXT_TO_GO = r"[yYnN]$|[-+]?(\.[\d_]+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?$|[-+]?0[oOxXbB][\da-fA-F_]+$"
_GoDumper.add_implicit_resolver("!go", re.compile(_NOT_TEXT_TO_GO), None)


def to_yaml(value: object, *, sort_keys: bool = True) -> str:
    return yaml.dump(value, Dumper=_GoDumper, sort_keys=sort_keys)


class Refusal(yaml.MarkedYAMLError):
    """An error of ours, whose `problem` is the rest of a sentence about a line."""

    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)


class _Size(NamedTuple):
    values: int
    characters: int
    depth: int


class BoundedLoader(Composer, yaml.CSafeLoader):
    """Stops at the first line where the YAML, with its aliases written out, is too large or too deep.

    It parses with libyaml, as Go's parser descends from libyaml, and composes in Python, where it can count.
    """

    def __init__(self, stream: Any) -> None:
        yaml.CSafeLoader.__init__(self, stream)
        Composer.__init__(self)
        self._values = self._characters = self._depth = self._deepest = 0
        self._sizes: dict[yaml.Node, _Size] = {}  # Of the anchored nodes that are complete.
        self._has_aliases = False

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            if node not in self._sizes:
                raise Refusal("has an alias to a value that holds it. Write the value out", event.start_mark)
            self._has_aliases = True
            self._count(*self._sizes[node], event)
            return node
        is_scalar = isinstance(event, yaml.ScalarEvent)
        if is_scalar and not event.anchor:  # Most nodes are such, so they take a shorter way.
            self._count(1, len(event.value), 0, event)
            return self.compose_scalar_node(event.anchor)
        values, characters, deepest, self._deepest = self._values, self._characters, self._deepest, 0
        self._count(1, len(event.value) if is_scalar else 0, 0 if is_scalar else 1, event)
        self.anchors.pop(event.anchor, None)  # YAML lets an anchor's name be used again, and PyYAML does not.
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._sizes[node] = _Size(self._values - values, self._characters - characters, self._deepest - self._depth)
        self._deepest = max(deepest, self._deepest)
        return node

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Takes a very long word for text, as PyYAML's patterns for numbers would need much memory for it."""
        if value and len(value) > _LONGEST_NUMBER:
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]

    def _count(self, values: int, characters: int, depth: int, event: yaml.Event) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, self._depth + depth)
        if self._deepest > MAX_DEPTH:
            raise Refusal(TOO_DEEP, event.start_mark)
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            limit = f"{MAX_VALUES:,} keys and values" if self._values > MAX_VALUES else f"{MAX_BYTES >> 20} MiB"
            if self._has_aliases:
                raise Refusal(f"has too many aliases, which stand for over {limit}. Use fewer", event.start_mark)
            raise Refusal(f"is past the limit of {limit}. Split the YAML", event.start_mark)


class KeyCheckingLoader(BoundedLoader):
    """Also refuses a key that would be lost or misread without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if re.search(r"[^\S ]|[\u200b-\u200f\u2060\ufeff]", key.value):
                problem = "has a non-breaking space or another invisible character. Type the line again"
                raise Refusal(problem, key.start_mark)
            if key.value in seen and key.value != "<<":
                raise Refusal("repeats a key. Keep one of the two", key.start_mark)
            seen.add(key.value)
        return node


def what_is_wrong(error: yaml.MarkedYAMLError) -> str:
    """Returns the rest of a sentence about the error's line. It quotes nothing, because any line may hold a secret."""
    if isinstance(error, Refusal):
        return str(error.problem)
    if "depth" in str(error.problem):  # libyaml reads ahead, and so may come to a limit of its own first.
        return TOO_DEEP
    if "undefined alias" in str(error.problem):
        return "has an alias with no anchor above it. Put a value that starts with * in quotes"
    if "unhashable key" in str(error.problem):
        return "has a mapping or a list as a key, as a template's {{ }} has. Render it, or put the value in quotes"
    return "is not valid YAML. Look there and just above for tabs, non-breaking spaces, ``` or an open quote"
