"""Refuses a run whose token or state does not match the cluster that runs."""

from collections.abc import Iterator

from ...errors import Caution, Problem
from ...hetzner.planning.inventory import Server
from ...hetzner.servers.orphans import find_orphans
from ..facts import Facts
from .outages import START_ANEW


def check_token(facts: Facts) -> Iterator[Problem]:
    """Refuses a token that sees no server. Once it was stored, a refresh would drop every server from the state."""
    if facts.lookups.is_another_project:
        yield Problem(
            "hcloud_token",
            "belongs to another Hetzner project than the one that this cluster runs in. Use a token of the cluster's "
            "project. If you mean to move the cluster, destroy it first. If all that the cluster had at Hetzner has "
            f"been deleted, {START_ANEW}.",
        )
    elif facts.plan.inventory.is_known and facts.servers.kept and not facts.plan.existing:
        yield Problem(
            "the cluster",
            f"Hetzner has none of its servers ({', '.join(facts.servers.kept)}). If they have been deleted, "
            f"{START_ANEW}, or run `pulumi destroy --refresh`.",
        )


def check_state(facts: Facts) -> Iterator[Problem]:
    """Refuses a state that lacks a node's server. Pulumi would buy another, and `membership` would drain the node."""

    def is_a_node(server: Server) -> bool:
        if facts.contents.is_known:
            return server.name in facts.contents.nodes
        # A public server is attached to the network only after Pulumi has recorded it.
        return bool(server.private_ips) and not facts.settings.network.private_nodes

    orphans = [*find_orphans(facts.scope, facts.plan)] if facts.scope.stored else []
    nodes = [server for server, may_await_deletion in orphans if is_a_node(server) and not may_await_deletion]
    if nodes:
        yield Problem(
            "the state",
            f"lacks these servers of the cluster: {', '.join(orphan.server.name for orphan in orphans)}. It is older "
            "than the cluster, or a refresh with another project's token has emptied it. Import the state that has "
            "them, with `pulumi stack import`. If there is none, drain them and delete them in the Hetzner Console.",
        )
    elif orphans:
        yield Caution(
            "",
            f"An earlier `up` left these servers behind: {', '.join(orphan.server.name for orphan in orphans)}. They "
            "bill. Delete any that is still there after this run, in the Hetzner Console.",
        )
