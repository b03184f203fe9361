"""Lets the add-ons' pods start in a cluster that enforces a Pod Security level on every namespace by default."""

from ...access.cluster_api import ClusterApi

ENFORCE = "pod-security.kubernetes.io/enforce"
_MODES = (ENFORCE, "pod-security.kubernetes.io/warn", "pod-security.kubernetes.io/audit")
# Traefik has host ports. The CCM, the CSI driver, Cilium and kured use the host's network or its devices. Velero
# reads the volumes from the kubelet's folder, and Prometheus' node exporter the host's files.
PRIVILEGED_NAMESPACES = ("traefik", "kube-system", "velero", "monitoring")


def admit_pods(api: ClusterApi, namespace: str) -> None:
    """Gives an add-on's namespace the level that its pods need. A level that the user has given it stays."""
    if namespace not in PRIVILEGED_NAMESPACES:
        return
    path, labels = f"/api/v1/namespaces/{namespace}", dict.fromkeys(_MODES, "privileged")
    if not (found := api.get(path)):
        api.create("/api/v1/namespaces", {"metadata": {"name": namespace, "labels": labels}})
    elif (given := found["metadata"].get("labels", {})).get(ENFORCE, "privileged") == "privileged":
        api.patch(path, {"metadata": {"labels": {mode: given.get(mode, level) for mode, level in labels.items()}}})
