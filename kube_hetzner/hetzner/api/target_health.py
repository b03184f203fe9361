"""What the health checks of Hetzner's load balancers say of their targets."""

from collections.abc import Collection

from .rest import HetznerApi


def unproven_targets(api: HetznerApi, balancers: str, selector: str, servers: Collection[int]) -> list[int]:
    """Returns the servers that fail a check, or await their first, at a load balancer that selects by `selector`.

    `balancers` selects the load balancers. A load balancer with no service yet checks nothing, so no server waits.
    """
    selections = [
        target
        for balancer in api.all("load_balancers", balancers)
        for target in balancer["targets"]
        if balancer["services"] and (target.get("label_selector") or {}).get("selector") == selector
    ]
    healthy = {
        target["server"]["id"]
        for selection in selections
        for target in selection.get("targets") or []
        if {check["status"] for check in target.get("health_status") or []} == {"healthy"}
    }
    return [server for server in servers if selections and server not in healthy]
