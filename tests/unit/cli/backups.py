"""Velero's records and a cluster's claims, as its API would give them."""

from datetime import timedelta

from .surveys import NOW, metadata

SCHEDULE, LOCATION = "velero-1a2b", "prod-1a2b"


def backup(hours_ago, *claims, phase="Completed", location=LOCATION, failed=()):
    """Returns the Backup, and a PodVolumeBackup for each claim, which is given as NAMESPACE/NAME."""
    name, taken = f"{SCHEDULE}-{hours_ago}", f"{NOW - timedelta(hours=hours_ago):%Y-%m-%dT%H:%M:%SZ}"

    def copy(claim):
        namespace, short = claim.split("/")
        status = {"phase": "Failed", "message": "write: no space left on device"} if claim in failed else None
        return {
            "metadata": {"annotations": {"velero.io/pvc-name": short}},
            "spec": {"tags": {"backup": name}, "pod": {"namespace": namespace, "name": short}, "volume": "data"},
            "status": status or {"phase": "Completed", "progress": {"totalBytes": 5 * 2**30}},
        }

    status = {"phase": phase, "startTimestamp": taken}
    return {"metadata": metadata(name), "spec": {"storageLocation": location}, "status": status}, [*map(copy, claims)]


def records(*backups):
    return [each for each, _ in backups], [copy for _, copies in backups for copy in copies]


def claim(name, *, hours_old=100, size="10Gi", phase="Bound", **more):
    namespace, short = name.split("/")
    spec = {"resources": {"requests": {"storage": size}}}
    return {
        "metadata": metadata(short, namespace, timedelta(hours=hours_old), **more),
        "spec": spec,
        "status": {"phase": phase},
    }


def pod_with(name, **more):
    namespace, short = name.split("/")
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": short}}]
    return {
        "metadata": metadata(short, namespace, **more),
        "spec": {"volumes": volumes},
        "status": {"phase": "Running"},
    }
