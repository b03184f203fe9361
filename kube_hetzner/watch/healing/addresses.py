"""Where a Floating IP should go when its holder stops serving, as a pure function. It never goes back by itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..nodes import NodeState, WatchedNode
from .ledger import HealingLedger

FAILING_SECONDS = 12  # It takes three failed checks in a row.
MOVED = "FloatingIpMoved"
MOST_MOVES, MOVES_SECONDS = 6, 3600  # If so many moves have not helped, the fault is not in one node.


def failed_nodes(failing_for: Mapping[str, float]) -> set[str]:
    """Returns the nodes that have stopped serving. `failing_for` has the seconds since each first failed a check."""
    return {name for name, seconds in failing_for.items() if seconds >= FAILING_SECONDS}


def successor(
    candidates: Sequence[WatchedNode],
    holder: int | None,
    failing_for: Mapping[str, float],
    ledger: HealingLedger,
    now: float,
) -> WatchedNode | None:
    """Returns the node that takes the address from the server `holder`, or None if the address stays.

    An address on any other server was put there by somebody. One on no server has lost its server to a deletion.
    """
    failed = [node for node in candidates if node.name in failed_nodes(failing_for) and not node.opts_out]
    if not any(holder in (None, node.machine.server_id) for node in failed):
        return None
    if ledger.count(MOVED, now - MOVES_SECONDS) >= MOST_MOVES:
        return None
    serving = (node for node in candidates if node.name not in failing_for and node.state == NodeState.READY)
    return next((node for node in serving if not (node.is_marked or node.opts_out)), None)
