"""Reads config.yaml and its drop-ins, and rejects what k3s rejects."""

import ipaddress
import json
import re
import subprocess
from pathlib import Path

import yaml

from .base import BIN, CONFIG, fatal, log

COMMON = """token token-file server node-name node-ip node-external-ip node-label node-taint flannel-iface kubelet-arg
kube-proxy-arg debug private-registry resolv-conf protect-kernel-defaults selinux snapshotter"""
MUST_MATCH = """agent-token cluster-cidr cluster-dns cluster-domain service-cidr disable-cloud-controller
disable-helm-controller disable-network-policy egress-selector-mode embedded-registry flannel-backend
flannel-external-ip flannel-ipv6-masq secrets-encryption secrets-encryption-provider"""
SERVER_ONLY = f"""{MUST_MATCH} cluster-init agent-token-file tls-san advertise-address disable write-kubeconfig-mode
kube-apiserver-arg kube-controller-manager-arg kube-scheduler-arg etcd-arg etcd-expose-metrics disable-kube-proxy
etcd-disable-snapshots etcd-snapshot-schedule-cron etcd-snapshot-retention etcd-s3 etcd-s3-endpoint etcd-s3-insecure
etcd-s3-bucket etcd-s3-region etcd-s3-folder etcd-s3-access-key etcd-s3-secret-key etcd-s3-retention
etcd-snapshot-name etcd-snapshot-compress helm-controller-arg"""
LISTS = ("disable", "tls-san", "node-label", "node-taint")
KERNEL_SETTINGS = {"vm/overcommit_memory": 1, "vm/panic_on_oom": 0, "kernel/panic": 10, "kernel/panic_on_oops": 1}
KUBELET_MAY_SET = (
    r"(.*\.)?(kubelet|node)\.kubernetes\.io/.*|kubernetes\.io/(hostname|arch|os)|topology\.kubernetes\.io/.*"
)


def load(role):
    known = COMMON.split() + (SERVER_ONLY.split() if role == "server" else [])
    config = {}
    for file in [*CONFIG.glob("config.yaml"), *sorted(CONFIG.glob("config.yaml.d/*.yaml"))]:
        for key, value in (yaml.safe_load(file.read_text()) or {}).items():
            option = key.removesuffix("+")
            if option not in known and role == "agent":
                fatal(f"flag provided but not defined: -{option}")
            elif option not in known:
                log(f"Unknown flag --{option} found in config.yaml, skipping", "warning")
            elif option in LISTS or option.endswith("-arg"):
                before = config.get(option, []) if key.endswith("+") else []
                config[option] = before + (value if isinstance(value, list) else [value])
            else:
                config[option] = value
    for token in ("token", "agent-token"):
        if f"{token}-file" in config:
            config[token] = Path(config[f"{token}-file"]).read_text().strip()
    config.setdefault("node-name", Path("/proc/sys/kernel/hostname").read_text().strip())
    _check_network(config)
    return config


def cluster_settings(config):
    """What a server tells every agent, with k3s's defaults."""
    services = ipaddress.ip_network(config.get("service-cidr", "10.43.0.0/16"))
    defaults = {"cluster-cidr": "10.42.0.0/16", "service-cidr": str(services), "cluster-dns": str(services[10])}
    defaults |= {"cluster-domain": "cluster.local", "flannel-backend": "vxlan", "disable-kube-proxy": False}
    defaults |= {"disable-network-policy": False}
    return {option: config.get(option, default) for option, default in defaults.items()}


def _check_network(config):
    links = json.loads(subprocess.check_output(["ip", "-j", "-4", "address"]))
    addresses = {link["ifname"]: [info["local"] for info in link["addr_info"]] for link in links if link}
    interface = config.setdefault("flannel-iface", "eth0")
    if not addresses.get(interface):
        fatal(f"unable to find interface {interface} with an address")
    node_ip = config.setdefault("node-ip", addresses[interface][0])
    if not any(node_ip in each for each in addresses.values()):
        fatal(f"node IP {node_ip} not found in the host's network interfaces")


def check_kubelet(config):
    """A server finds these out only after it has started etcd."""
    flags = [f"--{argument.lstrip('-')}" for argument in config.get("kubelet-arg", [])]
    parsed = subprocess.run([BIN / "kubelet", *flags, "--version"], capture_output=True, text=True)
    if parsed.returncode:
        fatal(f"kubelet exited: {parsed.stderr.strip()}")
    for name, value in KERNEL_SETTINGS.items() if config.get("protect-kernel-defaults") else ():
        if (actual := Path("/proc/sys", name).read_text().strip()) != str(value):
            fatal(f"kubelet exited: invalid kernel flag: {name}, expected value: {value}, actual value: {actual}")
    for key in (label.partition("=")[0] for label in config.get("node-label", [])):
        if re.match(r"(.*\.)?(kubernetes|k8s)\.io/", key) and not re.fullmatch(KUBELET_MAY_SET, key):
            fatal(f"kubelet exited: unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: {key}")
