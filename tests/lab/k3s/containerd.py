"""The real containerd, configured as k3s does it, and from its registries.yaml."""

import shutil
import socket
import subprocess
from pathlib import Path

import yaml

from .base import AGENT, CONFIG, embed, retry, write

SOCKET = Path("/run/k3s/containerd/containerd.sock")
CNI_CONFIG = AGENT / "etc/cni/net.d"
ETC = AGENT / "etc/containerd"
HOSTS, RUNC = ETC / "certs.d", ETC / "runc"
# The machines' cgroups have no controllers, so the kubelet makes none for pods. This puts containers where it would.
RUNC_IN_KUBEPODS = r"""#!/bin/sh
for argument; do
  place="\"cgroupsPath\":\"kubepods.slice:cri:${argument##*/}\""
  [ "$before" != --bundle ] || sed -i "s|\"linux\":{|&$place,|" "$argument/config.json"
  before=$argument
done
exec /usr/sbin/runc "$@"
"""
# As the kubelet makes it. A shutdown does not stop it, so pods run until systemd kills all that is left.
KUBEPODS = "[Unit]\nDefaultDependencies=no\n"
SETTINGS = f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "rancher/mirrored-pause:lab"
enable_unprivileged_ports = true
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
cni = {{ bin_dir = "/usr/lib/cni", conf_dir = "{CNI_CONFIG}" }}
registry = {{ config_path = "{HOSTS}" }}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{ BinaryName = "{RUNC}", SystemdCgroup = true }}
"""


def start():
    subprocess.run(["mount", "--make-rshared", "/"], check=True)
    write(Path("/run/systemd/system/kubepods.slice"), KUBEPODS)
    CNI_CONFIG.mkdir(parents=True, exist_ok=True)
    write(RUNC, RUNC_IN_KUBEPODS).chmod(0o700)
    _write_mirrors()
    flags = {"config": write(ETC / "config.toml", SETTINGS), "address": SOCKET}
    embed("/usr/bin/containerd", flags | {"state": SOCKET.parent, "root": AGENT / "containerd"})
    retry("containerd", _connect, pause=0.1)


def _connect():
    with socket.socket(socket.AF_UNIX) as probe:
        probe.connect(str(SOCKET))


def _write_mirrors():
    """Of the file, the stand-in follows only the mirrors' endpoints."""
    file = CONFIG / "registries.yaml"
    mirrors = yaml.safe_load(file.read_text()).get("mirrors", {}) if file.exists() else {}
    shutil.rmtree(HOSTS, ignore_errors=True)
    for registry, mirror in mirrors.items():
        hosts = (f'[host."{url}"]\ncapabilities = ["pull", "resolve"]\n' for url in mirror.get("endpoint", []))
        write(HOSTS / registry.replace("*", "_default") / "hosts.toml", "".join(hosts))
