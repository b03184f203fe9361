"""A survey and its findings as plain data. `status --json` prints it, and the screen is drawn from it."""

from datetime import datetime
from typing import Any

from cryptography import x509

from ...common.names import GATEWAY
from ...diagnosis import diagnose, pods, services, unknowns, workloads
from ...diagnosis.copies import read_backups
from ...diagnosis.facts import Condition, Survey, target_health
from ...diagnosis.finding import Case, Finding, Level
from ...diagnosis.recorded import Release, VeleroNames
from ...diagnosis.volumes import own_backups
from ..stack.cluster import StoredCluster
from ..survey.recording import recorded_of
from .repairs import command_for


def report_on(cluster: StoredCluster, survey: Survey) -> dict[str, Any]:
    """Returns the report as plain data, with None for unknown facts. Users' scripts read its keys, so rename none."""
    recorded, cloud = recorded_of(cluster), survey.cloud
    findings = diagnose(recorded, survey)

    def of_level(level: Level, command_key: str) -> list[dict[str, Any]]:
        return [_finding(cluster, each, command_key) for each in findings if each.level == level]

    problems = of_level(Level.PROBLEM, "repair")
    return {
        "cluster": cluster.name,
        "time": survey.time,
        "healthy": not problems and unknowns.has_asked_kubernetes(Case(recorded, survey)),
        "nodes": [_node(condition, survey) for condition in survey.conditions],
        "api": {"endpoint": recorded.api_endpoint, "answers": None if cluster.is_unfinished else not survey.api_error},
        "ingress": recorded.ingress_address
        and {"address": recorded.ingress_address, "answers": not survey.ingress_error},
        "dns": {"answers": services.dns_answers(survey)} if recorded.has_coredns else None,
        "pods_can_start": pods.can_start(survey),
        "etcd": {
            "has_quorum": survey.has_quorum if survey.knows_the_quorum else None,
            "members": [_member(name, is_healthy, survey) for name, is_healthy in survey.members.items()],
            "may_fail": survey.may_fail,
            "quota_used": max(filter(None, (each.etcd_usage for each in survey.inspections)), default=None),
        },
        "load_balancers": cloud and [_balancer(each["name"], target_health(each), survey) for each in cloud.balancers],
        "addons": None if survey.workloads is None else [_addon(each, survey) for each in recorded.releases],
        "newest_snapshot": _newest_snapshot(survey),
        "volume_backups": recorded.volume_backups and _volume_backups(recorded.volume_backups, survey),
        "alerts": recorded.has_alerts,
        "healing": recorded.has_healing,
        "certificates": {"nodes_end": _end_of_node_certificates(survey), "authority_ends": _end_of_authority(cluster)},
        "monthly_cost": cloud and {"net": f"{cloud.monthly_cost:.2f}", "currency": cloud.currency},
        "problems": problems,
        "unknowns": of_level(Level.UNKNOWN, "command"),
        "notices": of_level(Level.NOTICE, "command"),
    }


def _finding(cluster: StoredCluster, finding: Finding, command_key: str) -> dict[str, Any]:
    repair = finding.repair
    return {
        "text": finding.text,
        command_key: repair and command_for(repair, cluster.stack),
        "action": repair and repair.action.value,
        "nodes": [machine.key for machine in repair.machines] if repair else [],
        "destructive": bool(repair and repair.action.is_destructive),
    }


def _member(name: str, is_healthy: bool, survey: Survey) -> dict[str, Any]:
    condition = survey.of_node(name)
    is_known = survey.inspections or (condition and condition.is_gone_or_off)
    return {"node": survey.key_of(name), "healthy": is_healthy if is_known else None}


def _addon(release: Release, survey: Survey) -> dict[str, Any]:
    ready, wanted = workloads.count(*workloads.workloads_of(survey, release))
    return {"name": release.name, "ready": ready, "wanted": wanted}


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


def _volume_backups(wanted: VeleroNames, survey: Survey) -> dict[str, Any]:
    every = read_backups(survey.listed("backups") or [], survey.listed("podvolumebackups") or [])
    good = next((each for each in own_backups(every, wanted) if each.is_good), None)
    return {"newest": good and good.name, "taken": good and good.taken}


def _end_of_node_certificates(survey: Survey) -> datetime | None:
    ends = (each.inspection.certificates_end for each in survey.conditions if each.inspection)
    return min(filter(None, ends), default=None)


def _end_of_authority(cluster: StoredCluster) -> datetime | None:
    authority = cluster.stack.optional_output("cluster_ca_certificate")
    return x509.load_pem_x509_certificate(authority.encode()).not_valid_after_utc if authority else None
