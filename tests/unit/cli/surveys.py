"""A cluster of three control planes and a worker, and surveys of it in which some things are wrong."""

import dataclasses
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from kube_hetzner.cli.inspection import Inspection, Snapshot
from kube_hetzner.cli.machines import Login, Machine
from kube_hetzner.cli.stack import Stack
from kube_hetzner.cli.survey import Condition, Survey

NOW = datetime(2026, 6, 1, 15, 0, tzinfo=UTC)
KEYS = ["control-plane-0", "control-plane-1", "control-plane-2", "web-0"]
MACHINES = [
    Machine(
        key, f"prod-{key}-abc", key.rpartition("-")[0].replace("web", "worker"), Login("192.0.2.1"), "", n, f"urn:{key}"
    )
    for n, key in enumerate(KEYS, 1)
]
HEALTHY = Inspection(
    has_joined=True,
    service="active",
    boot_id="1",
    needs_reboot=False,
    certificates_end=NOW + timedelta(days=300),
    configured=NOW - timedelta(days=30),
    zone=UTC,
    snapshots=[Snapshot("scheduled", NOW - timedelta(hours=3), 1)],
    is_ready=True,
    ready_peers=[],
    members=None,
    nodes=[],
    workloads=[],
)
OFF = {"server": "off", "inspection": None}
DELETED = {"server": "deleted", "inspection": None}
SILENT = {"inspection": None, "silence": "Connection timed out."}


def inspected(**changes):
    return {"inspection": dataclasses.replace(HEALTHY, **changes)}


WITHOUT_QUORUM = inspected(is_ready=False, nodes=None, workloads=None, service="activating")


def node(ready="True", **spec):
    return {"spec": spec, "status": {"conditions": [{"type": "Ready", "status": ready}]}}


def survey_of(*conditions, machines=MACHINES, **fields):
    """Each of `conditions` says how the machine in its place differs from a healthy one."""
    healthy = {"server": "running", "inspection": HEALTHY, "silence": "", "node": node()}
    found = [Condition(each, **healthy | dict(enumerate(conditions)).get(n, {})) for n, each in enumerate(machines)]
    is_up = any(each.inspection and each.inspection.is_ready for each in found if each.machine.is_control_plane)
    defaults = {"cloud": None, "cloud_error": None, "api_error": None if is_up else "refused"}
    return Survey(NOW, found, **defaults | {"bucket": None, "own_uploads": []} | fields)


def cluster_of(**fields):
    defaults = {"stack": Stack("prod"), "is_at_hetzner": True, "releases": [], "k3s_config": {}}
    return SimpleNamespace(control_planes=MACHINES[:3], **defaults | fields)
