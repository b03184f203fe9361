"""Keeps apps from starting on empty disks in a cluster that is still to get another cluster's data.

It refuses the edit by which a claim gets a node or a volume. So every object can be created, a pod with a new claim
waits with this message, and a claim that has its volume is not touched.
"""

from typing import Any

from ...common.volume_backups import RESTORED

NAME = "kube-hetzner-await-restore"
_MESSAGE = (
    "This claim waits for its data. Run `kube-hetzner volumes restore` for its namespace, or take "
    "backups.volumes.restore_from out to start on an empty disk."
)


def hold_claims(schedule: str) -> list[dict[str, Any]]:
    """Returns the objects of the hold. It ends for a namespace whose label names this cluster's Schedule."""
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": NAME}}
    claims = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["persistentvolumeclaims"]}
    waiting = {"matchExpressions": [{"key": RESTORED, "operator": "NotIn", "values": [schedule]}]}
    is_allowed = f"{_is_placed('oldObject')} || !{_is_placed('object')} || {_has_annotation('object', RESTORED)}"
    policy = {
        "matchConstraints": {"resourceRules": [claims | {"operations": ["UPDATE"]}], "namespaceSelector": waiting},
        "validations": [{"expression": is_allowed, "message": _MESSAGE}],
    }
    binding = {"policyName": NAME, "validationActions": ["Deny"]}
    return [
        {**head, "kind": "ValidatingAdmissionPolicy", "spec": policy},
        {**head, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    ]


def _is_placed(claim: str) -> str:
    return f"(has({claim}.spec.volumeName) || {_has_annotation(claim, 'volume.kubernetes.io/selected-node')})"


def _has_annotation(claim: str, name: str) -> str:
    return f"(has({claim}.metadata.annotations) && '{name}' in {claim}.metadata.annotations)"
