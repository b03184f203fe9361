"""What the project holds, and removing our part of it with no need for Pulumi's state."""

import contextlib
import time

from kube_hetzner.hetzner.api.labels import CLUSTER_LABEL

NAME = "kube-hetzner-live"
# In the order of deletion. Servers come first, as the CCM on them would make a balancer again.
KINDS = ["servers", "load_balancers", "volumes", "firewalls", "networks", "placement_groups", "primary_ips", "ssh_keys"]
NEVER_OURS = {"floating_ips": {}, "certificates": {}, "zones": {}, "images": {"type": "snapshot"}}
PAUSE_SECONDS, ROUNDS = 10, 30


def holdings(api):
    """Pairs of a kind and a resource."""
    filters = {kind: {} for kind in KINDS} | NEVER_OURS
    return [(kind, thing) for kind, wanted in filters.items() for thing in api.all(kind, **wanted)]


def describe(things):
    return "\n".join(f"  {kind[:-1]} {thing['name'] or thing['id']}" for kind, thing in things)


def is_ours(kind, thing):
    marks = [thing["name"] or "", thing["labels"].get(CLUSTER_LABEL, "")]
    return kind in KINDS and any(mark.startswith(NAME) for mark in marks)


def clean_up(api):
    """Ends when it has found nothing twice in a row, as an order of a killed `up` may still be on its way."""
    was_clean = False
    for _ in range(ROUNDS):
        with contextlib.suppress(OSError):
            ours = [pair for pair in holdings(api) if is_ours(*pair)]
            if was_clean and not ours:
                return
            was_clean = not ours
            for kind, thing in ours:
                _delete(api, kind, thing)
        time.sleep(PAUSE_SECONDS)


def _delete(api, kind, thing):
    """What is still in use is refused, and goes in a later round."""
    path = f"{kind}/{thing['id']}"
    with contextlib.suppress(OSError):
        if selectors := [each for each in thing.get("applied_to", []) if each["type"] == "label_selector"]:
            applied = [{field: each[field] for field in ("type", "label_selector")} for each in selectors]
            api.call("POST", f"{path}/actions/remove_from_resources", {"remove_from": applied})
        api.call("DELETE", path)
