"""Removes what would outlive a cluster, once its servers are gone and before its network goes.

The state holds this file's text, and destroy runs it with any `python3`: use the standard library only.
"""

from __future__ import annotations

import json
import os
import sys
import time
import urllib.error
import urllib.request
from typing import Any

CCM_LABEL = "hcloud-ccm/service-uid"
TRIES = 6


class Api:
    def __init__(self, token: str, endpoint: str | None) -> None:
        self._token = token
        self._endpoint = endpoint or os.environ.get("HCLOUD_ENDPOINT") or "https://api.hetzner.cloud/v1"

    def call(self, method: str, path: str, body: object = None, tries: int = TRIES) -> Any:
        """None if there is no such thing."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self._endpoint}/{path}", data, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=30) as reply:
                return json.loads(reply.read() or "{}")
        except urllib.error.HTTPError as error:
            if error.code == 404:
                return None
            if tries == 1 or error.code not in (409, 423, 429, 502, 503, 504):
                raise OSError(f"Hetzner answered {method} {path} with {error.read().decode()}") from None
        time.sleep(2 ** (TRIES - tries))
        return self.call(method, path, body, tries - 1)

    def all(self, kind: str, selector: str = "") -> list[dict[str, Any]]:
        found, page = [], 1
        while page:
            reply = self.call("GET", f"{kind}?per_page=50&page={page}" + (selector and f"&label_selector={selector}"))
            found += reply[kind]
            page = reply["meta"]["pagination"]["next_page"]
        return found

    def act(self, path: str, body: object) -> None:
        action = self.call("POST", path, body)["action"]
        for _ in range(120):
            if action["status"] != "running":
                return
            time.sleep(0.5)
            action = self.call("GET", f"actions?id={action['id']}")["actions"][0]


def sweep(api: Api, owner: str, network: int) -> None:
    """`owner` is the label, with its value, that only this cluster's resources have."""

    def names(things: list[dict[str, Any]]) -> str:
        return ", ".join(thing["name"] for thing in things)

    def attached(kind: str) -> list[dict[str, Any]]:
        return [thing for thing in api.all(kind) if any(net["network"] == network for net in thing["private_net"])]

    if servers := api.all("servers", owner):
        sys.exit(
            f"Nothing was cleaned up, because these servers of the cluster exist: {names(servers)}.\n"
            "If an interrupted `up` left them out of the state, delete them in the Hetzner Console and destroy again."
        )
    ours = api.all("load_balancers", owner)
    others = [balancer for balancer in attached("load_balancers") if balancer not in ours]
    if foreign := attached("servers") + [balancer for balancer in others if CCM_LABEL not in balancer["labels"]]:
        sys.exit(f"The cluster's network stays, because these use it: {names(foreign)}. Detach them and destroy again.")
    if guarded := [balancer for balancer in ours + others if balancer["protection"]["delete"]]:
        sys.exit(f"These load balancers are protected: {names(guarded)}. Detach or unprotect them and destroy again.")

    # What still has our label by now was made by an `up` that was killed before it could say so.
    leftovers = {kind: api.all(kind, owner) for kind in ("firewalls", "placement_groups", "ssh_keys", "networks")}
    for kind, things in {"load_balancers": ours + others, **leftovers}.items():
        for thing in things:
            if (kind, thing["id"]) != ("networks", network):
                api.call("DELETE", f"{kind}/{thing['id']}")
                print(f"Deleted {thing['name']}")
    if volumes := api.all("volumes", owner):
        print(f"These volumes stay, and Hetzner bills them until you delete them: {names(volumes)}")


if __name__ == "__main__":
    job = json.load(sys.stdin)
    try:
        sweep(Api(job["token"], job.get("endpoint")), job["owner"], int(job["network"]))
    except OSError as error:
        sys.exit(str(error))
