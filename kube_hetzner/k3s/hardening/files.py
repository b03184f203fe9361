"""The files that a profile's options name."""

from typing import Any

from ...common.yaml_text import to_yaml
from ...settings.hardening import CIS, KERNEL, NONE, admission_file

_READING = ["get", "list", "watch"]
_KUBERNETES_ITSELF = [
    "apiserver",
    "k3s-controller",
    "k3s-supervisor",
    "kube-controller-manager",
    "kube-proxy",
    "kube-scheduler",
]
# Who did what, without Kubernetes' own chatter, and never with the content of an object.
_AUDIT_RULES = [
    {"level": "None", "userGroups": ["system:nodes"]},
    {"level": "None", "users": [f"system:{name}" for name in _KUBERNETES_ITSELF], "verbs": _READING},
    {
        "level": "None",
        "resources": [{"group": "coordination.k8s.io", "resources": ["leases"]}],
        "verbs": ["get", "update", "patch"],
    },
    {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*"]},
    {"level": "Metadata"},
]
# The API server does not start without limits. These are far above what a healthy cluster sends.
_EVENT_LIMITS = [
    {"type": "Server", "qps": 5000, "burst": 20000},
    {"type": "Namespace", "qps": 50, "burst": 500, "cacheSize": 2000},
]


def files_of(profile: str, *, is_server: bool) -> dict[str, str]:
    """Returns the files by their names in the folder."""
    if profile == NONE:
        return {}
    files = {"kernel.conf": "".join(f"{name} = {value}\n" for name, value in KERNEL.items())}
    if is_server:
        audit = {
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": _AUDIT_RULES,
        }
        files |= {"audit.yaml": to_yaml(audit), admission_file(profile): to_yaml(_admission(profile))}
    return files


def _admission(profile: str) -> dict[str, Any]:
    is_cis = profile == CIS
    levels = {"enforce": "restricted", "warn": "restricted"} if is_cis else {"warn": "baseline"}
    plugins: dict[str, dict[str, Any]] = {
        "PodSecurity": {
            "apiVersion": "pod-security.admission.config.k8s.io/v1",
            "kind": "PodSecurityConfiguration",
            "defaults": {**levels, "audit": "restricted"},
            # An exemption also overrides a namespace's own level, so the add-ons' namespaces get a level instead.
            # Traefik's may be older than that.
            "exemptions": {"namespaces": ["kube-system", *["traefik"] * is_cis]},
        }
    }
    if is_cis:
        plugins["EventRateLimit"] = {
            "apiVersion": "eventratelimit.admission.k8s.io/v1alpha1",
            "kind": "Configuration",
            "limits": _EVENT_LIMITS,
        }
    listed = [{"name": name, "configuration": configuration} for name, configuration in plugins.items()]
    return {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": listed}
