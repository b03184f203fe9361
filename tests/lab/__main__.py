"""`python -m tests.lab COMMAND...`: runs the command in a fresh lab, and returns its status."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from .. import references
from .images import VELERO_VERSION
from .places import CHECKOUT
from .setup import conda, debian, golang, system
from .setup.cache import all_at_once
from .setup.pulumi import find_pulumi
from .world.shell import in_cgroup, remove_cgroup

CANNOT_RUN = """\
The lab needs Linux and root: it boots containers in network namespaces of its own. {reason}
  On Linux:             run the same command with sudo.
  On macOS or Windows:  run it as root in a Debian or Ubuntu virtual machine, or in a privileged container.
`make test` needs neither."""
# Velero names the image of its helper after its own version.
VELERO_STAMP = f"github.com/vmware-tanzu/velero/pkg/buildinfo.Version={VELERO_VERSION}"
UNSHARE = ["unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "--kill-child", "--mount-proc"]


def obstacle():
    if sys.platform != "linux":
        return "This is not Linux."
    if os.geteuid():
        return "You are not root."
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return "This machine does not allow them."
    return None if _cgroup_root() else "This machine has no cgroup2 file system."


def _cgroup_root():
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)


@contextlib.contextmanager
def cgroup():
    """The containers' systemds make cgroups, which would outlive the namespaces."""
    for stale in _cgroup_root().glob("kube-hetzner-lab-*"):
        if not Path("/proc", stale.name.rpartition("-")[2]).exists():
            remove_cgroup(stale)
    group = _cgroup_root() / f"kube-hetzner-lab-{os.getpid()}"
    group.mkdir()
    try:
        yield group
    finally:
        remove_cgroup(group)


def gateway_api():
    """Without these files the lab still starts, and only a cluster with a Gateway fails."""
    with contextlib.suppress(pytest.skip.Exception, pytest.fail.Exception):
        return references.gateway_api()
    return None


def main(command):
    if reason := obstacle():
        sys.exit(CANNOT_RUN.format(reason=reason))
    system.install_host_packages()
    tools = all_at_once(
        {
            "image": system.root_file_system,
            "programs": lambda: conda.programs("kubernetes", conda.KUBERNETES),
            "flannel": lambda: golang.build("flanneld", "flannel", minutes=2),
            "storage": lambda: golang.build("storage", "storage", minutes=1, package="tool"),
            "velero": lambda: golang.build("velero", "velero", minutes=4, package="tool", stamp=VELERO_STAMP),
            "postgres": lambda: os.environ.get("LAB_POSTGRES") and conda.programs("postgres", conda.POSTGRES),
            "prometheus": lambda: os.environ.get("LAB_PROMETHEUS") and debian.programs("prometheus", debian.PROMETHEUS),
            "pulumi": find_pulumi,
            "gateway_api": gateway_api,
        }
    )
    tools["charts"] = os.environ.get("LAB_CHARTS") and Path(os.environ["LAB_CHARTS"]).resolve()
    init = [sys.executable, "-m", "tests.lab.init", json.dumps(tools, default=str), str(Path.cwd()), *command]
    with cgroup() as group:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        return subprocess.run(
            in_cgroup(group, ["setpriv", "--pdeathsig", "KILL", *UNSHARE, *init]), cwd=CHECKOUT
        ).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
