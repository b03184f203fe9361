"""What is known of a cluster. Wherever a list of these is None, its query has failed and nothing is known."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, Mapping, NamedTuple


class Health(IntEnum):
    """How far the k3s at a control plane's address has come."""

    DOWN = 0
    STARTING = 1  # It answers, but has not started its API server, which only a member of etcd can do.
    API_STARTED = 2
    READY = 3


class Member(NamedTuple):
    """A member of etcd that has started."""

    name: str
    node: str
    address: str
    is_voter: bool = True  # A member that joins is a learner at first, and does not count towards the quorum.


class KubeNode(NamedTuple):
    """A Node of Kubernetes."""

    name: str
    is_ready: bool = True
    is_down: bool = False  # Its kubelet has stopped reporting. A node that only lacks its network is not down.
    is_static: bool = True  # Pulumi made its server. False if the autoscaler or somebody else joined it.
    template_hash: str = ""  # Of an autoscaled node's pool, as it was when the server was ordered.
    pool: str = ""
    ssh: str = ""  # How to reach it from another node.
    is_being_removed: bool = False
    removed_address: str = ""  # We have asked k3s to take the member at this address out of etcd.


def is_ready(thing: Mapping[str, Any]) -> bool:
    """Tells whether a Node or a pod is ready."""
    return any(each["type"] == "Ready" and each["status"] == "True" for each in thing["status"].get("conditions", []))
