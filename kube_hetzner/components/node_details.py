"""The type of the output `nodes`."""

from typing import Literal, NotRequired, TypedDict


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
