"""What we ask Hetzner to do to a server directly, because the provider has no resource for it."""

from collections.abc import Sequence
from typing import Any

from .api import Api


def leave_placement_groups(api: Api, servers: Sequence[int]) -> None:
    for server in servers:
        if _read(api, server).get("placement_group"):
            api.act(f"servers/{server}/actions/remove_from_placement_group", {})


def power_on(api: Api, server: str) -> None:
    """The provider cuts the power for a resize, and leaves it off if that fails."""
    if _read(api, server).get("status") == "off":
        api.act(f"servers/{server}/actions/poweron", {})


def _read(api: Api, server: int | str) -> dict[str, Any]:
    """Hetzner's record of the server, which is empty if it has been deleted."""
    record: dict[str, Any] = (api.call("GET", f"servers/{server}") or {}).get("server", {})
    return record
