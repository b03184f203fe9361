"""The size of `node_setup`. Pulumi's state holds it several times, and a control plane's memory once for each node."""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..model import NodeSetup, Settings
from ..pools import Pool

KIB = 1024
MAX_SETUP_BYTES = 1024 * KIB  # Of all nodes together.


def size(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """A pool with no node counts as one, as the state holds its set-up too."""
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
