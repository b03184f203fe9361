"""Stops the destroy of a protected cluster before its first deletion.

A destroy runs no program. Pulumi skips a protected resource and what that depends on, and goes on to delete the rest,
but it stops at a deletion that fails. It deletes first what has the longest chain of dependencies. So the seal is a
step whose deletion fails, which is made last and depends on the whole stack.
"""

from dataclasses import replace

import pulumi
from pulumi_command import local

from ..engine.scope import Scope
from ..engine.sdk import whole_stack

SEAL = "protection"
# A plugin ends before the resources of the user's program are made. Its seal ends a chain that is longer than theirs.
LINKS_IN_A_PLUGIN = 20
_REFUSAL = (
    "This cluster is protected, so nothing was deleted. To delete it, first take protect out and run `pulumi up`."
)


def seal(scope: Scope, links: int) -> None:
    """Makes the seal. Call it once all other resources are registered."""
    _make_chain(scope, links, delete="protected")


def lift_seal(scope: Scope, links: int) -> None:
    """Keeps a seal that exists, with nothing to run. To delete it in this run would run what it has stored."""
    if scope.stored.get("Command", scope.name(SEAL)) or scope.stored.get("Stash", scope.name(f"{SEAL}-0")):
        _make_chain(scope, links, delete=None)


def _make_chain(scope: Scope, links: int, *, delete: str | None) -> None:
    """Makes the chain. Only its start is the component's child, as a plugin's dependents wait for every child."""
    last = whole_stack()
    for number in range(links):
        last = pulumi.Stash(
            scope.name(f"{SEAL}-{number}"), input="", opts=scope.options(depends_on=[last], protect=False)
        )
        scope = replace(scope, parent=Scope.of_stack(scope.cluster).parent)
    local.Command(
        scope.name(SEAL),
        interpreter=["sh", "-c", "cat >&2; exit 1"],
        delete=delete,
        stdin=_REFUSAL,
        opts=scope.options(depends_on=[last], protect=False),
    )
