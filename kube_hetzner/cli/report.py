"""A survey and its findings as plain data. `status --json` prints it, and the screen is drawn from it."""

from datetime import datetime
from typing import Any

from cryptography import x509

from .addons import releases_of
from .cloud import target_health
from .cluster import Cluster
from .diagnosis import diagnose
from .machines import GATEWAY
from .survey import Condition, Survey


def report_on(cluster: Cluster, survey: Survey) -> dict[str, Any]:
    """What could not be found out is None. Users' scripts read these keys, so none may be renamed."""
    findings, cloud = diagnose(cluster, survey), survey.cloud
    keys = {each.machine.name: each.machine.key for each in survey.conditions}
    releases = releases_of(cluster.releases, survey)
    return {
        "cluster": cluster.name,
        "time": survey.time,
        "nodes": [_node(condition, survey) for condition in survey.conditions],
        "api": {"endpoint": cluster.stack.output("api_endpoint"), "answers": survey.api_error is None},
        "etcd": {
            "has_quorum": survey.has_quorum if survey.has_quorum or not _is_hidden(survey) else None,
            "members": [{"node": keys.get(name, name), "healthy": healthy} for name, healthy in survey.members.items()],
            "may_fail": survey.may_fail,
        },
        "load_balancers": cloud and [_balancer(each["name"], target_health(each), survey) for each in cloud.balancers],
        "addons": releases and [{"name": each.name, "ready": each.ready, "wanted": each.wanted} for each in releases],
        "newest_snapshot": _newest_snapshot(survey),
        "certificates": {"nodes_end": _end_of_node_certificates(survey), "authority_ends": _end_of_authority(cluster)},
        "monthly_cost": cloud and {"net": f"{cloud.monthly_cost:.2f}", "currency": cloud.pricing["currency"]},
        "problems": [{"text": each.text, "repair": each.command} for each in findings if each.is_problem],
        "notices": [{"text": each.text, "command": each.command} for each in findings if not each.is_problem],
    }


def _is_hidden(survey: Survey) -> bool:
    """Whether the control planes may well run, and none can be asked."""
    return not survey.inspections and not all(each.is_gone_or_off for each in survey.control_planes)


def _node(condition: Condition, survey: Survey) -> dict[str, Any]:
    machine, inspection, node = condition.machine, condition.inspection, condition.node
    has_k3s = machine.role != GATEWAY
    kubernetes = "missing" if node is None else "Ready" if condition.is_ready else "NotReady"
    return {
        "node": machine.key,
        "name": machine.name,
        "role": machine.role,
        "autoscaled": machine.is_autoscaled,
        "hetzner": condition.server,
        "ssh": None if machine.login is None else inspection is not None,
        "k3s": inspection.service if inspection and has_k3s else None,
        "kubernetes": kubernetes if survey.knows_the_nodes and has_k3s else None,
        "version": node and node["status"].get("nodeInfo", {}).get("kubeletVersion"),
        "needs_reboot": inspection and inspection.needs_reboot,
    }


def _balancer(name: str, health: dict[int | str, bool], survey: Survey) -> dict[str, Any]:
    keys = {each.machine.target: each.machine.key for each in survey.conditions}
    targets = [{"node": keys.get(number, str(number)), "healthy": healthy} for number, healthy in health.items()]
    return {"name": name, "targets": targets}


def _newest_snapshot(survey: Survey) -> dict[str, Any] | None:
    snapshots = [*(each for inspection in survey.inspections for each in inspection.snapshots), *survey.own_uploads]
    if not snapshots:
        return None
    newest = max(snapshots, key=lambda each: each.taken)
    uploaded = max((each.taken for each in survey.own_uploads), default=None)
    return {"name": newest.name, "taken": newest.taken, "last_upload": uploaded}


def _end_of_node_certificates(survey: Survey) -> datetime | None:
    ends = (each.inspection.certificates_end for each in survey.conditions if each.inspection)
    return min(filter(None, ends), default=None)


def _end_of_authority(cluster: Cluster) -> datetime:
    return x509.load_pem_x509_certificate(cluster.stack.output("cluster_ca_certificate").encode()).not_valid_after_utc
