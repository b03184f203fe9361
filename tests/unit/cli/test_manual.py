"""The manual's `kube-hetzner` commands name only subcommands and flags that exist."""

import itertools
import re
import shlex

import click
import pytest

from kube_hetzner.cli.arguments import kube_hetzner
from tests import manual


@pytest.mark.parametrize("line", manual.commands(r"(\.venv/bin/)?kube-hetzner \S"))
def test_the_command_is_understood(line):
    words = list(itertools.takewhile(lambda word: not re.match(r"[|>]|&&", word), shlex.split(line, comments=True)[1:]))
    command = kube_hetzner
    while True:
        context = click.Context(command, **kube_hetzner.context_settings)
        _, words, _ = command.make_parser(context).parse_args(words)  # It raises for an unknown flag.
        if not (isinstance(command, click.Group) and words):
            break
        assert words[0] in command.commands
        command, words = command.commands[words[0]], words[1:]
    assert words == []
