"""The folder of manifests that a server applies, and k3s's local storage, which it writes there at every start."""

import subprocess

from .base import BIN, CONFIG, SERVER, every

FOLDER = SERVER / "manifests"
# Its provisioner does nothing. As in k3s, its class claims to be the default.
LOCAL_STORAGE = """\
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-path
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: rancher.io/local-path
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: local-path-provisioner, namespace: kube-system}
spec:
  selector: {matchLabels: {app: local-path-provisioner}}
  template:
    metadata: {labels: {app: local-path-provisioner}}
    spec: {containers: [{name: provisioner, image: "lab/idle:lab"}]}
"""


def watch(config):
    disabled, applied = set(config.get("disable", [])), {}
    FOLDER.mkdir(exist_ok=True)
    if "local-storage" not in disabled:
        (FOLDER / "local-storage.yaml").write_text(LOCAL_STORAGE)

    def apply_changes():
        skipped = {file.stem for file in FOLDER.rglob("*.skip")}
        for file in sorted(FOLDER.rglob("*.yaml")):
            if disabled & {file.stem, file.relative_to(FOLDER).parts[0]}:
                _kubectl("delete", "--ignore-not-found", "--wait=false", "--filename", file)
                file.unlink()
            elif file.name not in skipped and applied.get(file) != (changed := file.stat().st_mtime_ns):
                _kubectl("apply", "--filename", file)
                applied[file] = changed

    every(15, apply_changes)


def _kubectl(*arguments):
    result = subprocess.run([BIN / "kubectl", "--kubeconfig", CONFIG / "k3s.yaml", *arguments], capture_output=True)
    if result.returncode:
        raise OSError(result.stderr)
