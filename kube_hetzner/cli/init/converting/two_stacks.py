"""The stacks of a converted project: prod is the old cluster, and dev is one server with its software and firewall."""

from collections.abc import Mapping
from typing import Any

from ....hetzner.api.catalogue import Catalogue
from ..stacks import NewStack
from ..telling import Paragraph
from .conversion import Conversion
from .old_config import OldConfig

_NEW_CLUSTER = (
    "prod is a new cluster, with servers and a bill of its own. It does not take over the one that {tool} made, "
    "and does not touch it. Move your workloads and data, and then delete the old cluster with {tool}."
)
_ONLY_IN_PROD = ("node_pools", "api", "ingress", "backups", "protect", "protect_at_hetzner")


def two_stacks(old: OldConfig, new: Conversion, project: str, catalogue: Catalogue | None) -> list[NewStack]:
    settings = new.checked_settings(project, catalogue)
    lists = {"These settings were not carried over:": old.left_out(), "These work differently here:": new.differences}
    notes = [
        Paragraph(_NEW_CLUSTER.format(tool=old.tool)),
        *(Paragraph(*each) for each in lists.items() if each[1]),
        *new.to_do,
    ]
    return [
        NewStack(
            project, "dev", "One server to try things on, with the software and firewall of prod.", _dev(settings)
        ),
        NewStack(project, "prod", f"The cluster that the configuration of {old.tool} describes.", settings, notes),
    ]


def _dev(prod: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in prod["control_plane"].items() if key in ("server_type", "image", "node_setup")}
    dev = {key: value for key, value in prod.items() if key not in _ONLY_IN_PROD}
    if prod.get("api", {}).get("private"):
        dev["api"] = {"private": True}
    return dev | {"control_plane": {"count": 1, **kept}, "protect": False}
