"""`make settings`: writes the argument types, both schemas and the manual's tables from `settings/model.py`."""

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kube_hetzner.common.names import camel_case
from kube_hetzner.settings import model
from kube_hetzner.settings.section import Section

from .definitions import PUBLIC_NAMES, TEXT, args_name, sections, settings_of
from .package_schema import package_schema

ROOT = Path(__file__).parents[1]
LINE_LENGTH = 120
ARGS_HEAD = '''"""The settings as types for editors and mypy. `make settings` writes this file from `model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Never, Required, TypedDict

from pulumi import Output

Deferrable = str | Output[str]
# Settings that a type checker knows nothing of, such as a dict[str, Any]. With Any in the place of Never, it would also
# accept a misspelt key in settings that are written out.
Untyped = Mapping[str, Never]
'''


def args() -> str:
    """Returns the text of `args.py`. A type inherits where its section does, unless it changes a key of the base."""
    held = {setting.kind.section for section in sections() for setting in settings_of(section)}
    public = [each for each in sections() if each in held or each.__name__ in PUBLIC_NAMES]
    names = {each: args_name(each) if each in public else f"_{args_name(each)}" for each in sections()}
    keys = {each: _keys(each) for each in public}
    for base in (each for each in sections() if each not in public):
        # A TypedDict cannot narrow a base's key, so a private base has only the keys that all of its heirs keep.
        heirs = [each for each in public if _first_base(each) is base]
        if len(heirs) > 1:
            keys[base] = [key for key in _keys(base) if all(key in keys[heir] for heir in heirs)]

    lines = [ARGS_HEAD]
    for section in (each for each in sections() if each in keys):
        base = _first_base(section)
        inherited = keys[base] if base in keys and set(keys[base]) <= set(keys[section]) else []
        lines.append(f"class {names[section]}({names[base] if inherited else 'TypedDict'}, total=False):")
        lines += [key for key in keys[section] if key not in inherited] or ["    pass"]
    format_ = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "args.py"]
    return subprocess.check_output(format_, input="\n".join(lines), text=True, cwd=ROOT)


def _first_base(section: type[Section]) -> type[Section]:
    return section.__bases__[0]


def _keys(section: type[Section]) -> list[str]:
    """Returns the lines that declare each key of a section's type, with the key's tooltip."""
    keys = []
    for setting in settings_of(section):
        hint = f"Required[{setting.kind.python}]" if setting.info.is_required() else setting.kind.python
        tooltip = textwrap.fill(f'"""{setting.tooltip}"""', LINE_LENGTH - 4, break_on_hyphens=False)
        keys.append(textwrap.indent(f"{setting.name}: {hint}\n{tooltip}", "    "))
    return keys


def schema() -> str:
    """Returns the schema of a stack file. Either spelling of a key is known, and the program does the finer checks."""
    definitions: dict[str, Any] = {}

    def properties(section: type[Section], prefix: str = "") -> dict[str, Any]:
        found: dict[str, Any] = {}
        for setting in settings_of(section):
            if (inner := setting.kind.section) and inner.__name__ not in definitions:
                closed = {"type": ["object", "null"], "additionalProperties": False}
                definitions[inner.__name__] = closed | {"properties": properties(inner)}
            default = {} if setting.default is None else {"default": setting.default}
            entry = {"description": setting.description, **default, "allOf": [setting.kind.schema]}
            found |= dict.fromkeys([prefix + setting.name, prefix + camel_case(setting.name)], entry)
        return found

    keys = properties(model.Settings, "kube-hetzner:") | {"kube-hetzner:name": TEXT.schema}
    known = {"anyOf": [{"enum": list(keys)}, {"not": {"pattern": "^kube-hetzner:"}}]}
    config = {"type": ["object", "null"], "properties": keys, "propertyNames": known}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A stack file of kube-hetzner"}
    return dump({**head, "properties": {"config": config}, "definitions": definitions}) + "\n"


def dump(value: Any, indent: str = "") -> str:
    """Returns JSON with a line for each setting."""
    if not isinstance(value, dict) or _is_a_setting(value):
        return json.dumps(value)
    lines = ",\n".join(f"{indent}  {json.dumps(key)}: {dump(item, indent + '  ')}" for key, item in value.items())
    return f"{{\n{lines}\n{indent}}}"


def _is_a_setting(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("description"), str) and entry.keys().isdisjoint(["properties", "resources"])


def table(section: type[Section], shown: set[tuple[type, str]], prefix: str = "") -> Iterator[str]:
    """Yields a section's rows. A setting that several sections share has one row, where it first appears."""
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
        ROOT / "kube_hetzner/plugin/schema.json": dump(package_schema()) + "\n",
        page: manual(page.read_text("utf-8")),
    }


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8")
