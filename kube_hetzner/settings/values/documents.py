"""Reads YAML and JSON as kubectl and Helm do. No message quotes the text, as any line may hold a secret."""

import contextlib
import json
import math
import re
from collections.abc import Sequence
from typing import Any

import yaml

from ...common.yaml_text import MAX_DEPTH, MAX_VALUES, TOO_DEEP, KeyCheckingLoader, Refusal, what_is_wrong

_TAG = "tag:yaml.org,2002:"
_NEXT_OBJECT = re.compile(r"\s*(?=\{)")
_DECIMAL = r"[-+]?(\.\d+|\d[\d_]*(\.\d*)?)"


class ManifestLoader(KeyCheckingLoader):
    """Makes only what JSON can hold. Dates, `=` and numbers in base 60 stay text, as they do in Go."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            if node.tag in self.yaml_constructors and node.tag.removeprefix(_TAG) not in ("set", "omap", "pairs"):
                return super().construct_object(node, deep)
        except (ValueError, LookupError, TypeError):
            raise Refusal("has a value that does not fit its type. Put it in quotes", node.start_mark) from None
        raise Refusal("has a tag that starts with !. Remove it, or put the value in quotes", node.start_mark)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        return str(self.construct_scalar(node))

    def construct_binary(self, node: yaml.ScalarNode) -> str:
        return str(self.construct_yaml_binary(node).decode())

    def construct_number(self, node: yaml.ScalarNode) -> object:
        if ":" in node.value:
            return node.value
        number = self.construct_yaml_int(node) if node.tag.endswith("int") else self.construct_yaml_float(node)
        with contextlib.suppress(OverflowError):
            if math.isfinite(number):
                return number
        if re.search(r"\d", node.value):  # Go takes a number that is too large for text.
            return node.value
        raise Refusal("has a number that JSON cannot hold. Put it in quotes", node.start_mark)


for _type in ("timestamp", "value", "merge"):
    ManifestLoader.add_constructor(_TAG + _type, ManifestLoader.construct_text)
for _type in ("int", "float"):
    ManifestLoader.add_constructor(_TAG + _type, ManifestLoader.construct_number)
ManifestLoader.add_constructor(_TAG + "binary", ManifestLoader.construct_binary)
# Go writes a million as 1e+06, and PyYAML knows neither that nor 0o644.
ManifestLoader.add_implicit_resolver(_TAG + "float", re.compile(rf"{_DECIMAL}[eE][-+]\d+$"), list("-+.0123456789"))
ManifestLoader.add_implicit_resolver(_TAG + "int", re.compile(r"0o[0-7]+$"), ["0"])


class ValuesLoader(ManifestLoader):
    """Also reads `y`, `n` and `1e3` as Helm does. A manifest keeps them text, since the API checks its types."""

    bool_values = ManifestLoader.bool_values | {"y": True, "n": False}


ValuesLoader.add_implicit_resolver(_TAG + "bool", re.compile(r"[yYnN]$"), list("yYnN"))
ValuesLoader.add_implicit_resolver(_TAG + "float", re.compile(rf"{_DECIMAL}[eE]\d+$"), list("-+.0123456789"))


def read_documents(content: bytes, loader: type[ManifestLoader]) -> list[Any]:
    """Returns the documents that are not empty, in which every key is text and every alias is a copy."""
    try:
        documents = _json_documents(content) or json.loads(json.dumps([*yaml.load_all(content, loader)]))
    except yaml.MarkedYAMLError as error:
        line = f"its line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise ValueError(f"{line} {what_is_wrong(error)}.") from None
    except yaml.reader.ReaderError as error:
        number = content.count(b"\n", 0, error.position) + 1
        problem = "has a control character, or bytes that are not UTF-8. Remove it, or save the file as UTF-8"
        raise ValueError(f"its line {number} {problem}.") from None
    if any(
        isinstance(each, dict) and isinstance(each.get("sops"), dict) and "mac" in each["sops"] for each in documents
    ):
        raise ValueError("is encrypted with SOPS. Decrypt it into a file that git ignores, and name that file.")
    return [each for each in documents if each is not None]


def embeds_a_secret(value: object) -> bool:
    """Tells whether there is a Kubernetes Secret with data at any depth, as in a chart's `extraObjects`."""
    if isinstance(value, dict):
        is_one = value.get("kind") == "Secret" and value.keys() & {"data", "stringData"}
        return bool(is_one) or any(map(embeds_a_secret, value.values()))
    return isinstance(value, list) and any(map(embeds_a_secret, value))


def _json_documents(content: bytes) -> list[Any]:
    """Reads JSON objects one after another, as `jq` prints them. YAML has no such series, and lacks some escapes.

    It returns nothing for other content, and for JSON with a fault, whose line the YAML loader then names.
    """

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError
        return found

    decoder, documents = json.JSONDecoder(object_pairs_hook=unique), list[Any]()
    try:
        text, end = content.decode("utf-8-sig"), 0
        while (start := _NEXT_OBJECT.match(text, end)) and len(documents) <= MAX_VALUES:
            document, end = decoder.raw_decode(text, start.end())
            documents.append(document)
        _check_limits(documents)
        json.dumps(documents, allow_nan=False, ensure_ascii=False).encode()  # Python takes more than JSON allows.
    except (ValueError, RecursionError):
        return []
    return [] if text[end:].strip() else documents


def _check_limits(documents: list[Any]) -> None:
    """Holds JSON to the limits that the YAML loader has."""

    def inside(value: Any) -> Sequence[Any]:
        return (*value, *value.values()) if isinstance(value, dict) else value if isinstance(value, list) else ()

    level, count = documents, 0
    for _ in range(MAX_DEPTH + 1):
        count += len(level)
        if count > MAX_VALUES:
            raise Refusal(f"is past the limit of {MAX_VALUES:,} keys and values. Split the JSON", None)
        level = [item for value in level for item in inside(value)]
    if level:
        raise Refusal(TOO_DEEP, None)
