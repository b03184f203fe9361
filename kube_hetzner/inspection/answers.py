"""What a machine says about itself, and a control plane about the cluster. The script `inspect` asks it."""

from __future__ import annotations

import base64
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone, tzinfo
from typing import Any, Mapping, NamedTuple

from ..remote.controller.facts import Member
from ..remote.controller.observe import parse_members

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
    # These facts are of a control plane. What it could not find out is None.
    configured: datetime | None  # When k3s got its present options.
    zone: tzinfo  # The time zone of its schedule for snapshots.
    snapshots: Sequence[Snapshot]
    is_ready: bool  # Its API is ready, which takes a quorum of etcd.
    ready_peers: Sequence[str]  # The addresses of the other control planes that it was to ask, and found ready.
    members: Sequence[Member] | None
    nodes: Sequence[Record] | None
    workloads: Sequence[Record] | None
    failing_checks: Sequence[str] = ()  # Why its API is not ready.
    lacks_etcd_data: bool = False
    # These facts are of any machine.
    failed_units: Sequence[str] = ()
    is_read_only: bool = False
    volumes: Sequence[tuple[str, int]] = ()  # Each mounted PersistentVolume, and how full it is in percent.
    # Only `status` asks a control plane for the rest. `questions.py` names the lists. A failed list is left out.
    lists: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    watch: Mapping[str, Record] = field(default_factory=dict)  # The ConfigMaps of alerts and healing, by their names.
    dns_answers: bool | None = None
    admission_error: str | None = None  # It is empty if the API would judge a new pod, even by refusing it.
    etcd_fault: str | None = None  # Why etcd calls itself unhealthy, if it does.
    etcd_usage: float | None = None  # The share of its quota that the database takes.


def parse_inspection(output: str) -> Inspection:
    """Reads lines that each have a fact's name and its value. A login shell may print other lines first."""
    facts: defaultdict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        name, _, value = line.partition(" ")
        facts[name].append(value)

    def items(*names: str) -> list[Record] | None:
        lists = [json.loads(text) for name in names for text in facts[name]]
        found: list[Record] = [
            {**item, "kind": each["kind"][: -len("List")]} for each in lists for item in each["items"] or []
        ]
        return found if len(lists) == len(names) else None

    def snapshot(line: str) -> Snapshot:
        modified, size, name = line.split(" ", 2)
        return Snapshot(name, _moment(modified), int(size))

    # The parts of one list have its name and a suffix, as in list/pods/kube-system.
    lists: dict[str, list[Record]] = {}
    for name in [name for name in facts if name.startswith("list/")]:
        lists.setdefault(name.split("/")[1], []).extend(items(name) or [])

    is_ready = "ready" in facts
    size, quota = facts["etcd_mvcc_db_total_size_in_bytes"], facts["etcd_server_quota_backend_bytes"]
    return Inspection(
        has_joined="joined" in facts,
        service=facts["service"][0],
        boot_id=facts["boot"][0],
        needs_reboot="reboot-required" in facts,
        certificates_end=min(map(_moment, facts["certificate"]), default=None),
        configured=max(map(_moment, facts["configured"]), default=None),
        zone=datetime.strptime(facts["zone"][0], "%z").tzinfo or timezone.utc,
        snapshots=[*map(snapshot, facts["snapshot"])],
        is_ready=is_ready,
        ready_peers=facts["ready-peer"],
        # When etcd does not answer, k3s may list itself as the only member.
        members=parse_members(json.loads(facts["members"][0])) if is_ready and facts["members"] else None,
        nodes=items("nodes"),
        workloads=items("daemonsets", "deployments", "statefulsets"),
        failing_checks=facts["failing-check"],
        lacks_etcd_data="no-etcd-data" in facts,
        failed_units=facts["failed-unit"],
        is_read_only="read-only" in facts,
        volumes=[*map(_volume, facts["volume"])],
        lists=lists,
        watch={each["metadata"]["name"]: _decoded(each.get("data", {})) for each in lists.get("watch-records", [])},
        dns_answers=_has_an_address(base64.b64decode(facts["dns"][0])) if facts["dns"] else None,
        admission_error=_admission_error(_object(facts["admission"])),
        etcd_fault=_etcd_fault(_object(facts["etcd-health"])),
        etcd_usage=float(size[0]) / float(quota[0]) if size and quota and float(quota[0]) > 0 else None,
    )


def is_snapshot_of(snapshot: str, k3s_options: Mapping[str, Any], control_planes: Sequence[str]) -> bool:
    """Tells whether a snapshot is a cluster's. Its name holds its node's name, and most often our prefix too."""
    prefix = k3s_options.get("etcd-snapshot-name")
    return any(f"-{name}-" in snapshot for name in control_planes) or bool(prefix and snapshot.startswith(prefix))


def _decoded(data: Mapping[str, str]) -> Record:
    return {key: json.loads(text) for key, text in data.items()}


def _moment(seconds: str) -> datetime:
    return datetime.fromtimestamp(float(seconds), timezone.utc)


def _volume(line: str) -> tuple[str, int]:
    """Reads the used shares of bytes and of inodes, and the mount's path. Some file systems count no inodes."""
    *shares, path = line.split(None, 2)
    return path.split("/volumes/")[-1].split("/")[1], max(int(each.strip("%-") or 0) for each in shares)


def _object(lines: Sequence[str]) -> Record:
    """Reads a reply that was taken whatever its status. k3s answers in plain text while it starts."""
    return dict(json.loads(lines[0])) if lines and lines[0].startswith("{") else {}


def _has_an_address(reply: bytes) -> bool:
    """Reads the header of a DNS reply: its response code, and its number of answers (RFC 1035, 4.1.1)."""
    return len(reply) >= 12 and reply[3] & 0x0F == 0 and reply[6:8] != bytes(2)


def _admission_error(reply: Record) -> str | None:
    """Returns why the API admits no pod. Only a server error counts, as a policy that refuses our pod works."""
    code = 201 if reply.get("kind") == "Pod" else reply.get("code")
    if code == 500:
        return str(reply.get("message") or "an internal error")
    return "" if code in (201, 400, 403, 404, 422) else None


def _etcd_fault(reply: Record) -> str | None:
    return str(reply.get("reason") or "it gives no reason") if reply.get("health") == "false" else None
