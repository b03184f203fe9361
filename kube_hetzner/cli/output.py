"""Prints a command's result, as tables or as JSON."""

import json
import sys
from datetime import datetime

import click
from rich.console import Console
from rich.table import Table

# A pipe has no width, and a script that reads it wants each row on one line.
_PIPE_WIDTH = 1000


def console() -> Console:
    """Returns a console that has colour only on a terminal, and that never takes text for markup."""
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)


def table(*headings: str) -> Table:
    result = Table(box=None, pad_edge=False, show_header=any(headings), header_style="bold")
    for heading in headings:
        result.add_column(heading, overflow="fold")
    return result


def print_table(rows: Table) -> None:
    """Prints a table without the spaces that would pad each line to the table's width."""
    screen = console()
    with screen.capture() as captured:
        screen.print(rows)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=lambda moment: datetime.isoformat(moment, timespec="seconds")))
