"""Hetzner's limits at the peak of an `up`, when new servers exist beside the servers that they replace."""

from collections.abc import Iterator
from ipaddress import IPv4Address

from ...errors import Caution, Problem
from ...settings.checks.network import MAX_MEMBERS
from ...settings.checks.traffic import BALANCER_LIMITS
from ..api.labels import INGRESS_LABEL, with_generation
from .plan import Plan

# What new accounts are reported to be allowed. No API tells an account's own limits.
NEW_ACCOUNT_SERVERS, NEW_ACCOUNT_ADDRESSES = 5, 8
RAISE_LIMITS = "You can see your limits, and ask for higher ones, in the Hetzner Console under Limits."
PUBLIC_GATEWAY = IPv4Address("172.31.1.1")  # The default route of every server with a public address.
FEW_SERVERS = 3
IN_PARTS = "For a new image or server type, `kube-hetzner replace --outdated` replaces a few at a time."
BY_A_NEW_POOL = (
    "For another change, add a new pool, and move the nodes to it by changing both counts, with an `up` for each."
)


def check_peak(plan: Plan) -> Iterator[Problem]:
    settings, ordered = plan.settings, sum(order.servers for order in plan.orders)
    balancers = settings.api.load_balancer + settings.ingress.load_balancer
    peak = sum(bool(server.private_ips) for server in plan.existing) + ordered + balancers
    if ordered and peak > MAX_MEMBERS:
        fix = "Lower the counts first." if plan.is_rebuild else f"{IN_PARTS} {BY_A_NEW_POOL}"
        yield Problem(
            "generation" if plan.is_rebuild else "node_pools",
            f"old servers go only when the new ones have joined, so there would be {peak} servers and load balancers, "
            f"and a Hetzner network holds {MAX_MEMBERS}. {fix}",
        )
    kind, selected = settings.ingress.load_balancer_type, with_generation("true", settings.generation)
    ordered = sum(order.servers for order in plan.orders if order.pool.ingress)
    if ordered and settings.ingress.load_balancer and kind in BALANCER_LIMITS:
        peak = ordered + sum(server.labels.get(INGRESS_LABEL) == selected for server in plan.existing)
        if peak > (most := BALANCER_LIMITS[kind][0]):
            yield Problem(
                "ingress.load_balancer_type",
                f"old servers go only when the new ones have joined, so there would be {peak} targets, and {kind} "
                f"takes {most}. Use a larger type for this change, or make it in parts. {IN_PARTS} {BY_A_NEW_POOL}",
            )


def check_reserved_address(plan: Plan) -> Iterator[Problem]:
    """Refuses ranges that hold Hetzner's gateway. An existing cluster cannot change them, so it gets a warning."""
    network = plan.settings.network
    for setting, cidr in {"pod_cidr": network.pod_cidr, "service_cidr": network.service_cidr}.items():
        if PUBLIC_GATEWAY in cidr and not network.private_nodes:
            message = f"holds {PUBLIC_GATEWAY}, Hetzner's gateway to the internet, which a node could lose its way to."
            if plan.servers_of(plan.pools[0]):
                yield Caution(f"network.{setting}", f"{message} Only a rebuild with another range fixes that.")
            else:
                yield Problem(f"network.{setting}", f"{message} Use another range, such as a part of 10.0.0.0/8.")


def quota_advice(plan: Plan) -> str | None:
    """Returns advice for the `up` that first takes a cluster past what a new account may have."""
    is_private = plan.settings.network.private_nodes
    had = len(plan.existing)
    servers = had + sum(order.servers for order in plan.orders) + (is_private and not plan.gateway)

    balancers = plan.settings.api.load_balancer + plan.settings.ingress.load_balancer

    def addresses(count: int) -> int:
        """Counts the Primary IPs. IPv4 and IPv6 count as one each, and a load balancer's addresses may count too."""
        return (1 if is_private else 2 * count) + (2 * balancers if count else 0)

    def fits(count: int) -> bool:
        return count <= NEW_ACCOUNT_SERVERS and addresses(count) <= NEW_ACCOUNT_ADDRESSES

    if fits(servers) or not fits(had):
        return None
    return (
        f"This needs {servers} servers and up to {addresses(servers)} Primary IPs. A new Hetzner account may be "
        f"limited to {NEW_ACCOUNT_SERVERS} and {NEW_ACCOUNT_ADDRESSES}, and `up` would then stop half-way. "
        f"{RAISE_LIMITS}"
    )
