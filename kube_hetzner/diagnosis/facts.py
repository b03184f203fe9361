"""What a survey has found out about a cluster. Wherever a fact is None, its question got no answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from ..inspection.answers import Inspection, Record, Snapshot
from ..inspection.machines import ClusterMachine
from ..remote.controller.decisions import is_quorum, spare_members
from ..remote.controller.facts import is_ready
from .recorded import Holdings

DELETED, OFF = "deleted", "off"


@dataclass(frozen=True)
class Condition:
    """One machine, from three sides."""

    machine: ClusterMachine
    server: str | None  # Its status at Hetzner, or DELETED. It is None where Hetzner was not asked, or did not answer.
    inspection: Inspection | None  # None if it does not answer over SSH.
    silence: str  # Why it does not.
    node: Record | None  # None if Kubernetes has no such Node, or did not answer.
    is_fenced: bool = False  # Its server is off the private network, as `recover` leaves a lost control plane.
    snapshot_due: datetime | None = None  # By its schedule, a control plane has a snapshot from this time or later.
    # The alerts log in to no machine, and leave the autoscaler its time.
    is_asked: bool = True
    is_being_scaled: bool = False

    @property
    def may_hold_data(self) -> bool:
        is_cut_off = self.server == DELETED or self.is_fenced or self.has_lost_its_data
        return not is_cut_off and (self.inspection is None or self.inspection.has_joined)

    @property
    def has_lost_its_data(self) -> bool:
        """Tells whether a former member of etcd has lost its data. A member that rejoins has none for a while."""
        found = self.inspection
        return bool(found and found.has_joined and found.lacks_etcd_data and found.service in ("inactive", "failed"))

    @property
    def is_ready(self) -> bool:
        return self.node is not None and is_ready(self.node)

    @property
    def is_cordoned(self) -> bool:
        return bool(self.node and self.node["spec"].get("unschedulable"))

    @property
    def is_gone_or_off(self) -> bool:
        return self.server in (DELETED, OFF)

    @property
    def is_down(self) -> bool:
        """Tells whether the machine's pods do not count. Hetzner knows most of a minute before Kubernetes does."""
        return self.is_gone_or_off or self.is_being_scaled or not self.is_ready

    @property
    def is_seen_to_hang(self) -> bool:
        """Tells whether Kubernetes has lost the machine too. Silence over SSH alone may be the network's fault."""
        return self.inspection is None and self.node is not None and not self.is_ready

    @property
    def is_voting(self) -> bool:
        """Tells whether this control plane counts towards the quorum. A dead Node stays Ready for a while."""
        return self.inspection.is_ready if self.inspection else self.is_ready and not self.is_gone_or_off


class Extra(NamedTuple):
    """A resource at Hetzner that has the cluster's label and bills, and that the stack's outputs do not account for."""

    kind: str
    name: str
    id: int
    monthly_cost: Decimal
    is_in_the_state: bool = False  # An `up` that has not ended has ordered it, or has yet to delete it.


@dataclass(frozen=True)
class Cloud:
    """What Hetzner has of a cluster."""

    servers: Mapping[int, Record] = field(default_factory=dict)  # Its nodes and its gateway, by their ids.
    balancers: Sequence[Record] = ()  # Our own, and the CCM's load balancers for Services.
    holdings: Holdings = field(default_factory=Holdings)  # Of the whole project.
    extras: Sequence[Extra] = ()
    detached_volumes: Sequence[Extra] = ()
    monthly_cost: Decimal = Decimal()  # Without VAT and extra traffic.
    currency: str = ""
    # The control planes that a failed `up` has ordered, and that the outputs therefore lack.
    unlisted_control_planes: Sequence[Record] = ()


class BucketFault(NamedTuple):
    """Why the bucket could not be listed."""

    message: str
    has_bad_keys: bool = False
    is_missing: bool = False


@dataclass(frozen=True)
class Survey:
    time: datetime
    conditions: Sequence[Condition]
    cloud: Cloud | None
    cloud_error: str | None
    api_error: str | None  # Why the API does not answer at its address, from here.
    bucket: Sequence[Snapshot] | BucketFault | None  # None if there is none whose keys we have.
    own_uploads: Sequence[Snapshot]  # Other clusters may share the bucket's folder.
    ingress_error: str | None = None  # Why the ingress address does not answer, from here.
    volume_backup_due: datetime | None = None  # By its schedule, the volumes have a backup from this time or later.
    claims_used: Mapping[str, int] = field(default_factory=dict)  # In percent, as the kubelets tell the alerts.
    time_to_start: timedelta = timedelta()  # For the alerts, a pod that is younger than this is not missing yet.

    @property
    def control_planes(self) -> list[Condition]:
        return [each for each in self.conditions if each.machine.is_control_plane]

    @property
    def inspections(self) -> list[Inspection]:
        """Returns the inspections of the control planes."""
        return [each.inspection for each in self.control_planes if each.inspection]

    @property
    def has_quorum(self) -> bool:
        """Tells whether a quorum was seen. If none was, `knows_the_quorum` says whether that means anything."""
        return self.api_error is None or any(each.is_ready or each.ready_peers for each in self.inspections)

    @property
    def knows_the_quorum(self) -> bool:
        """Tells whether the quorum is known. It is not where enough control planes may run, and none can be asked."""
        running = sum(not (each.is_gone_or_off or each.is_fenced) for each in self.control_planes)
        return self.has_quorum or bool(self.inspections) or not is_quorum(running, len(self.control_planes))

    @property
    def knows_the_nodes(self) -> bool:
        return self.nodes is not None

    @property
    def nodes(self) -> Sequence[Record] | None:
        return next((each.nodes for each in self.inspections if each.nodes is not None), None)

    @property
    def workloads(self) -> Sequence[Record] | None:
        """Returns the workloads of Helm releases."""
        return next((each.workloads for each in self.inspections if each.workloads is not None), None)

    def listed(self, name: str) -> Sequence[Record] | None:
        """Returns one of the lists of `Inspection.lists`, from the first control plane that has it."""
        return next((each.lists[name] for each in self.inspections if name in each.lists), None)

    @property
    def members(self) -> dict[str, bool]:
        """Tells by its Node's name whether each voter of etcd is healthy. Without a quorum, etcd cannot be asked."""
        voting = {each.machine.name: each.is_voting for each in self.control_planes}
        listed = next((each.members for each in self.inspections if each.members), None)
        if listed is None:
            return voting
        ready = {node["metadata"]["name"] for each in self.inspections for node in each.nodes or [] if is_ready(node)}
        return {member.node: voting.get(member.node, member.node in ready) for member in listed if member.is_voter}

    @property
    def may_fail(self) -> int:
        """Returns how many more members etcd can lose."""
        return max(spare_members(sum(self.members.values()), len(self.members)), 0)

    def of_node(self, name: str) -> Condition | None:
        return next((each for each in self.conditions if each.machine.name == name), None)

    def key_of(self, node_name: str) -> str:
        """Returns what users call the node of this name."""
        return found.machine.key if (found := self.of_node(node_name)) else node_name


def target_health(balancer: Record) -> dict[int | str, bool]:
    """Tells whether each target passes all the health checks of this load balancer, by its `ClusterMachine.target`."""
    targets = [target for listed in balancer["targets"] for target in listed.get("targets") or [listed]]
    return {
        target["server"]["id"] if target["type"] == "server" else target["ip"]["ip"]: all(
            check["status"] == "healthy" for check in target.get("health_status") or []
        )
        for target in targets
        if target["type"] != "label_selector"
    }
