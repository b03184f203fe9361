"""What we ask Hetzner to do to a server directly, because the provider has no resource for it."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from .labels import PROTECTED_LABEL
from .rest import HetznerApi

SHUTDOWN_SECONDS, SECONDS_BETWEEN_LOOKS = 90, 3


def leave_placement_groups(api: HetznerApi, servers: Sequence[int]) -> None:
    for server in servers:
        if _read(api, server).get("placement_group"):
            api.act(f"servers/{server}/actions/remove_from_placement_group", {})


def set_labels(api: HetznerApi, server: int | str, changes: Mapping[str, str | None]) -> None:
    """Sets labels, and removes a label for None. Hetzner replaces all labels at once, so the rest are read first."""
    if record := _read(api, server):
        labels = {key: value for key, value in {**record["labels"], **changes}.items() if value is not None}
        api.call("PUT", f"servers/{server}", {"labels": labels})


def set_protection(api: HetznerApi, server: int, *, stays: bool) -> None:
    """Protects a server that stays and has our label for protection, and lifts the protection of any other."""
    record = _read(api, server)
    if record and record["protection"]["delete"] != (wanted := stays and PROTECTED_LABEL in record["labels"]):
        api.act(f"servers/{server}/actions/change_protection", {"delete": wanted, "rebuild": wanted})


def shut_down(api: HetznerApi, server: str) -> None:
    """Asks the operating system to shut down, and waits a while. It is no error if the server stays on."""
    if _read(api, server).get("status") != "running":
        return
    api.act(f"servers/{server}/actions/shutdown", {})
    deadline = time.monotonic() + SHUTDOWN_SECONDS
    while _read(api, server).get("status", "off") != "off" and time.monotonic() < deadline:
        time.sleep(SECONDS_BETWEEN_LOOKS)


def power_on(api: HetznerApi, server: str) -> None:
    """Powers the server on if it is off, as the provider leaves it after a failed resize."""
    if _read(api, server).get("status") == "off":
        api.act(f"servers/{server}/actions/poweron", {})


def _read(api: HetznerApi, server: int | str) -> dict[str, Any]:
    """Returns Hetzner's record of the server, which is empty if it has been deleted."""
    record: dict[str, Any] = (api.call("GET", f"servers/{server}") or {}).get("server", {})
    return record
