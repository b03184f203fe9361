"""Works out what an expression of HCL stands for, as far as that is certain without Terraform."""

import json
import os
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import click
from lark import Token, Tree

from .folder import Folder, Unresolved
from .syntax import Node, as_typed, parse_expression, parts, read_text

MAX_VALUES = 250_000
MAX_CHARACTERS = 8 << 20
_IN_A_HEREDOC = re.compile(r"(\$\$\{|%%\{|%\{|\$\{[^}]*\})")
_DIRECTIVE = "it holds a template directive, %{ }"


class Evaluator:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._followed: list[str] = []  # The variables and locals that are being worked out, to find a cycle.
        self._values = self._characters = 0
        self._functions: dict[str, Callable[[str], str]] = {
            "file": self._file,
            "pathexpand": os.path.expanduser,
            "trimspace": str.strip,
            "chomp": lambda text: text.rstrip("\r\n"),
        }

    def value_of(self, expression: Node | Any) -> Any:
        """Returns the value. In the place of each part of it that is unknown stands an `Unresolved`."""
        try:
            return self._evaluate(expression) if isinstance(expression, Tree) else expression
        except Unresolved as unresolved:
            return unresolved

    def _known(self, expression: Node | Any) -> Any:
        if isinstance(value := self.value_of(expression), Unresolved):
            raise value
        return value

    def _evaluate(self, node: Node) -> Any:
        value = self._of_kind(node, parts(node))
        self._values += 1
        self._characters += len(value) if isinstance(value, str) and node.data != "expr_term" else 0
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise click.ClickException(
                f"The files in {self._folder.path} come to more than {MAX_VALUES:,} values or {MAX_CHARACTERS >> 20} "
                "MiB, with their variables and locals written out. Write the module's inputs out in a copy."
            )
        return value

    def _of_kind(self, node: Node, inner: list[Node]) -> Any:
        match node.data:
            case "expr_term":
                return self._known(inner[0])
            case "literal_value":
                return json.loads(as_typed(node))
            case "int_lit" | "float_lit":
                number = float(as_typed(node))
                return int(number) if number.is_integer() else number
            case "string":
                return self._joined([self._part_of_string(part.children[0]) for part in inner])
            case "heredoc_template" | "heredoc_template_trim":
                return self._joined([*self._parts_of_heredoc(as_typed(node))])
            case "tuple":
                return [self.value_of(item) for item in inner]
            case "object":
                return {self._key(key): self.value_of(value) for key, value in map(parts, inner)}
            case "get_attr_expr_term":
                return self._attribute(inner[0], as_typed(parts(inner[1])[0]))
            case "index_expr_term":
                index = self._known(parts(inner[1])[0]) if parts(inner[1]) else as_typed(inner[1])[1:]
                return _item(self._known(inner[0]), _text(index))
            case "function_call":
                return self._call(as_typed(inner[0]), parts(inner[1]) if inner[1:] else [])
            case "conditional":
                return self._known(inner[1] if _text(self._known(inner[0])) == "true" else inner[2])
            case "binary_op":
                return self._compare(inner[0], *parts(inner[1]))
        raise Unresolved("it holds a loop, an operator or a reference that only Terraform can work out")

    def _key(self, key: Node) -> str:
        return typed if re.fullmatch(r"[-\w]+", typed := as_typed(key)) else _text(self._known(parts(key)[0]))

    def _attribute(self, owner: Node, name: str) -> Any:
        match as_typed(owner):
            case "var" if self._folder.is_sensitive(name):
                raise Unresolved(f"var.{name} is marked as sensitive")
            case "var":
                return self._follow(f"var.{name}", self._folder.variable(name))
            case "local" if name in self._folder.locals:
                return self._follow(f"local.{name}", self._folder.locals[name])
            case "local":
                raise Unresolved(f"no file in the folder defines local.{name}")
            case "path" if name in ("module", "root", "cwd"):
                return "."
        if parts(owner)[0].data == "identifier":
            raise Unresolved(f"only Terraform knows {as_typed(owner)}.{name}")
        return _item(self._known(owner), name)

    def _follow(self, name: str, expression: Node | Any) -> Any:
        if name in self._followed:
            raise Unresolved(f"{name} depends on itself")
        self._followed.append(name)
        value = self.value_of(expression)
        self._followed.pop()
        return value

    def _call(self, name: str, arguments: list[Node]) -> str:
        if name not in self._functions or len(arguments) != 1:
            raise Unresolved(f"it calls {name}()")
        return self._functions[name](_text(self._known(arguments[0])))

    def _file(self, path: str) -> str:
        try:
            return read_text(self._folder.path / os.path.expanduser(path))  # noqa: PTH111 - It keeps an unknown ~user.
        except click.ClickException:
            raise Unresolved("the file that it names cannot be read as text") from None

    def _compare(self, left: Node, operator: Node, right: Node) -> bool:
        one, other, sign = self._known(left), self._known(right), as_typed(operator).split()[-1]
        # Terraform would first convert a variable to its declared type.
        is_plain = None in (one, other) or (type(one) is type(other) and not isinstance(one, list | dict))
        if sign not in ("==", "!=") or not is_plain:
            raise Unresolved(f"it uses {sign} in a way that only Terraform can work out")
        return bool(one == other) == (sign == "==")

    def _part_of_string(self, part: Node | Token) -> Any:
        if isinstance(part, Tree):
            if part.data != "interpolation":
                raise Unresolved(_DIRECTIVE)
            return self._known(parts(part)[0])
        typed = part[1:] if part.type.startswith("ESCAPED") else part
        try:
            return json.loads(f'"{typed}"', strict=False).encode().decode()  # The encoding finds half a character.
        except ValueError:
            raise Unresolved("it has a backslash that starts no known escape") from None

    def _parts_of_heredoc(self, typed: str) -> Iterator[Any]:
        opening, *lines, _closing = typed.removesuffix("\n").split("\n")
        text = "".join(f"{line}\n" for line in lines)
        for piece in _IN_A_HEREDOC.split(textwrap.dedent(text) if opening.startswith("<<-") else text):
            if piece == "%{":
                raise Unresolved(_DIRECTIVE)
            if not piece.startswith("${"):
                yield piece[1:] if piece in ("$${", "%%{") else piece
            elif expression := parse_expression(piece[2:-1]):
                yield self._known(expression)
            else:
                raise Unresolved("its heredoc holds an expression that only Terraform can work out")

    @staticmethod
    def _joined(pieces: list[Any]) -> Any:
        """Joins the pieces of a template. As in Terraform, "${var.list}" is the list itself."""
        return pieces[0] if len(pieces) == 1 else "".join(map(_text, pieces))


def _item(collection: Any, key: str) -> Any:
    items = {str(index): item for index, item in enumerate(collection)} if isinstance(collection, list) else collection
    if not (isinstance(items, dict) and key in items):
        raise Unresolved("it asks for an item that is not there")
    return items[key]


def _text(value: Any) -> str:
    if value is None or isinstance(value, list | dict):
        raise Unresolved("it has null, a list or a map where text is needed")
    return value if isinstance(value, str) else json.dumps(value)
