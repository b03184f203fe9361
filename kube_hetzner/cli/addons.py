"""How the pods of a cluster's Helm releases fare."""

from collections.abc import Sequence
from typing import NamedTuple

from .inspection import Record
from .survey import Survey

# These always have pods. A chart of the user's may have none.
ADD_ONS = ("hcloud-cloud-controller-manager", "hcloud-csi", "traefik", "cilium", "cert-manager", "kured")


class Workload(NamedTuple):
    kind: str
    name: str
    ready: int
    wanted: int


class Release(NamedTuple):
    namespace: str
    name: str
    revision: int
    workloads: Sequence[Workload]

    @property
    def ready(self) -> int:
        return sum(each.ready for each in self.workloads)

    @property
    def wanted(self) -> int:
        return sum(each.wanted for each in self.workloads)

    @property
    def has_lost_its_workloads(self) -> bool:
        return self.name in ADD_ONS and not self.workloads


def releases_of(installed: Sequence[tuple[str, str, int]], survey: Survey) -> list[Release] | None:
    """It is None if Kubernetes did not answer."""
    workloads = next((each.workloads for each in survey.inspections if each.workloads is not None), None)
    if workloads is None:
        return None
    return [
        Release(*release, [_workload(each) for each in workloads if _release(each) == release[:2]])
        for release in installed
    ]


def _release(workload: Record) -> tuple[str, str]:
    annotations = workload["metadata"].get("annotations", {})
    return annotations.get("meta.helm.sh/release-namespace"), annotations.get("meta.helm.sh/release-name")


def _workload(workload: Record) -> Workload:
    kind, name, status = workload["kind"].lower(), workload["metadata"]["name"], workload["status"]
    if kind == "daemonset":
        return Workload(kind, name, status["numberReady"], status["desiredNumberScheduled"])
    return Workload(kind, name, status.get("readyReplicas", 0), workload["spec"]["replicas"])
