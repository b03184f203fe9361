"""`make settings`: writes the argument types, the JSON Schema and the manual's tables from `settings/model.py`."""

import ast
import inspect
import itertools
import json
import re
import subprocess
import sys
import textwrap
import types
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network
from pathlib import Path
from typing import Annotated, Any, Literal

from pulumi import Output
from pydantic.fields import FieldInfo

from kube_hetzner.settings import fields, model
from kube_hetzner.settings.kubernetes import Taint
from kube_hetzner.settings.manifests import Manifest
from kube_hetzner.settings.section import Section

ROOT = Path(__file__).parents[1]
LINE_LENGTH = 120
PUBLIC_NAMES = {
    "Settings": "K3sCluster",
    "BootstrapSettings": "K3sBootstrap",
    "AddonsSettings": "HetznerAddons",
    "K3sSettings": "K3s",
}
SECRET = {"type": "object", "properties": {"secure": {"type": "string"}}, "required": ["secure"]}
ARGS_HEAD = '''"""The settings as types for editors and mypy. `make settings` writes this file from `model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from pulumi import Output

Deferrable = str | Output[str]
'''


@dataclass(frozen=True)
class Kind:
    """What a user may write for a setting: in Python, and in a stack file."""

    python: str
    schema: dict[str, Any]
    section: type[Section] | None = None
    step: str = ""  # What stands in a path between the setting and those of its section.


TEXT = Kind("str", {"type": ["string", "integer", "boolean"]})


def kind_of(hint: Any) -> Kind:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint == fields.Values:
        return Kind("Mapping[str, Any] | Output[Mapping[str, Any]]", {"type": "object"})
    if hint is Manifest:
        return Kind("str", {"anyOf": [{"type": "string"}, SECRET]})
    if hint in (str, IPv4Network, Taint, fields.Seconds):
        return TEXT
    if origin is Annotated:
        return kind_of(parts[0])
    if origin in (typing.Union, types.UnionType):
        deferrable = Kind("Deferrable", {"anyOf": [TEXT.schema, SECRET]})
        return deferrable if Output[str] in parts else kind_of(parts[0])
    if origin is Literal:
        return Kind(f"Literal{list(parts)}", {"anyOf": [{"enum": list(parts)}, {"type": "string"}]})
    if origin is list:
        item = kind_of(parts[0])
        schema: dict[str, Any] = {"anyOf": [{"type": "array", "items": item.schema}, item.schema]}
        return Kind(f"Sequence[{item.python}]", schema, item.section, "[]")
    if origin is dict:
        item = kind_of(parts[1])
        schema = {"type": "object", "additionalProperties": item.schema}
        return Kind(f"Mapping[str, {item.python}]", schema, item.section, ".NAME")
    if hint in (int, bool):
        return Kind(hint.__name__, {"type": [{int: "integer", bool: "boolean"}[hint], "string"]})
    if hint is Any:
        return Kind("Any", {})
    return Kind(args_name(hint), {"$ref": f"#/definitions/{hint.__name__}"}, hint)


def args_name(section: type[Section]) -> str:
    return f"{PUBLIC_NAMES.get(section.__name__, section.__name__)}Args"


def sections() -> list[type[Section]]:
    return [
        each
        for each in vars(model).values()
        if inspect.isclass(each) and issubclass(each, Section) and each is not Section
    ]


def _descriptions() -> dict[tuple[str, str], str]:
    """The text under each field. Pydantic can read it too, but would do so at every run of the program."""
    classes = (node for node in ast.parse(inspect.getsource(model)).body if isinstance(node, ast.ClassDef))
    return {
        (node.name, ast.unparse(field.target)): " ".join(ast.literal_eval(text.value).split())
        for node in classes
        for field, text in itertools.pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


DESCRIPTIONS = _descriptions()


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
        owner = next(each for each in section.__mro__ if name in inspect.get_annotations(each))
        yield Setting(name, kind_of(hints[name]), info, DESCRIPTIONS[owner.__name__, name], owner)


def args() -> str:
    """Each class is flat, since a TypedDict cannot narrow a field of its base."""
    lines = [ARGS_HEAD]
    for section in sections():
        lines.append(f"class {args_name(section)}(TypedDict, total=False):")
        for setting in settings_of(section):
            hint = f"Required[{setting.kind.python}]" if setting.info.is_required() else setting.kind.python
            tooltip = textwrap.fill(f'"""{setting.tooltip}"""', LINE_LENGTH - 4, break_on_hyphens=False)
            lines.append(textwrap.indent(f"{setting.name}: {hint}\n{tooltip}", "    "))
    format_ = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "args.py"]
    return subprocess.check_output(format_, input="\n".join(lines), text=True, cwd=ROOT)


