"""The `kube-hetzner` command, for the jobs that are not an edit and an `up`."""

import os
import sys
from collections.abc import Sequence

import click

from .arguments import kube_hetzner

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status. Whatever goes wrong ends in one message."""
    try:
        return int(kube_hetzner.main(argv, "kube-hetzner", standalone_mode=False) or 0)
    except click.UsageError as error:
        error.show()
        return error.exit_code
    except click.Abort:
        click.echo("kube-hetzner: stopped.", err=True)
        return INTERRUPTED
    except Exception as error:
        sys.exit(f"kube-hetzner: {_describe(error)}")


def _describe(error: Exception) -> str:
    if isinstance(error, click.ClickException):
        return error.format_message()
    from ..errors import KubeHetznerError  # It imports Pulumi.

    if isinstance(error, KubeHetznerError | OSError):
        return str(error)
    if os.environ.get("KUBE_HETZNER_TRACEBACK"):
        raise error
    # The text of an error that nobody foresaw might quote a secret.
    return f"an unexpected {type(error).__name__} occurred. Please report it. KUBE_HETZNER_TRACEBACK=1 shows where."
