"""An app with data: a StatefulSet whose pods each have a claim at /data, and read a Secret."""

from tests.lab.waiting import eventually

# It notes every start on a disk without its file, which after a restore must never happen.
SCRIPT = "[ -e /data/file ] || echo started >>/data/empty-starts; trap exit TERM; sleep 1000000 & wait"


def objects(
    namespace, *, name="ledger", storage_class="hcloud-volumes", replicas=1, annotations=None, marker="sh", **pod
):
    """`marker` is in the command line of the app's process."""
    container = {
        "name": name,
        "image": "busybox:1.37",
        "command": ["sh", "-c", SCRIPT, marker],
        "envFrom": [{"secretRef": {"name": name}}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "scratch", "mountPath": "/scratch"}],
    }
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}}
    spec = {
        "replicas": replicas,
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": {"app": name}},
        "template": {
            "metadata": {"labels": {"app": name}, "annotations": annotations or {}},
            "spec": {"containers": [container], "volumes": [{"name": "scratch", "emptyDir": {}}], **pod},
        },
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim | {"storageClassName": storage_class}}],
    }
    metadata = {"name": name, "namespace": namespace}
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}},
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"WORD": secret_of(namespace)}},
        {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec},
    ]


def secret_of(namespace):
    return f"a-marker-for-the-secret-of-{namespace}"


def run(cluster, namespace, script, pod="ledger-0", seconds=180):
    """Runs the script in the pod, once that runs."""
    command = ["kubectl", "exec", f"--namespace={namespace}", pod, "--"]
    eventually(lambda: cluster.run(*command, "sh", "-c", "echo here"), seconds)
    return cluster.run(*command, "sh", "-ec", script).strip()


def write(cluster, namespace, pod="ledger-0", size=3_000_000):
    """Fills the pod's disk with new random bytes, and returns what `read` must find."""
    script = f"rm -f /data/empty-starts; head -c {size} /dev/urandom >/data/file; chmod 640 /data/file; sync"
    run(cluster, namespace, script, pod)
    return read(cluster, namespace, pod)


def read(cluster, namespace, pod="ledger-0", seconds=180):
    """The names of the files on the pod's disk, and the owner, mode and hash of its data."""
    script = "cd /data; ls -A | grep -v lost+found; set -- $(ls -ln file); echo $1 $3; sha256sum file"
    return run(cluster, namespace, script, pod, seconds)