def schema() -> str:
    """For a stack file. Either spelling of a key is known, and the program does the finer checks."""
    definitions: dict[str, Any] = {}

    def properties(section: type[Section], prefix: str = "") -> dict[str, Any]:
        found: dict[str, Any] = {}
        for setting in settings_of(section):
            if (inner := setting.kind.section) and inner.__name__ not in definitions:
                closed = {"type": ["object", "null"], "additionalProperties": False}
                definitions[inner.__name__] = closed | {"properties": properties(inner)}
            default = {} if setting.default is None else {"default": setting.default}
            entry = {"description": setting.description, **default, "allOf": [setting.kind.schema]}
            found |= dict.fromkeys([prefix + setting.name, prefix + camel(setting.name)], entry)
        return found

    keys = properties(model.Settings, "kube-hetzner:") | {"kube-hetzner:name": TEXT.schema}
    known = {"anyOf": [{"enum": list(keys)}, {"not": {"pattern": "^kube-hetzner:"}}]}
    config = {"type": ["object", "null"], "properties": keys, "propertyNames": known}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A stack file of kube-hetzner"}
    return dump({**head, "properties": {"config": config}, "definitions": definitions}) + "\n"


def dump(value: Any, indent: str = "") -> str:
    """JSON with a line for each setting."""
    if not isinstance(value, dict) or "allOf" in value:
        return json.dumps(value)
    lines = ",\n".join(f"{indent}  {json.dumps(key)}: {dump(item, indent + '  ')}" for key, item in value.items())
    return f"{{\n{lines}\n{indent}}}"


def camel(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)


def table(section: type[Section], shown: set[tuple[type, str]], prefix: str = "") -> Iterator[str]:
    """A setting that several sections share has one row, where it first appears."""
    for setting in settings_of(section):
        if (setting.owner, setting.name) in shown:
            continue
        shown.add((setting.owner, setting.name))
        meaning, _, told = setting.description.partition("Default: ")
        default = "required" if setting.info.is_required() else told.removesuffix(".") or setting.shown_default
        yield f"| `{prefix}{setting.name}` | {default} | {meaning.strip()} |"
        if setting.kind.section and prefix:
            yield from table(setting.kind.section, shown, f"{prefix}{setting.name}{setting.kind.step}.")


def manual(text: str) -> str:
    """Fills in each block that starts with `<!-- settings: KEY ... -->`, or with no key for the top level."""
    shown: set[tuple[type, str]] = set()
    top = {setting.name: setting for setting in settings_of(model.Settings)}

    def block(found: re.Match[str]) -> str:
        rows = [] if found[1] else list(table(model.Settings, shown))
        for setting in (top[key] for key in found[1].split()):
            assert setting.kind.section
            rows += table(setting.kind.section, shown, f"{setting.name}{setting.kind.step}.")
        return "\n".join(
            [f"<!-- settings:{found[1]} -->", "| Setting | Default | Meaning |", "|---|---|---|", *rows, ""]
        )

    filled = re.sub(r"<!-- settings:([ \w]*?) -->\n(?:\|.*\n)*", block, text)
    inner = {setting.kind.section for setting in top.values() if setting.kind.section}
    missing = [
        setting.name
        for section in inner
        for setting in settings_of(section)
        if (setting.owner, setting.name) not in shown
    ]
    assert not missing, f"docs/settings.md has no block for {missing}"
    return filled


def generated() -> dict[Path, str]:
    page = ROOT / "docs/settings.md"
    return {
        ROOT / "kube_hetzner/settings/args.py": args(),
        ROOT / "stacks/schema.json": schema(),
        page: manual(page.read_text("utf-8")),
    }


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8")
