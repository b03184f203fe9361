"""The host's own packages, and the servers' root file system."""

import os
import shutil
import sys
from pathlib import Path

from .cache import CACHE, cached
from .progress import work

HOST_PACKAGES = {
    "mmdebstrap": "mmdebstrap",
    "systemd-nspawn": "systemd-container",
    "nft": "nftables",
    "ip": "iproute2",
    "ssh": "openssh-client",
    "curl": "curl",
    "git": "git",
    "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
}
IMAGE_PACKAGES = (
    "systemd systemd-sysv dbus openssh-server cloud-init curl ca-certificates iproute2 procps sudo apparmor"
    " unattended-upgrades"
    # The rest is for the stand-ins, and what k3s would bring along.
    " haproxy iptables nftables python3-cryptography docker-registry"
    " containerd runc containernetworking-plugins conntrack busybox"
)


def _held_by(fault):
    wait = f"while [ -e /etc/lab-faults/{fault} ]; do sleep 0.5; done"
    return f"[Service]\nTimeoutStartSec=0\nExecStartPre=/bin/sh -c '{wait}'\n"


# The modules are in Debian's order. Those for disks, boot loaders and other clouds would only cost time.
CLOUD_CONFIG = """\
datasource_list: [NoCloud]
network: {config: disabled}
users: []
disable_root: false
cloud_init_modules: [bootcmd, write-files, set_hostname, update_hostname, update_etc_hosts, users-groups, ssh]
cloud_config_modules: [set-passwords, runcmd]
cloud_final_modules: [scripts-per-once, scripts-per-boot, scripts-per-instance, scripts-user, final-message]
"""
IMAGE_FILES = {
    "etc/cloud/cloud.cfg.d/99-lab.cfg": CLOUD_CONFIG,
    "etc/systemd/system/ssh.service.d/lab.conf": _held_by("ssh-refused"),
    "etc/systemd/system/cloud-final.service.d/lab.conf": _held_by("cloud-init-slow"),
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/machine-id": "",
    "etc/resolv.conf": "",
}
IMAGE_REMOVALS = [
    "etc/ssh/ssh_host_*",
    # With a wildcard, as `glob` passes over a link that it is given by name and that leads nowhere on the host.
    "etc/systemd/system/*.wants/containerd.*",
    "etc/systemd/system/*.wants/docker-registry.*",
    "etc/systemd/system/*.wants/haproxy.*",
    "etc/systemd/system/*.wants/unattended-upgrades.*",
    "etc/systemd/system/*.wants/*.timer",
    "usr/lib/systemd/system-generators/systemd-*",  # They are for disks and consoles, and run at every reload.
    "usr/bin/ctr",
    "etc/apt/sources.list",  # It names a host outside the lab.
]


def install_host_packages():
    missing = [package for file, package in HOST_PACKAGES.items() if not (shutil.which(file) or Path(file).is_file())]
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"lab: install these with your package manager, then try again: {' '.join(missing)}")
    CACHE.mkdir(parents=True, exist_ok=True)
    # An unrelated source that fails to update is no reason to stop.
    script = f"apt-get update; apt-get install -y --no-install-recommends {' '.join(missing)}"
    work(
        f"installing {', '.join(missing)}", ["sh", "-c", script], env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    )


def root_file_system():
    def make(folder):
        command = ["mmdebstrap", "--variant=minbase", f"--include={IMAGE_PACKAGES}", "bookworm", folder]
        work("making the servers' Debian image", command, minutes=2)
        for name, text in IMAGE_FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_text(text)
        for pattern in IMAGE_REMOVALS:
            for path in folder.glob(pattern):
                path.unlink()

    return cached("image", (IMAGE_PACKAGES, IMAGE_FILES, IMAGE_REMOVALS), make)
