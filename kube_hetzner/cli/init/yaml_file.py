"""Reads a YAML or JSON file of the user's. No message quotes it, because any line may hold a secret."""

import json
from pathlib import Path
from typing import Any

import click
import yaml

from ...common.yaml_text import MAX_BYTES, KeyCheckingLoader, what_is_wrong


class _LosslessLoader(KeyCheckingLoader):
    """Reads a number or a boolean only where that loses nothing, so `010`, `1.10`, `no` and dates stay text."""

    def construct_as_typed(self, node: yaml.ScalarNode) -> object:
        typed = str(node.value)
        try:
            value = json.loads(typed.lower())
        except ValueError:
            return typed
        return value if json.dumps(value) == typed.lower() else typed


for _type in ("bool", "int", "float", "timestamp", "value"):
    _LosslessLoader.add_constructor(f"tag:yaml.org,2002:{_type}", _LosslessLoader.construct_as_typed)


def documents_in(content: bytes | str) -> list[Any]:
    """Returns the documents that are not empty. By way of JSON, every key becomes text and every alias a copy."""
    return list(json.loads(json.dumps([each for each in yaml.load_all(content, _LosslessLoader) if each is not None])))


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise click.ClickException(
                f"{path} is larger than {MAX_BYTES >> 20} MiB. Is it the file with the settings?"
            )
        documents = documents_in(content)
    except OSError as error:
        raise click.ClickException(f"Could not read {path}: {error.strerror}.") from None
    except yaml.reader.ReaderError:
        raise click.ClickException(f"{path} has bytes that are not text in UTF-8. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f"Line {error.problem_mark.line + 1} of {path}" if error.problem_mark else path
        raise click.ClickException(f"{line} {what_is_wrong(error)}.") from None
    except (TypeError, ValueError):
        raise click.ClickException(f"{path} holds a value with a !! tag. Write it out plainly.") from None
    if len(documents) > 1:
        raise click.ClickException(f"{path} holds {len(documents)} YAML documents, parted by ---. Keep one.")
    if not (documents and isinstance(documents[0], dict)):
        raise click.ClickException(f"{path} holds no settings. It must have lines of the form `key: value`.")
    return dict(documents[0])
