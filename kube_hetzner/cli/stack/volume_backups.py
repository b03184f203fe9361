"""What a stack's state says about a cluster's backups of volumes: it is all in the values of Velero's release."""

from ...common.volume_backups import NAMESPACE, POLICY, RELEASE
from ...diagnosis.recorded import VeleroNames
from .pulumi_cli import Resource, Stack


def velero_release(stack: Stack) -> tuple[Resource, Resource] | None:
    """Returns the release and its provider. After a first `up` that failed, the stack must have only one."""
    cluster_id, by_urn = stack.optional_output("cluster_id"), {each.urn: each for each in stack.resources}
    found = [
        (each, by_urn[each.provider])
        for each in stack.resources
        if each.kind == "Release" and (each.inputs.get("namespace"), each.inputs.get("name")) == (NAMESPACE, RELEASE)
        if each.provider in by_urn and POLICY in (each.inputs.get("values") or {}).get("configMaps", {})
    ]
    if cluster_id or stack.other_prefixes("cluster_id"):
        found = [each for each in found if each[1].inputs.get("clusterIdentifier") == cluster_id]
    return found[0] if len(found) == 1 else None


def volume_backups_of(stack: Stack) -> VeleroNames | None:
    if not (found := velero_release(stack)):
        return None
    values = found[0].inputs["values"]
    name, schedule = next(each for each in values["schedules"].items() if _is_ours(each[1]))
    locations = values["configuration"]["backupStorageLocation"]
    source = next((each["name"] for each in locations if each.get("accessMode") == "ReadOnly"), None)
    return VeleroNames(f"{RELEASE}-{name}", schedule["schedule"], schedule["template"]["storageLocation"], source)


def _is_ours(schedule: dict[str, dict[str, dict[str, str]]]) -> bool:
    """Tells our schedule from any that the user's values add."""
    return schedule.get("template", {}).get("resourcePolicy", {}).get("name") == f"{RELEASE}-{POLICY}"
