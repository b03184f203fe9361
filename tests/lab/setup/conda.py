"""Programs from conda-forge. As a script, prints the folder of the linters."""

import asyncio
import os
import shutil
import sys

from ..places import CHECKOUT
from .cache import cached
from .progress import work

KUBERNETES = [
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "kubernetes-helm",
    "etcd=3.4",
    "traefik=3.7",
    "coredns",
    "helmfile",
    "seaweedfs",
]
POSTGRES = ["postgresql=18"]
LINTERS = ["shellcheck", "actionlint"]


def programs(name, packages):
    def install(folder):
        if shutil.which("micromamba"):
            command = ["micromamba", "create", "-y", "-p", folder, "--override-channels", "-c", "conda-forge"]
        else:
            command = [sys.executable, "-m", __spec__.name, folder]
        work(f"installing {', '.join(packages)} from conda-forge", [*command, *packages], cwd=CHECKOUT)

    return cached(name, packages, install) / "bin"


async def _install_without_micromamba(folder, packages):
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)
    os._exit(0)  # Its threads can crash an interpreter that is shutting down.


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(_install_without_micromamba(sys.argv[1], sys.argv[2:]))
    print(programs("linters", LINTERS))
