"""How the command speaks: its errors, its progress, and the words for times."""

import sys
from datetime import timedelta

import click


class CommandError(click.ClickException):
    """Its message says what is wrong and how to fix it."""


def say(message: str) -> None:
    """Prints progress to stderr, so that stdout holds only a command's result."""
    click.echo(message, err=True)


def ask_to_go_ahead() -> None:
    """Raises unless the user says yes."""
    if not sys.stdin.isatty():
        raise CommandError("nothing was changed, as there is no terminal to ask on. Add --yes to go ahead.")
    click.confirm("Go ahead?", abort=True, err=True)


def in_words(span: timedelta) -> str:
    seconds = max(int(span.total_seconds()), 0)
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length} {unit}"
    return f"{seconds} seconds"
