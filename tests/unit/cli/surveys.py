"""A cluster of three control planes and a worker, and surveys of it in which some things are wrong."""

import dataclasses
from datetime import UTC, datetime, timedelta

from kube_hetzner.diagnosis.facts import Condition, Survey
from kube_hetzner.inspection.answers import Inspection, Snapshot
from kube_hetzner.inspection.machines import ClusterMachine
from kube_hetzner.remote.ssh import Login

NOW = datetime(2026, 6, 1, 15, 0, tzinfo=UTC)
KEYS = ["control-plane-0", "control-plane-1", "control-plane-2", "web-0"]
MACHINES = [
    ClusterMachine(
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
    lists={"system-deployments": [], "pending-pods": [], "helm-records": []},
    dns_answers=True,
    admission_error="",
)
OFF = {"server": "off", "inspection": None}
DELETED = {"server": "deleted", "inspection": None}
SILENT = {"inspection": None, "silence": "connect to host 203.0.113.1 port 22: Connection timed out."}


def inspected(**changes):
    return {"inspection": dataclasses.replace(HEALTHY, **changes)}


WITHOUT_QUORUM = inspected(is_ready=False, nodes=None, workloads=None, lists={}, service="activating")


def node(ready="True", reports=(), **spec):
    """`reports` are further conditions, each as its type and its status."""
    conditions = [{"type": kind, "status": status} for kind, status in [("Ready", ready), *reports]]
    return {"spec": spec, "status": {"conditions": conditions}}


def metadata(name, namespace="", age=timedelta(hours=1), **more):
    created = f"{NOW - age:%Y-%m-%dT%H:%M:%SZ}"
    return {"name": name, "namespace": namespace, "uid": name, "creationTimestamp": created, **more}


def survey_of(*conditions, machines=MACHINES, **fields):
    """Each of `conditions` says how the machine in its place differs from a healthy one."""
    healthy = {"server": "running", "inspection": HEALTHY, "silence": "", "node": node()}
    healthy["snapshot_due"] = NOW - timedelta(hours=3)
    given = [healthy | dict(enumerate(conditions)).get(n, {}) for n in range(len(machines))]
    for machine, each in zip(machines, given, strict=True):
        each["node"] = each["node"] and {"metadata": metadata(machine.name)} | each["node"]
    nodes = [each["node"] for each in given if each["node"]]
    for each in given:
        if each["inspection"] and each["inspection"].nodes == []:
            each["inspection"] = dataclasses.replace(each["inspection"], nodes=nodes)
    found = [Condition(machine, **each) for machine, each in zip(machines, given, strict=True)]
    is_up = any(each.inspection and each.inspection.is_ready for each in found if each.machine.is_control_plane)
    if not is_up:  # The Nodes are known only through a control plane.
        found = [dataclasses.replace(each, node=None) for each in found]
    defaults = {"cloud": None, "cloud_error": None, "api_error": None if is_up else "refused"}
    return Survey(NOW, found, **defaults | {"bucket": None, "own_uploads": []} | fields)
