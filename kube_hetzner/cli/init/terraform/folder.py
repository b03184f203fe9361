"""The variables and locals of a folder of Terraform files, from the places and in the order that Terraform has."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .syntax import Block, Node, as_typed, read_hcl, read_text


class Unresolved(Exception):
    """Says why a value is unknown, in words that follow "as"."""


class Folder:
    def __init__(self, file: Path, var_files: Sequence[Path]) -> None:
        self.path, self.file = file.parent, read_hcl(file)
        neighbours = [each for each in self._find("*.tf", "*.tofu") if each.name != file.name]
        for each in neighbours:
            if each.stem.rpartition("_")[2] == "override":
                raise click.ClickException(
                    f"{each} overrides the other files, which init does not follow. Work its changes into a copy of "
                    "the folder."
                )
        files = [*map(read_hcl, neighbours), self.file]
        self.locals = {
            name: value
            for each in files
            for block in each.of_kind("locals")
            for name, value in block.attributes.items()
        }
        self.variables = {block.name: block for each in files for block in each.of_kind("variable")}

        automatic = self._find("terraform.tfvars", "terraform.tfvars.json")
        automatic += self._find("*.auto.tfvars", "*.auto.tfvars.json")
        self._given = {name: value for each in [*automatic, *var_files] for name, value in _read_values(each).items()}
        on_request = [each for each in self._find("*.tfvars", "*.tfvars.json") if each not in automatic]
        self._in_doubt = {} if var_files else {name: each for each in on_request for name in _read_values(each)}

    def is_sensitive(self, name: str) -> bool:
        return name in self.variables and _attribute(self.variables[name], "sensitive").strip('"') == "true"

    def variable(self, name: str) -> Node | Any:
        """Returns a variable's expression, or its value if that comes from JSON or the environment."""
        if name not in self.variables:
            raise Unresolved(f"no file in the folder declares var.{name}")
        if name in self._in_doubt:
            raise Unresolved(f"var.{name} is set in {self._in_doubt[name].name}, which is read only with --var-file")
        block = self.variables[name]
        if _has_defaults(block.attributes.get("type")):
            raise Unresolved(f"the type of var.{name} adds defaults with optional()")
        if name in self._given:
            return self._given[name]
        if (text := os.environ.get(f"TF_VAR_{name}")) is not None:
            if _attribute(block, "type") not in ("", "string", "number", "bool"):
                raise Unresolved(f"TF_VAR_{name} holds more than plain text")
            return text
        if "default" not in block.attributes:
            raise Unresolved(f"var.{name} has no default, and no .tfvars file sets it")
        return block.attributes["default"]

    def _find(self, *patterns: str) -> list[Path]:
        return sorted(each for pattern in patterns for each in self.path.glob(pattern) if each.name[0] not in ".#")


def _read_values(path: Path) -> dict[str, Any]:
    if path.suffix != ".json":
        return read_hcl(path).attributes
    try:
        values = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise click.ClickException(f"Line {error.lineno} of {path} is not valid JSON: {error.msg}.") from None
    if not isinstance(values, dict):
        raise click.ClickException(f"{path} must hold a JSON object, with a value for each variable's name.")
    return values


def _attribute(block: Block, name: str) -> str:
    return as_typed(block.attributes[name]) if name in block.attributes else ""


def _has_defaults(kind: Node | None) -> bool:
    calls = kind.find_data("function_call") if kind else ()
    arguments = (call.children[-2] for call in calls if as_typed(call).startswith("optional("))
    return any("," in getattr(each, "children", ()) for each in arguments)
