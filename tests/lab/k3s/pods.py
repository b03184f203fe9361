"""What runs real pods: containerd, the kubelet, kube-proxy and flannel, with the arguments that k3s gives them."""

import subprocess
from pathlib import Path

from . import containerd, flannel
from .base import AGENT, BIN, background, embed, write

# The machines' cgroups have no controllers, so no limit is enforced.
WITHOUT_CGROUPS = {
    "cgroups-per-qos": "false",
    "enforce-node-allocatable": "",
    "feature-gates": "KubeletInUserNamespace=true",
}
NETWORK_SYSCTLS = ["net/ipv4/ip_forward", "net/bridge/bridge-nf-call-iptables"]


def start(config, cluster, version, clients):
    _set_sysctls()
    containerd.start()
    _start_kubelet(config, cluster, version)
    if not cluster["disable-kube-proxy"]:
        _start_kube_proxy(config, cluster, clients["kube-proxy"])
    if cluster["flannel-backend"] != "none":
        background(flannel.run, config, cluster, clients["k3s-controller"])


def _set_sysctls():
    for name in NETWORK_SYSCTLS:
        Path("/proc/sys", name).write_text("1")


def _kubelet_of(version):
    """A copy that reports the version of k3s, which the product reads. `--version` can only add the suffix."""
    copy = Path("/var/lib/rancher/k3s/data", version, "kubelet")
    if not copy.exists():
        built = subprocess.check_output([BIN / "kubelet", "--version"]).split()[1]
        wanted = version.partition("+")[0].encode()
        assert len(built) == len(wanted)
        copy.parent.mkdir(parents=True, exist_ok=True)
        draft = copy.with_suffix(".new")
        draft.write_bytes((BIN / "kubelet").read_bytes().replace(built, wanted))
        draft.chmod(0o755)
        draft.replace(copy)
    return copy


def _start_kubelet(config, cluster, version):
    flags = {
        "version": version,
        "kubeconfig": AGENT / "kubelet.kubeconfig",
        "container-runtime-endpoint": f"unix://{containerd.SOCKET}",
        "hostname-override": config["node-name"],
        "node-ip": config["node-ip"],
        "node-labels": ",".join(config.get("node-label", [])),
        "cluster-dns": cluster["cluster-dns"],
        "cluster-domain": cluster["cluster-domain"],
        "tls-cert-file": AGENT / "serving-kubelet.crt",
        "tls-private-key-file": AGENT / "serving-kubelet.crt",
        "client-ca-file": write(AGENT / "client-ca.crt", cluster["client-ca"]),
        "anonymous-auth": "false",
        "authentication-token-webhook": "true",
        "authorization-mode": "Webhook",
        "read-only-port": 0,
        "protect-kernel-defaults": str(bool(config.get("protect-kernel-defaults"))).lower(),
        "fail-swap-on": "false",
        "serialize-image-pulls": "false",
        "eviction-hard": "imagefs.available<5%,nodefs.available<5%",
    }
    if taints := config.get("node-taint"):
        flags["register-with-taints"] = ",".join(taints)
    embed(_kubelet_of(version), flags | WITHOUT_CGROUPS, config.get("kubelet-arg", []))


def _start_kube_proxy(config, cluster, kube):
    flags = {
        "kubeconfig": kube.write_kubeconfig(AGENT / "kubeproxy.kubeconfig"),
        "hostname-override": config["node-name"],
        "proxy-mode": "iptables",
        "cluster-cidr": cluster["cluster-cidr"],
        "healthz-bind-address": "127.0.0.1",
        "conntrack-max-per-core": 0,
        "conntrack-tcp-timeout-established": "0s",
        "conntrack-tcp-timeout-close-wait": "0s",
    }
    embed("kube-proxy", flags, config.get("kube-proxy-arg", []))
