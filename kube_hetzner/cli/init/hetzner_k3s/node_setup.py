"""The packages and commands that the old cluster's nodes got."""

import re
from collections.abc import Collection, Mapping

from ..converting.conversion import Conversion
from ..converting.old_config import Part
from .networking import has_public_nodes

IGNORED_IF_AUTOSCALED = "hetzner-k3s ignores it in an autoscaled pool, so the pool gets what its nodes had."
_AFTER_K3S = "additional_post_k3s_commands"
_SETTINGS = {"additional_packages": "packages", "additional_pre_k3s_commands": "commands", _AFTER_K3S: "post_commands"}
_SETS_THE_DEFAULT_ROUTE = re.compile(
    r"\b(ip +(-4 +)?r(oute?)?|route) +(add|replace|change|del(ete)?) +(-net +)?(default|0\.0\.0\.0/0)(?!.*\btable\b)"
)
# hetzner-k3s leaves the interface, routes and name servers of a node with no public address to the user.
_SETS_UP_THE_NETWORK = re.compile(
    r"""
      /etc/(systemd/network/|network/interfaces|netplan|networkd-dispatcher|resolv\.conf|systemd/resolved\.conf)
    | \b(netplan|networkctl|dhclient|dhcpcd|ifup|ifdown|ifupdown|hc-utils|resolvconf|resolvectl)\b
    | \bsystemd-(networkd|resolved)\b | \broute\ .*169\.254\.
    """,
    re.VERBOSE,
)
_OWN_NETWORK = (
    "It sets up the nodes' routes or name servers, which kube-hetzner does itself. "
    "If it does more, add that to nodeSetup."
)


def carry_setup(top: Part, pools: Mapping[str, Part], autoscaled: Collection[str], new: Conversion) -> None:
    """Gives each pool its own set-up, as a pool's list replaces the cluster's in the old tool, and adds to it here."""
    for key, setting in _SETTINGS.items():
        top.ignore(key)
        sources = {path: _sources(top, pool, key, is_autoscaled=path in autoscaled) for path, pool in pools.items()}
        if all(parts == [top] for parts in sources.values()):
            _carry_list(top, top, key, f"node_setup.{setting}", new)
            continue
        for path, parts in sources.items():
            for part in parts:
                _carry_list(top, part, key, f"{path}.node_setup.{setting}", new)


def _sources(top: Part, pool: Part, key: str, *, is_autoscaled: bool) -> list[Part]:
    """Returns the parts of the file whose list reached the pool's nodes, in the order in which they ran."""
    if key not in pool:
        return [top]
    if not is_autoscaled:
        return [pool]
    if key == _AFTER_K3S:
        return [pool, top]
    pool.leave_out(key, IGNORED_IF_AUTOSCALED)
    return [top]


def _carry_list(top: Part, part: Part, key: str, path: str, new: Conversion) -> None:
    for number, item in enumerate(part.texts(key)):
        origin = f"{part.path(key)}[{number}]"
        if _SETTINGS[key] == "packages":
            new.add(path, item, origin)
        elif _SETS_THE_DEFAULT_ROUTE.search(item) or (not has_public_nodes(top) and _SETS_UP_THE_NETWORK.search(item)):
            top.tell(origin, _OWN_NETWORK)
        elif new.is_free_of_secrets(item, origin):
            new.add(path, item, origin)
            new.differs(
                "Each command of nodeSetup runs in a shell of its own, must succeed, and runs again when nodeSetup "
                "changes. They were copied as they stand, so read them for secrets before you commit."
            )
