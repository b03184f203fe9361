"""One sentence for each setting that changes: its old and new value, the nodes that it touches, and what it does."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypedDict

from ..common.names import CONTROL_PLANE
from ..settings.k3s_options import AGENT_OPTIONS
from ..settings.values.kubernetes import STARTUP_TAINT

ABSENT, SECRET = "not set", "[secret]"
MAX_NAMED = 6


class Value(TypedDict):
    shown: str  # Empty for a group of settings that may be absent, such as a pool.
    default: str
    digest: str


Record = Mapping[str, Value]  # By the setting's path.


class Change(NamedTuple):
    path: str
    sentence: str
    is_disruptive: bool  # It evicts pods, loses something or cannot be undone.


class Outlook(NamedTuple):
    """What the run is known to do. Nodes are named as `Pool.node_names` names them."""

    is_upgrade: bool = False
    added: Collection[str] = ()
    removed: Collection[str] = ()
    replaced: Collection[str] = ()
    resized: Collection[str] = ()


class Effect(NamedTuple):
    pattern: str  # A pattern for a setting's path. POOL stands for the path of a pool or a host.
    text: str
    is_disruptive: bool = False


_RESTARTS = "this restarts k3s on {nodes} in turn, and pods keep running"
_SHAPES_SERVERS = r"(POOL\.)?(server_type|image|locations?)"
_QUIET = "it restarts and evicts nothing"
_EFFECTS = [
    Effect("generation", "this rebuilds the cluster from nothing, and cannot be undone", True),
    Effect("k3s_version", "the cluster is to run that version anyway, so nothing restarts"),
    Effect(r"(POOL\.)?k3s_config\..*|registries\..*", _RESTARTS),
    Effect(
        r"(POOL\.)?node_setup\..*",
        "this applies all of node_setup again on {nodes}, and restarts k3s only for a file that k3s reads",
    ),
    Effect(r"POOL\.(labels|annotations)\..*", "this changes the Nodes of {nodes}, and running pods stay"),
    Effect(
        r"(POOL\.)?schedulable|POOL\.taints", "this decides which new pods may go to {nodes}, and running pods stay"
    ),
    Effect(r"POOL\.(count|autoscale\b.*)", "new nodes join, and those that go are drained and deleted"),
    Effect(r"POOL\.hosts\..*", "new hosts join, and those that go are drained and have k3s removed"),
    Effect(r"POOL\.generation", "this replaces {nodes}, which evicts their pods", True),
    Effect(_SHAPES_SERVERS, "no server differs from it, so none is replaced"),
    Effect(r"ssh\.key_generation", f"this gives every machine new SSH keys and revokes the old ones, and {_QUIET}"),
    Effect("hardening", "this changes the options of k3s on {nodes}, unless they have that profile already"),
    Effect(r"ssh\..*", f"this changes who can log in to {{nodes}}, and {_QUIET}"),
    Effect(r"firewall\..*|network\.private_ssh", f"this changes what may reach {{nodes}}, and {_QUIET}"),
    Effect(r"os_updates", f"this changes {{nodes}}, and {_QUIET}"),
    Effect(r"backups\.volumes\.enabled", "this installs or removes Velero, and deletes no backup"),
    Effect(r"backups\.volumes\.include_secrets", "the next backups go into a new folder, and the earlier ones stay"),
    Effect(r"backups\.volumes\.restore_from\b.*", "while it is set, new claims wait for their namespace's restore"),
    Effect(r"backups\.volumes\..*", "this holds for the next backups of volumes, and restarts no pod of yours"),
    Effect(r"backups\b.*|api\.(hostname|tls_sans|load_balancer|floating_ip|private)", _RESTARTS),
    Effect(r"api\.credentials_generation", "this revokes every earlier admin kubeconfig, and cannot be undone", True),
    Effect(r".*\.load_balancer_type", f"this resizes the load balancer, and {_QUIET}"),
    Effect(
        r"ingress\.load_balancer_id",
        "this moves ingress to another load balancer and its address, and deletes only a load balancer that we made",
        True,
    ),
    Effect(r"ingress\..*", "this changes the way in for your traffic, and restarts Traefik where it runs"),
    Effect(
        r"dns\b.*", "this changes the DNS records that the cluster keeps, and deletes those that it no longer names"
    ),
    Effect(r"network\.blocked_for_pods", f"this changes what the pods on {{nodes}} may reach, and {_QUIET}"),
    Effect(r"network\.gateway_server_type", "the gateway is off while it is resized"),
    Effect(r"network\..*", "this holds for {nodes}"),
    Effect(r"addons\.local_storage\.enabled", _RESTARTS),
    Effect(r"addons\.local_storage\..*", _QUIET),
    Effect(r"addons\.csi\.storage_classes\..*", "this holds for new volumes, and those that exist stay as they are"),
    Effect(r"alerts\..*", f"this changes what the control planes report, and {_QUIET}"),
    Effect(r"healing\.enabled", f"this decides whether the control planes act when a node dies, and {_QUIET}"),
    Effect(
        r"addons\.monitoring\.enabled", "this installs or removes Prometheus and Grafana. Their volume stays, and bills"
    ),
    Effect(
        r"addons\.traefik\.gateway_api", "this adds or removes the Gateway and restarts Traefik, and deletes no CRD"
    ),
    Effect(r"addons\.traefik\.gateway_(hosts|download_url)", _QUIET),
    Effect(r"manifests\..*", "this applies its objects, and deletes those that no manifest names any more"),
    Effect(r"(addons|charts)\..*", "Helm changes that release, which may restart or remove its pods"),
    Effect("hcloud_token", "the add-ons that read it restart"),
    Effect(r"restore\b.*", "it has no effect unless the cluster is rebuilt"),
    Effect(r"(POOL\.)?max_unavailable|drain_(force|timeout)|protect(_at_hetzner)?|hcloud_labels\..*", _QUIET),
    Effect(r"k3s_download_url|cloud_provider|ignore_removed", _QUIET),
    Effect(r"POOL\.(address|private_address|port|user|host_key|private_key|passphrase|bastion\b.*)", _QUIET),
]
# After a downgrade, the record may hold a setting that only the newer release has.
_OF_UNLISTED = Effect("", "this release does not know that setting")
_KEPT_WHEN_DROPPED = {
    "k3s_version": "the cluster keeps the version that it runs",
    "server_type": "the pool keeps its type",
    "addons.csi.encryption_passphrase": "encrypted classes keep the passphrase that they have",
    "backups.volumes.password": "the backups keep the password that they have",
}


def describe_changes(old: Record, new: Record, nodes: Mapping[str, Sequence[str]], outlook: Outlook) -> list[Change]:
    """Returns a sentence for each change. `nodes` has the nodes of each pool or host, by its path."""
    changes: list[Change] = []
    groups: list[str] = []
    for path in sorted({*old, *new}):
        before, now = old.get(path), new.get(path)
        if (before and now and before["digest"] == now["digest"]) or path.startswith(tuple(groups)):
            continue
        either = before or now
        assert either
        effect = _effect(path, before, now, nodes, outlook)
        if either["shown"]:
            was, becomes = (value["shown"] if value else either["default"] for value in (before, now))
            what = f"changes, and is still {was}" if was == becomes != SECRET else f"changes from {was} to {becomes}"
        else:
            groups.append(f"{path}.")
            parts = [
                f"{each.removeprefix(groups[-1])} {value['shown']}"
                for each, value in new.items()
                if each.startswith(groups[-1]) and value["shown"]
            ]
            what = "is removed" if before else f"is added, with {', '.join(parts)}" if parts else "is added"
        changes.append(Change(path, f"{path} {what}: {effect.text}.", effect.is_disruptive))
    return changes


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(sorted(names)[:MAX_NAMED]) + more


def _effect(
    path: str, before: Value | None, now: Value | None, nodes: Mapping[str, Sequence[str]], outlook: Outlook
) -> Effect:
    own = max((pool for pool in nodes if f"{path}.".startswith(f"{pool}.")), key=len, default=None)
    setting = f"POOL{path.removeprefix(own)}" if own else path
    touched = nodes[own] if own else [node for each in nodes.values() for node in each]
    is_for_servers = path.startswith("k3s_config.") and path.partition(".")[2] not in AGENT_OPTIONS
    if is_for_servers or path.startswith(("backups", "api.", "addons.local_storage.")):
        touched = [node for pool, each in nodes.items() if pool.startswith("control_plane") for node in each]

    if setting == "POOL":
        effect = Effect("", "this adds {nodes}")
    elif not own and path.startswith(("node_pools.", "workers.", "control_planes.")):
        effect = Effect("", "its nodes are drained and leave, which evicts their pods", True)
    elif known := _known_effect(setting, own or "", touched, outlook):
        effect = known
    elif not now and (kept := _KEPT_WHEN_DROPPED.get(setting.removeprefix("POOL."))):
        effect = Effect("", kept)
    elif setting == "POOL.taints" and _evicting(now) - _evicting(before):
        effect = Effect("", "this evicts every pod on {nodes} that does not tolerate it", True)
    else:
        effect = next((each for each in _EFFECTS if re.fullmatch(each.pattern, setting, re.DOTALL)), _OF_UNLISTED)
    return effect._replace(text=effect.text.format(nodes=listed(touched) or "no node"))


def _known_effect(setting: str, pool: str, touched: Sequence[str], outlook: Outlook) -> Effect | None:
    """Returns the effect of a setting that only the servers and the version which the cluster has can tell."""
    replaced, resized, added = (
        listed([node for node in touched if node in nodes])
        for nodes in (outlook.replaced, outlook.resized, outlook.added)
    )
    name = pool.removeprefix("node_pools.") if "." in pool else CONTROL_PLANE
    removed = listed([node for node in outlook.removed if node.rpartition("-")[0] == name])
    if setting == "k3s_version" and outlook.is_upgrade:
        return Effect("", "this upgrades k3s and restarts it on {nodes} in turn, which cannot be undone", True)
    if re.fullmatch(_SHAPES_SERVERS, setting) and replaced:
        return Effect("", f"this replaces {replaced}, which evicts their pods", True)
    if setting == "POOL.server_type" and resized:
        return Effect("", f"this powers {resized} off to resize it", True)
    if setting == "POOL.count" and (removed or added):
        return Effect("", f"this drains and deletes {removed}", True) if removed else Effect("", f"this adds {added}")
    return None


def _evicting(taints: Value | None) -> set[str]:
    evicting = re.findall(r"[^\s\[]+:NoExecute", taints["shown"] if taints else "")
    return {taint for taint in evicting if not taint.startswith(STARTUP_TAINT)}
