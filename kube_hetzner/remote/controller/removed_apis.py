"""Finds the APIs that are still asked for and that a version removes, in an API server's metrics.

Each server counts for itself, forgets all at a restart, and does not say who has asked.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable


def in_use(metrics: str, minor: int) -> set[str]:
    """Returns names as kubectl takes them, such as ipaddresses.v1beta1.networking.k8s.io."""
    names = set()
    for series in re.findall(r"(?m)^apiserver_requested_deprecated_apis\{(.*)\} 1$", metrics):
        labels = dict(re.findall(r'(\w+)="([-.\w]*)"', series))
        removed = re.fullmatch(r"1\.(\d+)", labels.get("removed_release", ""))
        if removed and int(removed[1]) <= minor:
            names.add(".".join(filter(None, (labels.get(each) for each in ("resource", "version", "group")))))
    return names


def refusal(names: Iterable[str], ignored: Collection[str], minor: int) -> str | None:
    if not (left := sorted(name for name in names if name not in ignored)):
        return None
    return (
        f"Kubernetes 1.{minor} no longer has {', '.join(left)}, for which a control plane has served requests since "
        "k3s last started there. Move the callers to a newer version of the API: the audit log names them. Then, or "
        "to go on regardless, add each of these names to ignore_removed."
    )
