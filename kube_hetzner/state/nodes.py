"""The output `nodes`: its public type, its writer and its reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

Text = TypeVar("Text")  # A component writes Pulumi's inputs, and the command reads plain text.
_OF_A_CLOUD_SERVER = ("ipv6", "server_id", "server_type", "location", "urn")


class SshEndpoint(TypedDict):
    address: str
    """The address to connect to."""
    port: int
    """The port of the SSH server."""
    user: str
    """The user to log in as."""
    bastion: NotRequired["SshEndpoint"]
    """The jump host in front of it, if there is one."""


class NodeDetails(TypedDict):
    name: str
    """The name of its Node in Kubernetes, and of its server."""
    pool: str
    """The name of its pool."""
    role: Literal["control-plane", "worker"]
    """`control-plane` or `worker`."""
    private_ip: str
    """The address at which the other nodes reach it."""
    ipv4: str | None
    """Its public IPv4 address. A private node has none."""
    ipv6: NotRequired[str | None]
    """Its public IPv6 address, for a cloud server that is not private."""
    server_id: NotRequired[str]
    """The id of its server, for a cloud server."""
    server_type: NotRequired[str]
    """The type of its server, for a cloud server."""
    location: NotRequired[str]
    """The Hetzner location, for a cloud server."""
    urn: NotRequired[str]
    """What `pulumi up --replace` takes, for a cloud server."""
    ssh: NotRequired[SshEndpoint]
    """How to log in, unless that is as root on port 22 of `ipv4`."""


class Hop(NamedTuple, Generic[Text]):
    address: Text
    port: int = 22
    user: str = "root"


@dataclass(frozen=True)
class NodeRecord(Generic[Text]):
    """A node's `NodeDetails`, as the components write them and the command reads them."""

    name: Text
    pool: str
    role: str
    private_ip: Text
    ipv4: Text | None
    ssh: Sequence[Hop[Text]] = ()  # The node, and then its bastion. With no hop, root logs in on port 22 of `ipv4`.
    # Only a cloud server has the remaining fields.
    ipv6: Text | None = None
    server_id: Text | None = None
    server_type: Text | None = None
    location: Text | None = None
    urn: Text | None = None

    def to_output(self) -> dict[str, Any]:
        absent = ("ssh", *(_OF_A_CLOUD_SERVER if self.server_id is None else ()))
        details = {key: value for key, value in vars(self).items() if key not in absent}
        return details | ({"ssh": _endpoint(*self.ssh)} if self.ssh else {})


def read_node(details: Mapping[str, Any]) -> NodeRecord[str]:
    """Reads an entry of the output `nodes`. The result always has a hop."""
    hops, ssh = [], details.get("ssh") or _endpoint(Hop(details["ipv4"]))
    while ssh:
        hops.append(Hop(ssh["address"], int(ssh["port"]), ssh["user"]))
        ssh = ssh.get("bastion")
    values: dict[str, Any] = {each.name: details.get(each.name) for each in fields(NodeRecord) if each.name != "ssh"}
    return NodeRecord(**values, ssh=hops)


def _endpoint(hop: Hop[Text], *bastions: Hop[Text]) -> dict[str, Any]:
    return hop._asdict() | ({"bastion": _endpoint(*bastions)} if bastions else {})
