"""Reads the settings from `settings/model.py`, each with its kind of value, default and description."""

import ast
import functools
import inspect
import itertools
import json
import sys
import types
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network
from typing import Annotated, Any, Literal

from pulumi import Output
from pydantic.fields import FieldInfo

from kube_hetzner.settings import model
from kube_hetzner.settings.section import Section
from kube_hetzner.settings.values import fields
from kube_hetzner.settings.values.files import ChartValues
from kube_hetzner.settings.values.kubernetes import Taint
from kube_hetzner.settings.values.manifests import Manifest

PUBLIC_NAMES = {
    "Settings": "K3sCluster",
    "BootstrapSettings": "K3sBootstrap",
    "AddonsSettings": "HetznerAddons",
}
SECRET = {"type": "object", "properties": {"secure": {"type": "string"}}, "required": ["secure"]}
ANY, STRING = {"$ref": "pulumi.json#/Any"}, {"type": "string"}


@dataclass(frozen=True)
class Kind:
    """What a user may write for a setting: in Python, in a stack file, and in Pulumi's other languages."""

    python: str
    schema: dict[str, Any]
    package: dict[str, Any]
    section: type[Section] | None = None
    step: str = ""  # What stands in a path between the setting and its section's settings.


TEXT = Kind("str", {"type": ["string", "integer", "boolean"]}, STRING)


def kind_of(hint: Any) -> Kind:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint == ChartValues:
        return Kind("Mapping[str, Any] | Output[Mapping[str, Any]]", {"type": "object"}, map_of(ANY))
    if hint == fields.FloatingIp:
        return Kind("bool | Deferrable", {"anyOf": [TEXT.schema, SECRET]}, {"oneOf": [{"type": "boolean"}, STRING]})
    if hint is Manifest:
        file = kind_of(model.ManifestFile)
        package = {"oneOf": [STRING, file.package]}
        return Kind(f"str | {file.python}", {"anyOf": [STRING, SECRET, file.schema]}, package, file.section)
    if hint in (str, IPv4Network, Taint, fields.Seconds):
        return TEXT
    if origin is Annotated:
        return kind_of(parts[0])
    if origin in (typing.Union, types.UnionType):
        deferrable = Kind("Deferrable", {"anyOf": [TEXT.schema, SECRET]}, STRING)
        return deferrable if Output[str] in parts else kind_of(parts[0])
    if origin is Literal:
        return Kind(f"Literal{list(parts)}", {"anyOf": [{"enum": list(parts)}, STRING]}, STRING)
    if origin is list:
        item = kind_of(parts[0])
        schema: dict[str, Any] = {"anyOf": [{"type": "array", "items": item.schema}, item.schema]}
        return Kind(f"Sequence[{item.python}]", schema, {"type": "array", "items": item.package}, item.section, "[]")
    if origin is dict:
        item = kind_of(parts[1])
        schema = {"type": "object", "additionalProperties": item.schema}
        return Kind(f"Mapping[str, {item.python}]", schema, map_of(item.package), item.section, ".NAME")
    if hint in (int, bool):
        name = {int: "integer", bool: "boolean"}[hint]
        return Kind(hint.__name__, {"type": [name, "string"]}, {"type": name})
    if hint is Any:
        return Kind("Any", {}, ANY)
    return Kind(args_name(hint), {"$ref": f"#/definitions/{hint.__name__}"}, reference_to(hint), hint)


def map_of(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": item}


def token_of(named: type) -> str:
    """Returns the name of a type in the Pulumi package."""
    return f"kube-hetzner:index:{named.__name__}"


def reference_to(named: type) -> dict[str, Any]:
    return {"$ref": f"#/types/{token_of(named)}"}


def args_name(section: type[Section]) -> str:
    return f"{PUBLIC_NAMES.get(section.__name__, section.__name__)}Args"


def sections() -> list[type[Section]]:
    return [
        each
        for each in vars(model).values()
        if inspect.isclass(each) and issubclass(each, Section) and each is not Section
    ]


@functools.cache
def _descriptions(module: str) -> dict[tuple[str, str], str]:
    classes = (
        node for node in ast.parse(inspect.getsource(sys.modules[module])).body if isinstance(node, ast.ClassDef)
    )
    return {
        (node.name, ast.unparse(field.target)): " ".join(ast.literal_eval(text.value).split())
        for node in classes
        for field, text in itertools.pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def description_of(holder: type, field: str) -> str:
    """Returns the text under a field. Pydantic can read it too, but would do so at every run of the program."""
    owner = _owner(holder, field)
    return _descriptions(owner.__module__)[owner.__name__, field]


def _owner(holder: type, field: str) -> type:
    return next(each for each in holder.__mro__ if field in inspect.get_annotations(each))


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Kind
    info: FieldInfo
    description: str
    owner: type

    @property
    def default(self) -> Any:
        value = self.info.default
        is_told = self.info.is_required() or "Default:" in self.description or isinstance(value, Section)
        return None if is_told or value in ([], {}) else str(value) if isinstance(value, IPv4Network) else value

    @property
    def shown_default(self) -> str:
        value = self.default
        return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"

    @property
    def tooltip(self) -> str:
        return self.description + (f" Default: {self.shown_default}." if self.shown_default else "")


def settings_of(section: type[Section]) -> Iterator[Setting]:
    hints = typing.get_type_hints(section, include_extras=True)
    for name, info in section.model_fields.items():
        yield Setting(name, kind_of(hints[name]), info, description_of(section, name), _owner(section, name))
