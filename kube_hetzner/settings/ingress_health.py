"""The port of the nodes at which the ingress load balancer checks Traefik.

It is the port of Traefik's own entry point, which closes as soon as Traefik is told to stop. The ports for traffic stay
open for a while longer, so a check of them would notice too late.
"""

import itertools
from collections.abc import Mapping
from typing import Any

from .model import Ingress

USUAL_PORT = 6451  # If the user has taken it, the next free port is used. k3s has none of the next ports.
PORT_IN_THE_POD = 8080


def health_port(ingress: Ingress, users_values: Mapping[str, Any]) -> int | None:
    """Returns the port, or None if `users_values`, the user's values for Traefik's chart, remove the entry point."""
    entry_point = (users_values.get("ports") or {}).get("traefik", {})
    if entry_point is None:
        return None
    if users_values.get("hostNetwork"):  # The chart then demands that the two ports are the same.
        return int(entry_point.get("port", PORT_IN_THE_POD))
    if "hostPort" in entry_point:
        return int(entry_point["hostPort"] or 0) or None
    taken = {*dict(ingress.target_ports).values(), *(extra.port for extra in ingress.extra_ports.values())}
    return next(port for port in itertools.count(USUAL_PORT) if port not in taken)
