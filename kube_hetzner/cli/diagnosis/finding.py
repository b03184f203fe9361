"""A thing that is wrong, and the commands that may repair it."""

from dataclasses import dataclass
from typing import NamedTuple

from ..cluster import Cluster
from ..machines import Machine
from ..survey import Survey


class Finding(NamedTuple):
    text: str
    command: str | None  # Only a notice may have none.
    is_problem: bool = True


def notice(text: str, command: str | None = None) -> Finding:
    return Finding(text, command, is_problem=False)


@dataclass(frozen=True)
class Case:
    """A cluster and what was found out about it. Its commands name the stack as the user did."""

    cluster: Cluster
    survey: Survey

    def command(self, action: str, *arguments: str) -> str:
        return self.cluster.stack.our_command(action, *arguments)

    def command_on(self, machine: Machine, *command: str) -> str:
        return self.command("ssh", machine.key, "--", *machine.as_root(*command))

    def kubectl(self, *arguments: str) -> str:
        return self.command("exec", "--", "kubectl", *arguments)

    @property
    def up(self) -> str:
        return self.cluster.stack.pulumi_command("up")
