"""The options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from .stack.cluster import StoredCluster
from .stack.pulumi_cli import Stack


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        setattr(context.ensure_object(Stack), str(option.name), value)


def stack_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that choose a stack. They may stand before the command's name, or after it."""
    option = functools.partial(click.option, expose_value=False, callback=_remember)
    command = option("--prefix", help="The prefix that the cluster's outputs were exported with.")(command)
    command = option("-C", "--cwd", "folder", metavar="FOLDER", help="The Pulumi project's folder. Default: this one.")(
        command
    )
    return option("-s", "--stack", "name", metavar="STACK", help="The stack. Default: the selected one.")(command)


def on_a_cluster(work: Callable[..., int | None]) -> Callable[..., Any]:
    """Gives a command its cluster, and makes its result the exit status."""

    @functools.wraps(work)
    def command(**arguments: Any) -> None:
        context = click.get_current_context()
        stack = context.ensure_object(Stack)
        stack.start_reading()
        context.exit(work(StoredCluster(stack), **arguments) or 0)

    return stack_options(command)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


channels_option = click.option(
    "--channels",
    metavar="URL",
    envvar="KUBE_HETZNER_CHANNELS",
    default="https://update.k3s.io/v1-release/channels",
    help="A mirror of k3s's release channels.",
)
