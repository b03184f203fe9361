"""The rules by which Velero edits objects as it restores them. It calls them resource modifiers."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...common.names import OUR_PREFIX
from ...diagnosis.copies import VolumeCopy

Rule = dict[str, Any]

CLAIMS = "persistentvolumeclaims"
DRAFT_OF = f"{OUR_PREFIX}draft-of"
_NEVER = [{"name": f"{OUR_PREFIX}never"}]
# A pod that only fills volumes keeps what decides its node, so that they are made where the app can use them.
_DROPPED = """
    activeDeadlineSeconds ephemeralContainers hostIPC hostNetwork hostPID hostUsers overhead preemptionPolicy
    priorityClassName readinessGates resourceClaims resources runtimeClassName schedulerName securityContext
    serviceAccount serviceAccountName volumes
"""


def for_staging(copies: Sequence[VolumeCopy], image: str, sizes: Mapping[str, str]) -> list[Rule]:
    """Makes every pod harmless, and gives only the copied claims a volume. `sizes` replace some claims' requests.

    Velero fills a volume while the first init container of its pod waits. It restores all pods of a namespace or none,
    and a rule cannot say "all others". So the parts that must stay are set aside while one rule edits all.
    """
    pods, claims = {each.pod for each in copies}, {each.claim for each in copies if each.claim}
    idle = {
        **dict.fromkeys(_DROPPED.split()),
        "affinity": {"podAffinity": None},
        "automountServiceAccountToken": False,
        "containers": [{"name": "done", "image": image, "command": ["/velero", "version", "--client-only"]}],
        "initContainers": [],
        "restartPolicy": "Never",
        "schedulingGates": _NEVER,
    }
    waiter = {"operation": "move", "from": "/spec/initContainers/0", "path": "/aside"}
    rules = [
        _patch("pods", pods, waiter),
        _merge("pods", None, {"metadata": {"annotations": None, "finalizers": None}, "spec": idle}),
        _merge(CLAIMS, None, {"metadata": {"finalizers": None}, "spec": {"volumeName": None}}),
        _patch(CLAIMS, claims, {"operation": "copy", "from": "/spec", "path": "/aside"}),
        _merge(CLAIMS, None, {"spec": {"storageClassName": ""}}),
        _patch(CLAIMS, claims, {"operation": "move", "from": "/aside", "path": "/spec"}),
    ]
    for pod in sorted(pods):
        spec = {"schedulingGates": None, "volumes": [_volume(each) for each in copies if each.pod == pod]}
        # The container must read the root of each volume, whoever owns it.
        as_root = {"image": image, "securityContext": None}
        rules.append(_merge("pods", {pod}, {"aside": as_root, "spec": spec | {"securityContext": {"runAsUser": 0}}}))
    rules.append(_patch("pods", pods, {"operation": "move", "from": "/aside", "path": "/spec/initContainers/0"}))
    for claim, size in sizes.items():
        rules.append(_merge(CLAIMS, {claim}, {"spec": {"resources": {"requests": {"storage": size}}}}))
    return rules


def for_objects(volumes: Mapping[str, str], pods: Sequence[str], *, is_a_copy: bool) -> list[Rule]:
    """Binds the claims to the filled `volumes`. Any other claim gets an empty volume, and never the original's.

    Velero would fill the volumes of these `pods` once more, while an app may be using them. It knows a pod by its name,
    so each comes back as a draft under another name, which never runs.
    """
    rules = [_merge(CLAIMS, None, {"spec": {"volumeName": None}})]
    rules += [_merge(CLAIMS, {claim}, {"spec": {"volumeName": volume}}) for claim, volume in volumes.items()]
    for pod in pods:
        # Velero would wait for ever to run a hook in the draft.
        notes = {DRAFT_OF: pod, "post.hook.restore.velero.io/command": None}
        draft = {"metadata": {"name": f"{pod}-draft", "annotations": notes}, "spec": {"schedulingGates": _NEVER}}
        rules.append(_patch("pods", {pod}, {"operation": "remove", "path": "/spec/initContainers/0"}))
        rules.append(_merge("pods", {pod}, draft))
    if is_a_copy:  # Hetzner's controller would give a Service the original's load balancer, if it names one.
        unserved = _merge("services", None, {"spec": {"loadBalancerClass": f"{OUR_PREFIX}none"}})
        unserved["conditions"]["matches"] = [{"path": "/spec/type", "value": "LoadBalancer"}]
        rules.append(unserved)
    return rules


def _volume(copy: VolumeCopy) -> dict[str, Any]:
    source = {"persistentVolumeClaim": {"claimName": copy.claim}} if copy.claim else {"emptyDir": {}}
    return {"name": copy.volume, **source}


def _merge(resource: str, names: set[str] | None, changes: Mapping[str, Any]) -> Rule:
    return {"conditions": _conditions(resource, names), "mergePatches": [{"patchData": json.dumps(changes)}]}


def _patch(resource: str, names: set[str], operation: Mapping[str, str]) -> Rule:
    return {"conditions": _conditions(resource, names), "patches": [operation]}


def _conditions(resource: str, names: set[str] | None) -> dict[str, Any]:
    only = {} if names is None else {"resourceNameRegex": f"^({'|'.join(map(re.escape, sorted(names)))})$"}
    return {"groupResource": resource, **only}
