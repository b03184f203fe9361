"""The cluster's token: a random token, or the token of the snapshot that the cluster was restored from."""

import secrets

from pulumi import Output, log
from pulumi_command import remote

from ..common import keys
from ..engine.scope import Scope
from ..engine.stashes import remember
from . import steps
from .blueprint import Blueprint


def agent_token(token: str) -> str:
    """Derives the agents' token from the servers' token, so that one secret is enough to restore a snapshot."""
    return keys.derive(token, "agent")


def join_tokens(token: Output[str], cluster_id: Output[str]) -> tuple[steps.Data, steps.Data]:
    """Returns the files that a control plane and a worker join with.

    With the CA's hash in its token, a node makes sure of the cluster before it gives the password.
    """
    agents = token.apply(agent_token)
    for_servers = {"token": Output.concat("K10", cluster_id, "::server:", token), "agent-token": agents}
    return for_servers, {"token": Output.concat("K10", cluster_id, "::node:", agents)}


class Tokens:
    def __init__(self, scope: Scope, blueprint: Blueprint) -> None:
        self._scope, self._restore, self._has_own_machines = scope, blueprint.restore, blueprint.has_own_machines
        # The random token never changes, so it also salts the hashes that might otherwise give a short secret away.
        self.salt = self._random = remember(scope.before_the_verdict(), "k3s-token", secrets.token_hex(32), secret=True)
        self._given = Output.secret(self._restore.k3s_token if self._restore else "")

    @property
    def for_initialization(self) -> steps.Data:
        token = self._given if self._restore else self._random
        return {"token": token, "agent-token": token.apply(agent_token)}

    def once_initialized(self, init_step: remote.Command) -> Output[str]:
        """Returns the token. A given token is kept only once it has opened its snapshot, so a typo can be corrected."""

        def choose(restored: str) -> Output[str] | str:
            if self._restore and not restored:
                way = "Use a new stack and fresh hosts" if self._has_own_machines else "Raise generation"
                log.warn(f"restore: has no effect on a cluster that exists. {way} to rebuild from the snapshot.")
            return restored or self._random

        proven = init_step.stdout.apply(lambda text: self._given if "restored" in (text or "").splitlines() else "")
        return remember(self._scope, "restored-token", proven, secret=True).apply(choose)
