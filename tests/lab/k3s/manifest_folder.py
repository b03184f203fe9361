"""The folder of manifests that a server applies, and k3s's local storage, which it writes there at every start."""

import subprocess

from .base import BIN, CONFIG, SERVER, every

FOLDER = SERVER / "manifests"
# As in k3s, its class claims to be the default, and its volumes are of the type `local`.
LOCAL_STORAGE = """\
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-path
  annotations:
    defaultVolumeType: local
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: rancher.io/local-path
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: local-path-provisioner-service-account, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: local-path-provisioner}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: local-path-provisioner-service-account, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: local-path-config, namespace: kube-system}
data:
  config.json: |
    {"nodePathMap": [{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": ["/var/lib/rancher/k3s/storage"]}]}
  setup: mkdir -p -m 777 "$VOL_DIR"
  teardown: rm -r -f "$VOL_DIR"
  helperPod.yaml: |
    {kind: Pod, metadata: {name: helper-pod}, spec: {containers: [{name: helper, image: "busybox:1.37"}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: local-path-provisioner, namespace: kube-system}
spec:
  selector: {matchLabels: {app: local-path-provisioner}}
  template:
    metadata: {labels: {app: local-path-provisioner}}
    spec:
      serviceAccountName: local-path-provisioner-service-account
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]
      volumes: [{name: config, configMap: {name: local-path-config}}]
      containers:
        - name: provisioner
          image: rancher/local-path-provisioner:lab
          args: [start, --config, /etc/config/config.json]
          env: [{name: POD_NAMESPACE, value: kube-system}]
          volumeMounts: [{name: config, mountPath: /etc/config}]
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
