"""Which claims the backups of volumes hold, and why they lack others. `status` and `volumes` both judge by this."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ..common.volume_backups import BACKUP_LABEL, EXCLUDED_VOLUMES, STAGING
from ..inspection.answers import Record
from .finding import quote

COMPLETED = "Completed"
FAILED = ("Failed", "FailedValidation", "PartiallyFailed", "Canceled")
# Velero passes on the errors of its S3 plugin, of Kopia and of the kernel. These tell the cause in the user's terms.
_CAUSES = {
    "invalid repository password": "backups.volumes.password is not the password of these backups",
    "InvalidAccessKeyId|SignatureDoesNotMatch|AccessDenied|Access Denied|access key ID|signature we calculated": (
        "the bucket refuses its keys"
    ),
    "NoSuchBucket|bucket does not exist|bucket not found": "the bucket does not exist",
    "no space left on device": "a disk is full",
    "QuotaExceeded|StorageFull": "the bucket is full",
}


class VolumeCopy(NamedTuple):
    """One volume of one pod, in one backup."""

    namespace: str
    claim: str  # It is empty for a volume that a pod declares without a claim.
    pod: str
    volume: str  # Its name in the pod.
    size: int  # In bytes.
    fault: str | None  # None if the copy is whole.


class Backup(NamedTuple):
    name: str
    location: str
    taken: datetime
    phase: str
    copies: Sequence[VolumeCopy]
    faults: Sequence[str]

    @property
    def is_good(self) -> bool:
        """Tells whether all of it has succeeded. A backup that partly failed has failed."""
        return self.phase == COMPLETED and not any(each.fault for each in self.copies)

    @property
    def has_ended(self) -> bool:
        return self.phase == COMPLETED or self.phase in FAILED

    def copies_in(self, namespace: str) -> list[VolumeCopy]:
        return [each for each in self.copies if each.namespace == namespace and each.claim]

    def holds(self, claim: Record) -> bool:
        metadata = claim["metadata"]
        return any(each.claim == metadata["name"] and not each.fault for each in self.copies_in(metadata["namespace"]))


def read_backups(backups: Sequence[Record], volume_backups: Sequence[Record]) -> list[Backup]:
    """Reads Velero's Backups and PodVolumeBackups. The newest backup comes first."""
    copies: dict[str, list[VolumeCopy]] = {}
    for each in volume_backups:
        copies.setdefault(each["spec"].get("tags", {}).get("backup", ""), []).append(_copy(each))

    def backup(record: Record) -> Backup:
        metadata, status = record["metadata"], record.get("status", {})
        own = copies.get(metadata["name"], [])
        taken = moment(status.get("startTimestamp") or metadata["creationTimestamp"])
        faults = faults_of(status) + [f"{each.namespace}/{each.claim}: {each.fault}" for each in own if each.fault]
        return Backup(metadata["name"], record["spec"].get("storageLocation", ""), taken, phase_of(record), own, faults)

    return sorted(map(backup, backups), key=lambda each: each.taken, reverse=True)


def _copy(record: Record) -> VolumeCopy:
    spec, status = record["spec"], record.get("status", {})
    claim = record["metadata"].get("annotations", {}).get("velero.io/pvc-name", "")
    fault = None if phase_of(record) == COMPLETED else status.get("message") or "its copy has not ended"
    size = status.get("progress", {}).get("totalBytes", 0)
    return VolumeCopy(spec["pod"]["namespace"], claim, spec["pod"]["name"], spec["volume"], size, fault)


def phase_of(record: Record) -> str:
    return str(record.get("status", {}).get("phase") or "New")


def faults_of(status: Record) -> list[str]:
    """Returns what the status of a Backup or a Restore says about its failure."""
    hooks = ["a hook has failed"] if status.get("hookStatus", {}).get("hooksFailed") else []
    return [each for each in (status.get("failureReason"), *status.get("validationErrors", []), *hooks) if each]


def explain(faults: Sequence[str]) -> str:
    """Returns the cause of a failure, with Velero's own words for it."""
    for pattern, cause in _CAUSES.items():
        if said := next((each for each in faults if re.search(pattern, each, re.IGNORECASE)), None):
            return f"{cause} ({quote(said)})"
    return "; ".join(quote(each) for each in [*dict.fromkeys(faults)][:3]) or "Velero's log has the cause"


def moment(text: str) -> datetime:
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")


def name_of(claim: Record) -> str:
    return "{namespace}/{name}".format(**claim["metadata"])


def claims_of(pod: Record) -> dict[str, str]:
    """Returns the pod's claims, by the names of its volumes."""
    volumes = (each for each in pod["spec"].get("volumes", []) if "persistentVolumeClaim" in each)
    return {each["name"]: each["persistentVolumeClaim"]["claimName"] for each in volumes}


@dataclass(frozen=True)
class Claims:
    """A cluster's claims, and what decides whether a backup copies each."""

    all: Sequence[Record]
    pods: Sequence[Record]
    template: Record  # The Schedule's, for each backup.

    def with_data(self) -> Iterator[Record]:
        """Yields the bound claims, but for those that end with their pod or belong to a restore that is under way."""
        for claim in self.all:
            metadata = claim["metadata"]
            is_ephemeral = any(each["kind"] == "Pod" for each in metadata.get("ownerReferences", []))
            is_passing = is_ephemeral or "deletionTimestamp" in metadata or metadata["namespace"].startswith(STAGING)
            if phase_of(claim) == "Bound" and not is_passing:
                yield claim

    def is_wanted(self, claim: Record) -> bool:
        """Tells whether the claim should be copied: neither the settings, nor it, nor all its pods leave it out."""
        metadata, included = claim["metadata"], self.template.get("includedNamespaces", ["*"])
        is_included = "*" in included or metadata["namespace"] in included
        if not is_included or metadata["namespace"] in self.template.get("excludedNamespaces", []):
            return False
        opted_out = [
            volume in pod["metadata"].get("annotations", {}).get(EXCLUDED_VOLUMES, "").split(",")
            for pod, volume in self._users(claim)
        ]
        return metadata.get("labels", {}).get(BACKUP_LABEL) != "false" and not (opted_out and all(opted_out))

    def is_in_use(self, claim: Record) -> bool:
        return any(phase_of(pod) == "Running" for pod, _ in self._users(claim))

    def lacking_in(self, backup: Backup) -> list[Record]:
        """Returns the claims that the backup should hold, and does not. A younger claim could not be in it."""
        older = (each for each in self.with_data() if moment(each["metadata"]["creationTimestamp"]) <= backup.taken)
        return [each for each in older if self.is_wanted(each) and not backup.holds(each)]

    def why_not_copied(self, claim: Record) -> str:
        if claim["spec"].get("volumeMode") == "Block":
            return "it is a raw block device, which Velero cannot copy"
        if not self.is_in_use(claim):
            return "no running pod mounts it"
        return "no running container had it mounted at that time, or it is a hostPath"

    def _users(self, claim: Record) -> list[tuple[Record, str]]:
        metadata = claim["metadata"]
        near = (pod for pod in self.pods if pod["metadata"]["namespace"] == metadata["namespace"])
        return [(pod, volume) for pod in near for volume, name in claims_of(pod).items() if name == metadata["name"]]
