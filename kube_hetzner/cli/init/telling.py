"""Text for the user, wrapped alike on the screen and in a file's comments. A command is never wrapped."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import click

WIDTH = 100


def wrapped(text: str, *, bullet: bool = False) -> list[str]:
    first, later = ("- ", "  ") if bullet else ("", "")
    # Some of the text comes from the user's files. A line break in it would end a comment.
    text = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(
        text, WIDTH, initial_indent=first, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    )


def tell(text: str, *, bullet: bool = False) -> None:
    click.echo("\n".join(wrapped(text, bullet=bullet)))


class Paragraph(NamedTuple):
    text: str
    items: Sequence[str] = ()
    commands: Sequence[str] = ()

    def lines(self) -> list[str]:
        items = [line for item in self.items for line in wrapped(item, bullet=True)]
        return [*wrapped(self.text), *items, *(f"    {command}" for command in self.commands)]
