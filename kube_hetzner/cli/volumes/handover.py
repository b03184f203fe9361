"""The second half of a restore: the filled volumes go to the namespace's claims, and its missing objects come back.

No controller is stopped for that. Each volume is reserved for its claim's name before the old claim is deleted, so a
StatefulSet or an operator that makes the claim again gets the restored data, and never an empty disk.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

from ...common.names import OUR_PREFIX
from ...common.volume_backups import NAMESPACE, RESTORED, RESTORING
from ...diagnosis.copies import VolumeCopy, claims_of, explain, phase_of
from ...inspection.answers import Record
from ..messages import CommandError
from . import rules
from .plan import RestorePlan
from .staging import VOLUMES
from .velero import CORE, Velero, unique
from .waiting import wait_while_it_advances

POLICY = "persistentVolumeReclaimPolicy"
REPLACED = f"{OUR_PREFIX}replaced-in"  # On a volume that a restore has taken from its claim: the namespace.
SECONDS = 900
# Their controllers make these again. A Job that was running is not run again.
_MADE_BY_CONTROLLERS = [
    *({"key": key, "operator": "DoesNotExist"} for key in ("pod-template-hash", "controller-revision-hash")),
    {"key": "batch.kubernetes.io/job-name", "operator": "DoesNotExist"},
    {
        "key": "endpointslice.kubernetes.io/managed-by",
        "operator": "NotIn",
        "values": ["endpointslice-controller.k8s.io"],
    },
]
# In a copy under another name, these would take the original's traffic.
_ROUTES = [
    "ingresses.networking.k8s.io",
    *(f"{kind}routes.gateway.networking.k8s.io" for kind in ("http", "grpc", "tls", "tcp", "udp")),
    *(f"ingressroute{kind}s.traefik.io" for kind in ("", "tcp", "udp")),
]


@dataclass(frozen=True)
class Handover:
    """It is recorded in the cluster once the data is whole. Every step can be repeated until the record is deleted."""

    plan: RestorePlan
    volumes: dict[str, str]  # The filled PersistentVolumes, by their claims.
    policies: dict[str, str]  # The reclaim policy that each of those is to have in the end.
    pods: list[str]  # The pods through which the backup has copied them.

    @classmethod
    def begin(cls, velero: Velero, plan: RestorePlan, volumes: dict[str, str], copies: Sequence[VolumeCopy]) -> Self:
        policies = {name: velero.api.get(f"{VOLUMES}/{name}")["spec"][POLICY] for name in volumes.values()}
        handover = cls(plan, volumes, policies, sorted({each.pod for each in copies}))
        metadata = {"name": plan.staging, "annotations": {RESTORING: " ".join(plan)}}
        record = {"metadata": metadata, "data": {"handover": json.dumps(asdict(handover))}}
        velero.api.create(f"{CORE}/configmaps", record)
        return handover

    @classmethod
    def interrupted(cls, velero: Velero, target: str) -> Self | None:
        if not (record := velero.api.get(f"{CORE}/configmaps/{RestorePlan('', '', target).staging}")):
            return None
        fields = json.loads(record["data"]["handover"])
        return cls(**fields | {"plan": RestorePlan(*fields["plan"])})

    def carry_out(self, velero: Velero) -> list[str]:
        """Returns the faults of the objects that could not be restored."""
        api, plan = velero.api, self.plan
        self._reserve_volumes(velero)
        wait_while_it_advances(lambda: self._replace_claims(velero, must_exist=False), SECONDS)
        faults = self._restore_objects(velero)
        if faults and self.volumes.keys() - self._claims(velero).keys():
            raise CommandError(f"the claims were not restored: {explain(faults)}. Their data is kept. Run this again.")
        wait_while_it_advances(lambda: self._replace_claims(velero, must_exist=True), SECONDS)
        for name, policy in self.policies.items():
            api.patch(f"{VOLUMES}/{name}", {"spec": {POLICY: policy}})
        api.patch(f"/api/v1/namespaces/{plan.target}", {"metadata": {"labels": {RESTORED: velero.names.schedule}}})
        api.delete(f"{CORE}/configmaps/{plan.staging}")
        if not faults:
            velero.forget_restores(plan.staging)
        return faults

    def _reserve_volumes(self, velero: Velero) -> None:
        for claim, name in self.volumes.items():
            if not (volume := velero.api.get(f"{VOLUMES}/{name}")):
                forget = f"delete configmap {self.plan.staging} --namespace={NAMESPACE}"
                raise CommandError(
                    f"the restored volume {name} has been deleted meanwhile. To start again, first run: "
                    f"{velero.stack.our_command('exec', '--', 'kubectl', *forget.split())}"
                )
            # A volume is released if its claim was deleted after an interruption.
            if volume["spec"]["claimRef"]["namespace"] == self.plan.staging or phase_of(volume) == "Released":
                reserved = {"namespace": self.plan.target, "name": claim, "uid": None, "resourceVersion": None}
                velero.api.patch(f"{VOLUMES}/{name}", {"spec": {POLICY: "Retain", "claimRef": reserved}})
        velero.api.delete(f"/api/v1/namespaces/{self.plan.staging}")

    def _claims(self, velero: Velero) -> dict[str, Record]:
        found = velero.api.items(f"/api/v1/namespaces/{self.plan.target}/persistentvolumeclaims")
        return {each["metadata"]["name"]: each for each in found if each["metadata"]["name"] in self.volumes}

    def _replace_claims(self, velero: Velero, *, must_exist: bool) -> str | None:
        """Takes each claim a step further towards its filled volume. Returns what is left, in words."""
        api, place = velero.api, f"/api/v1/namespaces/{self.plan.target}"
        # The pods are listed first, so that none of them can have a claim that is newer than this list of claims.
        pods, claims = api.items(f"{place}/pods"), self._claims(velero)
        old = {
            name: each
            for name, each in claims.items()
            if each["spec"].get("volumeName") not in (None, self.volumes[name])
        }
        for name, claim in old.items():
            kept = {"metadata": {"labels": {REPLACED: self.plan.target}}, "spec": {POLICY: "Retain"}}
            api.patch(f"{VOLUMES}/{claim['spec']['volumeName']}", kept)
            api.delete(f"{place}/persistentvolumeclaims/{name}", uid=claim["metadata"]["uid"])
        # The claims go first, so that no pod starts again with some of its old volumes.
        for pod in pods:
            if pod["spec"].get("nodeName") and old.keys() & set(claims_of(pod).values()):
                api.delete(f"{place}/pods/{pod['metadata']['name']}", uid=pod["metadata"]["uid"])
        for name, claim in claims.items():
            if "volumeName" not in claim["spec"]:
                bound = {"metadata": {"annotations": {RESTORED: "true"}}, "spec": {"volumeName": self.volumes[name]}}
                api.patch(f"{place}/persistentvolumeclaims/{name}", bound)
        if old:
            return f"Stopping the pods of {', '.join(sorted(old))}."
        unbound = [name for name in self.volumes if must_exist and phase_of(claims.get(name, {})) != "Bound"]
        return f"Waiting for the claims to take their volumes: {', '.join(sorted(unbound))}." if unbound else None

    def _restore_objects(self, velero: Velero) -> list[str]:
        plan, name = self.plan, unique(self.plan.staging)
        is_a_copy = plan.source != plan.target
        spec = {
            "backupName": plan.backup,
            "includedNamespaces": [plan.source],
            "excludedResources": ["persistentvolumes", *(_ROUTES if is_a_copy else [])],
            "labelSelector": {"matchExpressions": _MADE_BY_CONTROLLERS},
            **({"namespaceMapping": {plan.source: plan.target}} if is_a_copy else {}),
        }
        velero.start_restore(name, spec, rules.for_objects(self.volumes, self.pods, is_a_copy=is_a_copy))
        faults = velero.follow("Restore", name)
        self._replace_drafts(velero)
        return faults

    def _replace_drafts(self, velero: Velero) -> None:
        """Makes each draft's pod, unless an operator has made it already."""
        place = f"/api/v1/namespaces/{self.plan.target}/pods"
        pods = {each["metadata"]["name"]: each for each in velero.api.items(place)}
        for draft, pod in pods.items():
            notes = pod["metadata"].get("annotations", {})
            if not (name := notes.pop(rules.DRAFT_OF, None)):
                continue
            if name not in pods:
                metadata = {"name": name, "labels": pod["metadata"]["labels"], "annotations": notes}
                velero.api.create(place, {"metadata": metadata, "spec": pod["spec"] | {"schedulingGates": []}})
            velero.api.delete(f"{place}/{draft}")
