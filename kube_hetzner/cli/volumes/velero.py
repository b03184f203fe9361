"""The cluster's Velero: its backups, and the Backups and Restores that the command gives it to run."""

import contextlib
import json
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from rich import filesize

from ...access.cluster_api import ClusterApi
from ...common.volume_backups import API, NAMESPACE, RELEASE
from ...diagnosis.copies import COMPLETED, FAILED, Backup, Claims, explain, faults_of, phase_of, read_backups
from ...diagnosis.recorded import VeleroNames
from ...inspection.answers import Record
from ..messages import CommandError
from ..stack.pulumi_cli import Stack
from ..stack.volume_backups import velero_release, volume_backups_of
from .waiting import wait_while_it_advances

CORE = f"/api/v1/namespaces/{NAMESPACE}"
# Velero shows no progress while a hook runs, and a database's dump may take long.
SECONDS_WITHOUT_PROGRESS = {"Backup": 3600, "Restore": 900}
SYNC_SECONDS = 300


@dataclass(frozen=True)
class Velero:
    stack: Stack
    api: ClusterApi
    names: VeleroNames

    @classmethod
    def of(cls, stack: Stack) -> Self:
        """Works without the stack's outputs too, as a first `up` may be waiting for the apps that need a restore."""
        found, names = velero_release(stack), volume_backups_of(stack)
        if not (found and names):
            if stack.other_prefixes("cluster_id"):
                stack.output("cluster_id")  # It says how to choose a cluster.
            raise CommandError(
                "this cluster has no backups of volumes. Set backups.volumes.enabled, and run `pulumi up`."
            )
        api = ClusterApi(stack.optional_output("kubeconfig") or found[1].inputs["kubeconfig"])
        try:
            api.get("/api")
        except OSError as error:
            why = f"`{stack.our_command('status')}` says why"
            raise CommandError(f"the API at {api.endpoint} does not answer ({error}). {why}.") from None
        return cls(stack, api, names)

    def template(self) -> Record:
        """Returns what the Schedule makes each backup from."""
        if not (schedule := self.api.get(f"{API}/schedules/{self.names.schedule}")):
            raise CommandError(f"Velero's Schedule is gone. `{self.stack.our_command('status')}` has the repair.")
        return dict(schedule["spec"]["template"])

    def claims(self) -> Claims:
        return Claims(self.api.items("/api/v1/persistentvolumeclaims"), self.api.items("/api/v1/pods"), self.template())

    def backups(self) -> list[Backup]:
        """Returns the backups, the newest first. Velero keeps its records of a folder that it no longer reads."""
        known = {each["metadata"]["name"] for each in self.api.items(f"{API}/backupstoragelocations")}
        every = read_backups(self.api.items(f"{API}/backups"), self.api.items(f"{API}/podvolumebackups"))
        return [each for each in every if each.location in known]

    def await_source(self) -> None:
        """Waits until Velero has read the folder of `restore_from`, which it does within a minute of its start."""

        def look() -> str | None:
            assert self.names.source
            has_read = "lastSyncedTime" in self.require_bucket(self.names.source)
            return None if has_read else "Waiting for Velero to read the folder of restore_from."

        if self.names.source:
            wait_while_it_advances(look, SYNC_SECONDS)

    def require_bucket(self, location: str) -> Record:
        """Returns a location's status, unless Velero has found that it cannot use the location."""
        status: Record = (self.api.get(f"{API}/backupstoragelocations/{location}") or {}).get("status", {})
        if status.get("phase") == "Unavailable":
            raise CommandError(
                f"Velero cannot use the folder {location}: {explain([status.get('message', '')])}. Correct the bucket "
                "or its settings. Velero tries it again each minute."
            )
        return status

    def require_running(self) -> str:
        """Returns Velero's image."""
        deployment = self.api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{RELEASE}")
        if not (deployment and deployment["status"].get("readyReplicas")):
            raise CommandError(f"Velero does not run. `{self.stack.our_command('status')}` says why.")
        return str(deployment["spec"]["template"]["spec"]["containers"][0]["image"])

    def start(self, kind: str, name: str, spec: Mapping[str, Any]) -> None:
        body = {"apiVersion": "velero.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        self.api.create(f"{API}/{kind.lower()}s", body)

    def start_restore(self, name: str, spec: Mapping[str, Any], rules: Sequence[Mapping[str, Any]]) -> None:
        """Starts a Restore whose `rules` edit the objects on their way."""
        text = json.dumps({"version": "v1", "resourceModifierRules": rules})
        self.api.create(f"{CORE}/configmaps", {"metadata": {"name": name}, "data": {"rules.json": text}})
        modifier = {"resourceModifier": {"kind": "ConfigMap", "name": name}}
        self.start("Restore", name, {**spec, **modifier, "includeClusterResources": False})

    def follow(self, kind: str, name: str, obstacle: Callable[[], str] = lambda: "") -> list[str]:
        """Waits for the end of a Backup or a Restore, and returns its faults. `obstacle` says what it waits for."""

        def look() -> str | None:
            if not (found := self.api.get(f"{API}/{kind.lower()}s/{name}")):
                raise CommandError(f"Velero's {kind} {name} has been deleted.")
            if (phase := phase_of(found)) in (COMPLETED, *FAILED):
                return None
            if phase in ("New", "Queued"):
                return f"Waiting for Velero, which runs one {kind.lower()} at a time."
            return " ".join(filter(None, [_progress(self.parts(kind, name)), obstacle()]))

        wait_while_it_advances(look, SECONDS_WITHOUT_PROGRESS[kind])
        found = self.api.get(f"{API}/{kind.lower()}s/{name}")
        self.api.delete(f"{CORE}/configmaps/{name}")
        if phase_of(found) == COMPLETED:
            return []
        failed = [each["status"].get("message", "") for each in self.parts(kind, name) if phase_of(each) in FAILED]
        faults = [*failed, *self._logged_errors(kind, found), *faults_of(found["status"])]
        return faults or [f"its phase is {phase_of(found)}"]

    def forget_restores(self, prefix: str) -> None:
        """Deletes finished Restores, and so their logs, which Velero writes even to a folder that is read-only."""
        for restore in self.api.items(f"{API}/restores"):
            if (name := restore["metadata"]["name"]).startswith(prefix) and phase_of(restore) in (COMPLETED, *FAILED):
                self.api.delete(f"{API}/restores/{name}")

    def parts(self, kind: str, name: str) -> list[dict[str, Any]]:
        """Returns the work of a Backup or a Restore on each volume."""
        return self.api.items(f"{API}/podvolume{kind.lower()}s?labelSelector=velero.io/{kind.lower()}-name={name}")

    def _logged_errors(self, kind: str, work: Record) -> list[str]:
        """Reads Velero's own log. Its report is in the bucket, which this machine may not reach."""
        mark, since = f"{kind.lower()}={NAMESPACE}/{work['metadata']['name']}", work["metadata"]["creationTimestamp"]
        lines = []
        with contextlib.suppress(OSError):
            for pod in self.api.items(f"{CORE}/pods?labelSelector=name=velero"):
                lines += self.api.text(f"{CORE}/pods/{pod['metadata']['name']}/log?sinceTime={since}").splitlines()
        errors = (line for line in lines if "level=error" in line and mark in line)
        return [
            ": ".join(re.findall(r' (?:msg|error)="((?:[^"\\]|\\.)*)"', line)).replace('\\"', '"') for line in errors
        ]


def unique(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(4)}"


def _progress(parts: Sequence[Record]) -> str:
    if not parts:
        return "Velero is at work on the objects."
    done = sum(each.get("status", {}).get("progress", {}).get("bytesDone", 0) for each in parts)
    whole = sum(phase_of(each) == COMPLETED for each in parts)
    return f"Copied {filesize.decimal(done)}, and {whole} of {len(parts)} volumes."
