"""The machines of a cluster, and how to log in to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..common.names import CONTROL_PLANE
from ..remote.ssh import Login


@dataclass(frozen=True)
class ClusterMachine:
    key: str  # What users call it: POOL-INDEX, or else its name.
    name: str  # Of its Node and its server.
    role: str
    login: Login | None  # None for an autoscaled node whose host key is not known, or a server with no address yet.
    private_ip: str = ""
    server_id: int | None = None  # None for a machine of the user's own.
    urn: str | None = None  # Of its server, if Pulumi made the server.

    @property
    def is_control_plane(self) -> bool:
        return self.role == CONTROL_PLANE

    @property
    def is_autoscaled(self) -> bool:
        return self.server_id is not None and self.urn is None

    @property
    def target(self) -> int | str:
        """Returns what a load balancer knows the machine by."""
        return self.server_id or self.private_ip

    @property
    def unit(self) -> str:
        """Returns the name of the machine's k3s service in systemd."""
        return "k3s" if self.is_control_plane else "k3s-agent"

    def as_root(self, *command: str) -> list[str]:
        return self.login.as_root(*command) if self.login else [*command]


def keys_of(machines: Sequence[ClusterMachine]) -> str:
    """Returns the machines' keys, joined for a sentence."""
    *others, last = [machine.key for machine in machines]
    return f"{', '.join(others)} and {last}" if others else last
