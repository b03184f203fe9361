"""What a machine says about itself, and a control plane about the cluster. The script `inspect` asks it."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from ..k3s.controller.facts import Member
from ..k3s.controller.observe import parse_members

Record = Mapping[str, Any]


class Snapshot(NamedTuple):
    name: str
    taken: datetime
    size: int  # In bytes.


@dataclass(frozen=True)
class Inspection:
    has_joined: bool
    service: str  # The state of k3s in systemd: active, activating, inactive or failed.
    boot_id: str
    needs_reboot: bool
    certificates_end: datetime | None
    # The rest is of a control plane. What it could not find out is None.
    configured: datetime | None  # When k3s got its present options.
    zone: tzinfo  # The time zone of its schedule for snapshots.
    snapshots: Sequence[Snapshot]
    is_ready: bool  # Its API is ready, which takes a quorum of etcd.
    ready_peers: Sequence[str]  # The addresses of those other control planes that it was to ask, and found ready.
    members: Sequence[Member] | None
    nodes: Sequence[Record] | None
    workloads: Sequence[Record] | None


def parse_inspection(output: str) -> Inspection:
    """Each line has a fact's name and its value. A login shell may print other lines first."""
    facts: defaultdict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        name, _, value = line.partition(" ")
        facts[name].append(value)

    def items(*names: str) -> list[Record] | None:
        lists = [json.loads(text) for name in names for text in facts[name]]
        found: list[Record] = [
            {**item, "kind": each["kind"].removesuffix("List")} for each in lists for item in each["items"]
        ]
        return found if len(lists) == len(names) else None

    def snapshot(line: str) -> Snapshot:
        modified, size, name = line.split(" ", 2)
        return Snapshot(name, _moment(modified), int(size))

    is_ready = "ready" in facts
    return Inspection(
        has_joined="joined" in facts,
        service=facts["service"][0],
        boot_id=facts["boot"][0],
        needs_reboot="reboot-required" in facts,
        certificates_end=min(map(_moment, facts["certificate"]), default=None),
        configured=max(map(_moment, facts["configured"]), default=None),
        zone=datetime.strptime(facts["zone"][0], "%z").tzinfo or UTC,
        snapshots=[*map(snapshot, facts["snapshot"])],
        is_ready=is_ready,
        ready_peers=facts["ready-peer"],
        # When etcd does not answer, k3s may list itself as the only member.
        members=parse_members(json.loads(facts["members"][0])) if is_ready and facts["members"] else None,
        nodes=items("nodes"),
        workloads=items("daemonsets", "deployments", "statefulsets"),
    )


def is_ready(node: Record) -> bool:
    return any(each["type"] == "Ready" and each["status"] == "True" for each in node["status"].get("conditions", []))


def _moment(seconds: str) -> datetime:
    return datetime.fromtimestamp(float(seconds), UTC)
