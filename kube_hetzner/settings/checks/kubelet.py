"""Where a user's own settings for the kubelet and ours get in each other's way."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..model import File
from .options import flags

OWN_FOLDER = "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d"
# The flags that we pass, by the field of a configuration file that each overrides.
OUR_FLAGS = {"evictionHard": "eviction-hard", "kubeReserved": "kube-reserved", "systemReserved": "system-reserved"}


def kubelet_clashes(layers: list[Mapping[str, Any]], files: Mapping[str, File]) -> Iterator[str]:
    """Finds kubelet settings that clash. `layers` and `files` are one pool's `k3s_config`s and `node_setup` files."""
    given = {name: value for options in layers for name, value in flags(options, "kubelet-arg").items()}
    folders = (OWN_FOLDER + "/", given.get("config-dir", OWN_FOLDER).rstrip("/") + "/")
    for path, file in files.items():
        if (path == given.get("config") or path.startswith(folders)) and isinstance(file.content, str):
            for field, flag in OUR_FLAGS.items():
                if flag not in given and re.search(rf'(?m)^[^#\n]*\b{field}"?\s*:', file.content):
                    yield (
                        f"{field} in {path} has no effect, as kube-hetzner passes the flag {flag}, which the kubelet "
                        f"prefers. Give your value as {flag}=... in k3s_config.kubelet-arg instead."
                    )
    if thresholds := given.get("eviction-hard"):
        missing = [f"{disk}.available<5%" for disk in ("nodefs", "imagefs") if f"{disk}.available" not in thresholds]
        if missing:
            yield (
                "k3s_config.kubelet-arg: eviction-hard replaces every threshold, so no pod is evicted when a disk "
                f"fills up. Add {','.join(missing)} to it."
            )
