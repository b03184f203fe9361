"""The first half of a restore: new volumes are filled in a namespace of their own, where no app runs."""

import re
from collections.abc import Sequence

from ...common.names import OUR_PREFIX
from ...common.volume_backups import API, RESTORED, RESTORING
from ...diagnosis.copies import COMPLETED, FAILED, VolumeCopy, explain, phase_of
from ...diagnosis.finding import quote
from ...inspection.answers import Record
from ..messages import CommandError, say
from . import rules
from .plan import RestorePlan
from .velero import Velero, unique
from .waiting import Stalled, wait_while_it_advances

VOLUMES = "/api/v1/persistentvolumes"
# The namespace notes its Restore, so that a second run goes on with the first one's work.
RESTORE = f"{OUR_PREFIX}velero-restore"
SECONDS = 600


def fill_volumes(velero: Velero, plan: RestorePlan, copies: Sequence[VolumeCopy]) -> dict[str, str]:
    """Returns the name of each claim's new PersistentVolume. After a failure, the new volumes are deleted."""
    api, place = velero.api, f"/api/v1/namespaces/{plan.staging}"
    restore = _under_way(velero, plan) or _start(velero, plan, copies)
    try:
        faults = velero.follow("Restore", restore, lambda: _obstacle(velero, plan, restore))
        whole = sum(phase_of(each) == COMPLETED for each in velero.parts("Restore", restore))
        if faults or whole != len(copies):
            raise _NotWhole(explain(faults or [f"Velero has filled {whole} of {len(copies)} volumes"]))
        wait_while_it_advances(lambda: _unfinished_pods(api.items(f"{place}/pods"), copies), SECONDS)
    except (_NotWhole, Stalled) as error:
        discard(velero, plan)
        raise CommandError(
            f"the data was not restored: {error.message}. Nothing in {plan.target} was changed."
        ) from None
    staged = {each["metadata"]["name"]: each["spec"] for each in api.items(f"{place}/persistentvolumeclaims")}
    return {each.claim: staged[each.claim]["volumeName"] for each in copies if each.claim}


class _NotWhole(CommandError):
    """Velero has failed to fill a volume."""


def _under_way(velero: Velero, plan: RestorePlan) -> str | None:
    """Returns the Restore of an interrupted run with the same plan, and clears away any other."""
    if not (namespace := velero.api.get(f"/api/v1/namespaces/{plan.staging}")):
        return None
    notes = namespace["metadata"].get("annotations", {})
    restore = velero.api.get(f"{API}/restores/{notes[RESTORE]}") if notes.get(RESTORING) == " ".join(plan) else None
    if restore and phase_of(restore) not in FAILED and phase_of(namespace) == "Active":
        say("Going on with the restore that was interrupted.")
        return str(notes[RESTORE])
    discard(velero, plan)
    return None


def _start(velero: Velero, plan: RestorePlan, copies: Sequence[VolumeCopy]) -> str:
    api, name, image = velero.api, unique(plan.staging), velero.require_running()
    is_there = "Waiting for an earlier try to be cleared away."
    wait_while_it_advances(lambda: is_there if api.get(f"/api/v1/namespaces/{plan.staging}") else None, SECONDS)
    labels = {RESTORED: velero.names.schedule, "velero.io/exclude-from-backup": "true"}
    labels["pod-security.kubernetes.io/enforce"] = "baseline"
    notes = {RESTORING: " ".join(plan), RESTORE: name}
    api.create("/api/v1/namespaces", {"metadata": {"name": plan.staging, "labels": labels, "annotations": notes}})
    spec = {
        "backupName": plan.backup,
        "includedNamespaces": [plan.source],
        "includedResources": ["pods", rules.CLAIMS],
        "namespaceMapping": {plan.source: plan.staging},
    }
    present = api.items(f"/api/v1/namespaces/{plan.target}/persistentvolumeclaims")
    velero.start_restore(name, spec, rules.for_staging(copies, image, sizes_to_keep(present, copies)))
    return name


def sizes_to_keep(present: Sequence[Record], copies: Sequence[VolumeCopy]) -> dict[str, str]:
    """Returns the present claims' requests where the data fits, as a claim may have grown since the backup."""
    requests = {each["metadata"]["name"]: each["spec"]["resources"]["requests"]["storage"] for each in present}
    return {each.claim: requests[each.claim] for each in copies if _bytes(requests.get(each.claim, "0")) > each.size}


def _bytes(quantity: str) -> float:
    """Reads a quantity as the API server writes it. Any rarer form counts as nothing."""
    if not (parts := re.fullmatch(r"(\d+)([kKMGTP]?)(i?)", quantity)):
        return 0
    return float(int(parts[1]) * (1024 if parts[3] else 1000) ** " KMGTP".index(parts[2].upper() or " "))


def _obstacle(velero: Velero, plan: RestorePlan, restore: str) -> str:
    """Says why a pod cannot start. It raises for a volume that has failed, as Velero would first fill all others."""
    parts = velero.parts("Restore", restore)
    if failed := [each["status"].get("message", "") for each in parts if phase_of(each) in FAILED]:
        raise _NotWhole(explain(failed))
    waiting = {each["spec"]["pod"]["name"] for each in parts if phase_of(each) == "New"}
    events = velero.api.items(f"/api/v1/namespaces/{plan.staging}/events?fieldSelector=type=Warning") if waiting else []
    last = max(events, key=lambda each: each["metadata"]["creationTimestamp"], default=None)
    return f"A pod waits: {quote(last['message'])}." if last else ""


def _unfinished_pods(pods: Sequence[Record], copies: Sequence[VolumeCopy]) -> str | None:
    """A pod ends once it has removed Velero's marks from its volumes."""
    phases = {phase_of(pod) for pod in pods if any(pod["metadata"]["name"] == each.pod for each in copies)}
    if "Failed" in phases:
        raise _NotWhole("a pod that fills the volumes has failed")
    return None if phases == {"Succeeded"} else "Waiting for the pods that filled the volumes to end."


def discard(velero: Velero, plan: RestorePlan) -> None:
    """Deletes the volumes that were being filled, and ends their Restore, which would block all others for hours."""
    api = velero.api
    for volume in api.items(VOLUMES):
        if volume["spec"].get("claimRef", {}).get("namespace") == plan.staging:
            api.patch(f"{VOLUMES}/{volume['metadata']['name']}", {"spec": {"persistentVolumeReclaimPolicy": "Delete"}})
    for part in api.items(f"{API}/podvolumerestores"):
        if part["spec"]["pod"]["namespace"] == plan.staging and phase_of(part) not in (COMPLETED, *FAILED):
            is_new = phase_of(part) == "New"  # No node works on it, so none would answer a cancellation.
            change = {"status": {"phase": "Canceled"}} if is_new else {"spec": {"cancel": True}}
            api.patch(f"{API}/podvolumerestores/{part['metadata']['name']}", change)
    api.delete(f"/api/v1/namespaces/{plan.staging}")
