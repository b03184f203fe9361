"""The rules of docs/architecture.md for what may import what."""

import ast
import collections
import graphlib
import importlib.util
import re

import pulumi.runtime
import pytest

from tests.lab.places import CHECKOUT

PACKAGE = CHECKOUT / "kube_hetzner"
SOURCES = sorted(PACKAGE.rglob("*.py"))
FOLDERS = sorted({source.parent for source in SOURCES})
# From the top down. A file imports only from its own layer, and from those after it.
LAYERS = re.findall(
    r"(?m)^\| `([\w.]+)/?`",
    (CHECKOUT / "docs/architecture.md").read_text().partition("## Layers")[2].partition("## ")[0],
)


def imports(source):
    """The full name of each module, or of each thing from a module."""
    package = ".".join(source.relative_to(CHECKOUT).parent.parts)
    for node in ast.walk(ast.parse(source.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def rank(name):
    return [layer.removesuffix(".py") for layer in LAYERS].index(name.removesuffix(".py"))


def test_every_file_imports_only_from_its_own_layer_and_those_below():
    upward = [
        (source.relative_to(PACKAGE), name)
        for source in SOURCES
        for own in [rank(source.relative_to(PACKAGE).parts[0])]
        for name in imports(source)
        if name.startswith("kube_hetzner.") and rank(name.split(".")[1]) < own
    ]
    assert upward == []


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(CHECKOUT)))
def test_within_a_folder_no_files_or_subfolders_import_each_other_in_a_circle(folder):
    prefix, needs = ".".join(folder.relative_to(CHECKOUT).parts) + ".", graphlib.TopologicalSorter()
    for source in folder.rglob("*.py"):
        own = source.relative_to(folder).parts[0].removesuffix(".py")
        used = {name.removeprefix(prefix).partition(".")[0] for name in imports(source) if name.startswith(prefix)}
        needs.add(own, *used - {own})
    needs.prepare()


def test_no_folder_is_a_heap():
    sizes = collections.Counter(file.parent for file in [*SOURCES, *PACKAGE.rglob("*.sh")])
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}


def test_every_folder_says_what_belongs_there():
    assert [each for each in FOLDERS if not ast.get_docstring(ast.parse((each / "__init__.py").read_text()))] == []


def test_the_settings_read_nothing_and_register_nothing():
    impure = r"(os|pathlib|socket|subprocess|requests|hcloud|pulumi_\w+|urllib\.request)\b.*|pulumi(?!\.Output$).*"
    used = {name for source in (PACKAGE / "settings").rglob("*.py") for name in imports(source)}
    assert "pulumi.Output" in used
    assert [name for name in used if re.fullmatch(impure, name)] == []


def test_only_one_module_uses_private_parts_of_pulumis_sdk():
    def private_uses(source):
        text = source.read_text()
        yield from (name for name in imports(source) if re.match(r"pulumi\.(runtime\.|_)", name))
        yield from (name for name in re.findall(r"pulumi\.runtime\.(\w+)", text) if name not in pulumi.runtime.__all__)
        yield from re.findall(r"\.(future|is_known|resources)\(\)", text)

    assert [source.relative_to(PACKAGE).as_posix() for source in SOURCES if any(private_uses(source))] == [
        "engine/sdk.py"
    ]


def test_no_two_classes_share_a_name():
    nodes = (node for source in SOURCES for node in ast.walk(ast.parse(source.read_text())))
    names = collections.Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
