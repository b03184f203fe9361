"""Reads a file of HCL into its blocks and attributes. No message quotes it, because any line may hold a secret."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click
import hcl2
from lark import Token, Tree, UnexpectedInput

MAX_BYTES = 1 << 20
Node = Tree[Token]


class Block(NamedTuple):
    """A block such as `module "cluster" { … }`, or a whole file, which has no kind."""

    kind: str
    name: str
    attributes: dict[str, Node]
    blocks: list["Block"]

    def of_kind(self, kind: str) -> list["Block"]:
        return [block for block in self.blocks if block.kind == kind]


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise click.ClickException(f"{path} is not a file.")
        if path.stat().st_size > MAX_BYTES:
            raise click.ClickException(f"{path} is larger than {MAX_BYTES >> 20} MiB. Is it the right file?")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise click.ClickException(f"Could not read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        _refuse(path, error.object[: error.start].count(b"\n") + 1, "is not text in UTF-8. Save the file as UTF-8")


def read_hcl(path: Path) -> Block:
    text = read_text(path)
    try:
        tree = hcl2.parses_to_tree(text)
    except UnexpectedInput as error:
        _refuse_open_quotes(path, error.state.value_stack)
        _refuse(path, max(error.line, 1), _cause(error, text))
    _refuse_open_quotes(path, [tree])
    return _block(path, "", "", parts(tree)[0])


def parse_expression(text: str) -> Node | None:
    try:
        [attribute] = parts(parts(hcl2.parses_to_tree(f"value = {text}"))[0])
    except (UnexpectedInput, ValueError):
        return None
    return parts(attribute)[1]


def parts(node: Node) -> list[Node]:
    """Returns what a node is made of, without its punctuation and comments."""
    return [child for child in node.children if isinstance(child, Tree) and child.data != "new_line_or_comment"]


def as_typed(node: Node) -> str:
    return "".join(node.scan_values(lambda value: isinstance(value, Token)))


def _block(path: Path, kind: str, name: str, body: Node) -> Block:
    block = Block(kind, name, {}, [])
    for item in parts(body):
        *head, content = parts(item)
        words = [as_typed(word).strip('"') for word in head]
        if item.data == "block":
            block.blocks.append(_block(path, words[0], ".".join(words[1:]), content))
        elif words[0] in block.attributes:
            _refuse(path, item.meta.line, "sets what an earlier line of its block has set. Keep one of the two")
        else:
            block.attributes[words[0]] = content
    return block


def _refuse_open_quotes(path: Path, parsed: Iterable[Any]) -> None:
    """Refuses quoted text that runs over a line's end. Terraform does so too, but the parser reads on."""
    if lines := [token.line or 1 for token in _tokens(parsed) if token.type == "STRING_CHARS" and "\n" in token]:
        _refuse(path, min(lines), "has a quote that is not closed")


def _tokens(parsed: Iterable[Any]) -> Iterator[Token]:
    for item in parsed:
        children = [child for node in item.iter_subtrees() for child in node.children] if isinstance(item, Tree) else []
        yield from (each for each in [item, *children] if isinstance(each, Token))


def _cause(error: UnexpectedInput, text: str) -> str:
    rest = text[error.pos_in_stream or 0 :]
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        return "is the file's last, but a bracket is still open there"
    if rest.startswith(("'", "\u201c", "\u201d", "\u201e", "\u2018")):
        return 'has a quote that HCL does not know. Use plain double quotes (")'
    if text.split("\n")[error.line - 1].startswith("<<<<<<<"):
        return "starts a merge conflict. Resolve it"
    if rest.startswith("<<"):
        return "starts a heredoc that never ends, or has a space after the heredoc's marker"
    if not rest[:1].isascii():
        return f"has the character U+{ord(rest[0]):04X} in column {error.column}, where HCL does not allow it"
    return f"is not valid HCL from column {error.column} on. Look for a missing =, comma or bracket before that"


def _refuse(path: Path, line: int, cause: str) -> NoReturn:
    raise click.ClickException(f"Line {line} of {path} {cause}.") from None
