"""`init --from`: the stacks for a configuration of vitobotta/hetzner-k3s."""

from collections.abc import Mapping
from typing import Any

from ....hetzner.api.catalogue import Catalogue
from ..stacks import NewStack
from ..telling import Paragraph
from .conversion import Conversion
from .networking import carry_networking
from .old_config import OldConfig, Part, read_config
from .pools import carry_pools
from .software import carry_addons, carry_backups, carry_k3s

__all__ = ["convert", "read_config"]

_NEW_CLUSTER = (
    "prod is a new cluster, with servers and a bill of its own. It does not take over the one that hetzner-k3s made, "
    "and does not touch it. Move your workloads and data, and then delete the old cluster with hetzner-k3s."
)
_ONLY_IN_PROD = ("node_pools", "api", "ingress", "backups", "protect", "protect_at_hetzner")


def convert(old: OldConfig, project: str, catalogue: Catalogue | None) -> list[NewStack]:
    """Returns two stacks: prod is the file's cluster, and dev is one server with the same software and firewall."""
    new = Conversion(old)
    carry_pools(old.top, new)
    carry_networking(old.top, new)
    carry_k3s(old.top, new)
    carry_addons(old.top, new)
    carry_backups(old.top, new)
    _carry_the_rest(old.top, new)
    settings = new.checked_settings(project, catalogue)

    lists = {"These settings were not carried over:": old.left_out(), "These work differently here:": new.differences}
    notes = [Paragraph(_NEW_CLUSTER), *(Paragraph(*each) for each in lists.items() if each[1]), *new.to_do]
    return [
        NewStack(
            project, "dev", "One server to try things on, with the software and firewall of prod.", _dev(settings)
        ),
        NewStack(project, "prod", "The cluster that the configuration of hetzner-k3s describes.", settings, notes),
    ]


def _carry_the_rest(top: Part, new: Conversion) -> None:
    top.ignore("config_format_version")
    top.leave_out("hetzner_token", "It is a secret. Export it as HCLOUD_TOKEN.")
    top.leave_out("kubeconfig_path", "No such file is kept. Run `kube-hetzner kubeconfig --merge`.")
    top.leave_out("include_instance_type_in_instance_name", "Servers are named after their pool.", unless=False)
    top.leave_out("protect_against_deletion", "prod is always written with protect: true.", unless=True)
    for setting in ("protect", "protect_at_hetzner"):
        new.put(setting, True, top.path("protect_against_deletion"))


def _dev(prod: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in prod["control_plane"].items() if key in ("server_type", "image", "node_setup")}
    dev = {key: value for key, value in prod.items() if key not in _ONLY_IN_PROD}
    if prod.get("api", {}).get("private"):
        dev["api"] = {"private": True}
    return dev | {"control_plane": {"count": 1, **kept}, "protect": False}
