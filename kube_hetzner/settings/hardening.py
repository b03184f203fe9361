"""The options of k3s that each hardening profile sets. They come from k3s's hardening guide."""

from typing import Any

STANDARD, CIS, NONE = "standard", "cis", "none"
FOLDER = "/etc/rancher/k3s/hardening"  # On the nodes.
AUDIT_LOG = "/var/log/kubernetes/audit.log"
# The kubelet sets these by itself. With `protect-kernel-defaults`, it only checks them, and exits if one differs.
KERNEL = {"kernel.panic": 10, "kernel.panic_on_oops": 1, "vm.overcommit_memory": 1, "vm.panic_on_oom": 0}
CIPHERS = [
    f"TLS_ECDHE_{signature}_WITH_{cipher}"
    for cipher in ("AES_256_GCM_SHA384", "AES_128_GCM_SHA256", "CHACHA20_POLY1305")
    for signature in ("ECDSA", "RSA")
]
ADMISSION_PLUGINS = [
    "NodeRestriction",
    "EventRateLimit",
]  # A list of ours takes the place of k3s's, which has the first.


def admission_file(profile: str) -> str:
    """Returns the file's name. Each profile has its own, so that a change which fails can go back to the other."""
    return f"admission-{profile}.yaml"


def options_of(profile: str) -> dict[str, Any]:
    """Returns the options of a control plane. A worker gets those that an agent knows."""
    if profile == NONE:
        return {}
    api = [
        f"admission-control-config-file={FOLDER}/{admission_file(profile)}",
        f"audit-policy-file={FOLDER}/audit.yaml",
        f"audit-log-path={AUDIT_LOG}",
        "audit-log-maxage=30",
        "audit-log-maxbackup=10",
        "audit-log-maxsize=100",
    ]
    kubelet = [f"tls-cipher-suites={','.join(CIPHERS)}"]
    options = {"protect-kernel-defaults": True, "kube-apiserver-arg": api, "kubelet-arg": kubelet}
    if profile == CIS:
        api += [
            f"enable-admission-plugins={','.join(ADMISSION_PLUGINS)}",
            "service-account-extend-token-expiration=false",
        ]
        kubelet.append("pod-max-pids=8192")
        options["kube-controller-manager-arg"] = ["terminated-pod-gc-threshold=100"]
    return options
