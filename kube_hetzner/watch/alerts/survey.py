"""Gathers the facts for the diagnosis on a control plane, which has no key to log in to other machines.

Each control plane inspects itself, and leaves the answers in a ConfigMap. The workers are known through Kubernetes.
"""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from ...diagnosis.facts import Condition, Survey
from ...diagnosis.pods import LONG_WAIT
from ...diagnosis.recorded import Recorded, Release, VeleroNames
from ...inspection.answers import is_snapshot_of, parse_inspection
from ...inspection.questions import questions_for, snapshot_folder
from ...remote.kube_api import KubeApi
from ..nodes import NodeState, Thing, WatchedNode, watched_nodes
from ..power import Power, power_of
from ..records import SharedRecord
from ..settings import WatchSettings
from .bucket import snapshots_in

INSPECTIONS = "kube-hetzner-inspections"
FRESH_SECONDS = 180
ANSWER_SECONDS, SCRIPT_SECONDS = 10, 30
MOST_ASKED_ABOUT = 5  # Of the sick nodes, at Hetzner.
_OF_THE_CLUSTER = ("nodes ", "daemonsets ", "deployments ", "statefulsets ", "members ")
_SERVER_STATES = {Power.OFF: "off", Power.FENCED: "off", Power.DELETED: "deleted"}


def recorded_in(settings: WatchSettings) -> Recorded:
    return replace(
        Recorded.of_k3s(settings.k3s_options),
        is_protected=settings.is_protected,
        releases=[Release(*each) for each in settings.releases],
        volume_backups=VeleroNames(*settings.volume_backups) if settings.volume_backups else None,
        has_healing=settings.heals,
    )


def publish_inspection(api: KubeApi, settings: WatchSettings, name: str, now: float) -> None:
    lines = [line for line in _inspect(settings, {}).split("\n") if not line.startswith(_OF_THE_CLUSTER)]
    SharedRecord(api, INSPECTIONS).set(name, {"time": now, "lines": lines})


def survey_from_here(api: KubeApi, settings: WatchSettings, name: str, now: float) -> Survey:
    time, options = datetime.fromtimestamp(now, timezone.utc), settings.k3s_options
    namespaces = [namespace for namespace, *_ in settings.releases]
    questions = questions_for(options, namespaces, has_volume_backups=bool(settings.volume_backups))
    own = parse_inspection(_inspect(settings, questions))
    if own.nodes is None or not own.is_ready:
        raise OSError("the API of this control plane is not ready")
    listed = {node["metadata"]["name"]: node for node in own.nodes}
    nodes = watched_nodes(settings.machines, own.nodes, now)
    ready = [node.name for node in nodes if node.state == NodeState.READY]
    published = _published(api, settings, now)
    inspections = {**{each: parse_inspection(published[each]) for each in ready if each in published}, name: own}
    sick = [node for node in nodes if node.is_sick][:MOST_ASKED_ABOUT]

    def due(gap: float | None) -> datetime | None:
        return time - timedelta(seconds=gap) if gap else None

    def condition(node: WatchedNode) -> Condition:
        power = power_of(node.machine, settings) if node in sick else Power.UNKNOWN
        return Condition(
            machine=node.machine,
            server=_SERVER_STATES.get(power),
            inspection=inspections.get(node.name),
            silence="",
            node=listed.get(node.name),
            is_fenced=power == Power.FENCED,
            snapshot_due=due(settings.snapshot_gap),
            is_asked=node.name in inspections,
            is_being_scaled=node.is_being_scaled,
        )

    bucket = snapshots_in(settings.bucket) if settings.bucket else None
    names, uploads = [each.name for each in settings.control_planes], bucket if isinstance(bucket, list) else []
    return Survey(
        time=time,
        conditions=[*map(condition, nodes)],
        cloud=None,
        cloud_error=None,
        api_error=None,
        bucket=bucket,
        own_uploads=[each for each in uploads if is_snapshot_of(each.name, options, names)],
        volume_backup_due=due(settings.volume_backup_gap),
        claims_used=_claims_used(api, listed, ready),
        time_to_start=LONG_WAIT,
    )


def _inspect(settings: WatchSettings, questions: Mapping[str, str]) -> str:
    data = {"role": "server", "limit": str(ANSWER_SECONDS), "peers": "", **questions}
    data["snapshots"] = snapshot_folder(settings.k3s_options)
    with tempfile.TemporaryDirectory(dir="/run") as folder:
        Path(folder, "data").mkdir()
        for name, text in data.items():
            Path(folder, "data", name).write_text(text, "utf-8")
        command = ["timeout", str(SCRIPT_SECONDS), "bash", str(Path("inspect.sh").resolve())]
        result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        raise OSError(f"the inspection of this control plane has ended with the status {result.returncode}")
    return result.stdout


def _published(api: KubeApi, settings: WatchSettings, now: float) -> dict[str, str]:
    record = SharedRecord(api, INSPECTIONS)
    for gone in record.values.keys() - {each.name for each in settings.control_planes}:
        record.set(gone, None)
    return {
        name: "\n".join(each["lines"]) for name, each in record.values.items() if now < each["time"] + FRESH_SECONDS
    }


def _claims_used(api: KubeApi, nodes: Mapping[str, Thing], ready: Sequence[str]) -> dict[str, int]:
    """Asks the kubelets that have a volume attached how full each is, in percent of its bytes or its inodes."""

    def ask(node: str) -> dict[str, int]:
        try:
            summary = api.get(f"/api/v1/nodes/{node}/proxy/stats/summary", seconds=5) or {}
        except OSError:
            return {}
        volumes = (each for pod in summary.get("pods") or [] for each in pod.get("volume", []) if "pvcRef" in each)
        return {"{namespace}/{name}".format(**each["pvcRef"]): _percent_used(each) for each in volumes}

    with ThreadPoolExecutor(8) as threads:
        answers = threads.map(ask, [name for name in ready if nodes[name]["status"].get("volumesInUse")])
        return {claim: share for each in answers for claim, share in each.items()}


def _percent_used(volume: Thing) -> int:
    pairs = [
        (volume.get("usedBytes"), volume.get("availableBytes")),
        (volume.get("inodesUsed"), volume.get("inodesFree")),
    ]
    return max((100 * used // (used + (free or 0)) for used, free in pairs if used), default=0)
