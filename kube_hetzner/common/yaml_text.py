"""Writes YAML for Go programs, in which text stays text, and reads what people have typed."""

import re
from typing import Any

import yaml


class _Dumper(yaml.SafeDumper):
    """Also quotes what Go reads as a boolean or a number and PyYAML does not, such as `y`, `1e3` and `0o17`."""


_NOT_TEXT_TO_GO = r"[yYnN]$|[-+]?(\.[\d_]+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?$|[-+]?0[oOxXbB][\da-fA-F_]+$"
_Dumper.add_implicit_resolver("!go", re.compile(_NOT_TEXT_TO_GO), None)


def to_yaml(value: object, *, sort_keys: bool = True) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=sort_keys)


class _BadKey(yaml.MarkedYAMLError):
    pass


class KeyCheckingLoader(yaml.SafeLoader):
    """Refuses a key that would be lost or misread without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if re.search(r"[^\S ]|[\u200b-\u200f\u2060\ufeff]", key.value):
                problem = "has a non-breaking space or another invisible character. Type the line again"
                raise _BadKey(problem=problem, problem_mark=key.start_mark)
            if key.value in seen and key.value != "<<":
                raise _BadKey(problem="repeats a key. Keep one of the two", problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def what_is_wrong(error: yaml.MarkedYAMLError) -> str:
    """The rest of a sentence about the error's line. It quotes nothing, because any line may hold a secret."""
    if isinstance(error, _BadKey):
        return str(error.problem)
    return "is not valid YAML. Look there and just above for tabs, non-breaking spaces, ``` or an open quote"
