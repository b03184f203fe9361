"""What the library raises."""

from collections.abc import Iterable
from typing import NamedTuple

import pulumi

REFUSAL_HEADING = "These settings need a fix:"


class KubeHetznerError(pulumi.RunError):
    """The base of our errors. Pulumi prints a `RunError` without a traceback."""


class Problem(NamedTuple):
    path: str
    message: str


class Caution(Problem):
    """What a guard yields for something that the user should know, and that stops nothing."""


class SettingsError(KubeHetznerError):
    """Settings that cannot be used. `problems` has each one's path, and a message that gives the fix."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        lines = (f"  {path}: {message}" for path, message in self.problems)
        super().__init__("\n".join([REFUSAL_HEADING, *lines]))


def refuse(problems: Iterable[Problem]) -> None:
    """Raises if there is any problem."""
    if found := list(problems):
        raise SettingsError(found)
