"""`node_setup`: the paths of its files, and its size.

Pulumi's state holds it several times, and a control plane's memory once for each node.
"""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..model import K3sSettings, NodeSetup, Settings
from ..pools import Pool
from .options import REGISTRIES_FILE

KIB = 1024
MAX_SETUP_BYTES = 1024 * KIB  # Of all nodes together.
_OUR_FILES = {
    "/etc/rancher/k3s/config.yaml": "Give its options in k3s_config",
    "/etc/rancher/k3s/token": "Remove it",
    "/etc/rancher/k3s/agent-token": "Remove it",
}


def paths(settings: K3sSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    of_pools = {f"{pool.path}.node_setup": pool.node_setup for pool in pools}
    registries = settings.registries
    has_registries = registries.mirrors or registries.configs or registries.embedded_mirror
    ours = _OUR_FILES | ({REGISTRIES_FILE: "Give its content in the setting registries"} if has_registries else {})
    shared, found = dict.fromkeys(settings.node_setup.files, "node_setup"), {}
    for setting, setup in ({"node_setup": settings.node_setup} | of_pools).items():
        on_a_node = shared | dict.fromkeys(setup.files, setting)
        folders = {file[:end]: file for file in on_a_node for end, letter in enumerate(file) if letter == "/"}
        for file, owner in on_a_node.items():
            if file in ours:
                found[f"{owner}.files.{file}"] = f"is a file that kube-hetzner writes. {ours[file]}."
            elif file in folders:
                found[f"{owner}.files.{file}"] = f"would also be a folder of {folders[file]}. Correct one of the paths."
    return (Problem(path, message) for path, message in found.items())


def size(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Checks the size of the set-up. A pool with no node counts as one node, as the state holds its set-up too."""
    shared = known_bytes(settings.node_setup)
    shares = {"node_setup": sum(shared * max(pool.static_nodes, 1) for pool in pools)}
    shares |= {f"{pool.path}.node_setup": known_bytes(pool.node_setup) * max(pool.static_nodes, 1) for pool in pools}
    return check_size(max(shares, key=shares.__getitem__), sum(shares.values()))


def known_bytes(setup: NodeSetup) -> int:
    texts = [*(file.content for file in setup.files.values()), *setup.commands, *setup.post_commands]
    return sum(len(text.encode()) for text in texts if isinstance(text, str))


def check_size(path: str, total: int) -> Iterator[Problem]:
    if total > MAX_SETUP_BYTES:
        yield Problem(
            path,
            f"takes {total // KIB} KiB when it is counted once for each node, and the limit is "
            f"{MAX_SETUP_BYTES // KIB} KiB, as Pulumi's state holds several copies. Download large files in a command.",
        )
