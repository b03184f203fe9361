"""Reads a YAML or JSON file of the user's. No message quotes it, because any line may hold a secret."""

import json
import re
from pathlib import Path
from typing import Any

import click
import yaml


class _BadKey(yaml.MarkedYAMLError):
    pass


class _Loader(yaml.SafeLoader):
    """Reads a number or a boolean only where that loses nothing, so `010`, `1.10`, `no` and dates stay text."""

    def construct_as_typed(self, node: yaml.ScalarNode) -> object:
        typed = str(node.value)
        try:
            value = json.loads(typed.lower())
        except ValueError:
            return typed
        return value if json.dumps(value) == typed.lower() else typed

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


for _type in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_type}", _Loader.construct_as_typed)


def documents_in(content: bytes | str) -> list[Any]:
    """Those that are not empty. By way of JSON, every key becomes text and every alias a copy."""
    return list(json.loads(json.dumps([each for each in yaml.load_all(content, _Loader) if each is not None])))


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        documents = documents_in(path.read_bytes())
    except OSError as error:
        raise click.ClickException(f"Could not read {path}: {error.strerror}.") from None
    except yaml.reader.ReaderError:
        raise click.ClickException(f"{path} has bytes that are not text in UTF-8. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f"Line {error.problem_mark.line + 1} of {path}" if error.problem_mark else path
        hint = "is not valid YAML. Look there and just above for tabs, non-breaking spaces, ``` or an open quote"
        raise click.ClickException(f"{line} {error.problem if isinstance(error, _BadKey) else hint}.") from None
    except (RecursionError, TypeError, ValueError):
        raise click.ClickException(f"{path} holds itself, or a value with a !! tag. Write it out plainly.") from None
    if len(documents) > 1:
        raise click.ClickException(f"{path} holds {len(documents)} YAML documents, parted by ---. Keep one.")
    if not (documents and isinstance(documents[0], dict)):
        raise click.ClickException(f"{path} holds no settings. It must have lines of the form `key: value`.")
    return dict(documents[0])
