"""`kube-hetzner ci`: the jobs of a team's pipeline. This file holds only their arguments."""

import click

from ..options import channels_option, stack_options
from ..stack.pulumi_cli import Stack

_pass_stack = click.make_pass_decorator(Stack, ensure=True)


@click.group()
@stack_options
def ci() -> None:
    """The jobs of a pipeline. They work in any CI system, and only their options for GitHub need GitHub Actions."""


@ci.command()
@click.option(
    "--comment-on", type=click.IntRange(min=1), metavar="NUMBER", help="A pull request on GitHub to comment on."
)
@stack_options
@_pass_stack
def preview(stack: Stack, comment_on: int | None) -> None:
    """Print the preview as Markdown, with its cost and risks. It exits with 1 if the preview fails."""
    from .jobs import preview

    preview(stack, comment_on)


@ci.command()
@click.option("--check", is_flag=True, help="Then wait up to 5 minutes for `status` to find no problem, or else fail.")
@click.option(
    "--approved-for",
    metavar="ENVIRONMENT",
    help="Refuse a run on GitHub that nobody has approved for this environment or started by hand.",
)
@stack_options
@_pass_stack
def up(stack: Stack, check: bool, approved_for: str | None) -> None:
    """Run `pulumi up`, and ask nothing."""
    from .jobs import up

    up(stack, check=check, approved_for=approved_for)


@ci.command()
@stack_options
@_pass_stack
def drift(stack: Stack) -> None:
    """Compare what runs with the stack's file, and change nothing.

    It exits with 1 if `pulumi up --refresh` would change something, or if `status` finds a problem.
    """
    from .jobs import look_for_drift

    look_for_drift(stack)


@ci.command()
@click.argument("names", metavar="[STACK]...", nargs=-1)
@click.option("--pull-request", is_flag=True, help="Also propose the edit on GitHub, unless it has been proposed.")
@channels_option
@stack_options
@_pass_stack
def patch(stack: Stack, names: tuple[str, ...], pull_request: bool, channels: str) -> None:
    """Write the newest patch of its k3s into each stack's file, and print the previews. It changes no cluster."""
    from .patches import propose_patches

    stacks = [Stack(name, stack.folder, stack.prefix) for name in names] or [stack]
    propose_patches(stacks, channels, pull_request=pull_request)
