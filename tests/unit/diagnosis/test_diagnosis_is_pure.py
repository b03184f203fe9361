"""The diagnosis must run on a control plane: with the standard library of Python 3.8, and with no input or output."""

import ast
import importlib.util
import sys

from tests.lab.places import CHECKOUT

SOURCES = sorted((CHECKOUT / "kube_hetzner/diagnosis").glob("*.py"))
PURE = {"__future__", "collections", "dataclasses", "datetime", "decimal", "enum", "re", "shlex", "typing"}


def imports(source):
    """Returns the top-level names of other packages that a file imports, and the files of ours."""
    package, foreign, ours = ".".join(source.relative_to(CHECKOUT).parent.parts), set(), set()
    for node in ast.walk(ast.parse(source.read_text(), feature_version=(3, 8))):
        if isinstance(node, ast.Import):
            foreign |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            foreign.add(node.module.partition(".")[0])
        elif isinstance(node, ast.ImportFrom):
            path = CHECKOUT / importlib.util.resolve_name("." * node.level + (node.module or ""), package).replace(
                ".", "/"
            )
            places = [path / each.name for each in node.names] if path.is_dir() else [path]
            ours |= {place.with_suffix(".py") for place in places}
    return foreign, ours


def test_it_and_all_that_it_imports_need_only_the_standard_library():
    seen, left = set(), set(SOURCES)
    while left:
        seen.add(source := left.pop())
        foreign, ours = imports(source)
        assert foreign <= sys.stdlib_module_names, source
        left |= ours - seen
    assert len(seen) > len(SOURCES)


def test_it_reads_nothing_not_even_the_clock():
    for source in SOURCES:
        assert imports(source)[0] <= PURE, source
        calls = [node.func for node in ast.walk(ast.parse(source.read_text())) if isinstance(node, ast.Call)]
        names = {getattr(each, "id", None) or getattr(each, "attr", None) for each in calls}
        assert not names & {"open", "print", "input", "now", "utcnow", "today"}, source
