"""The control plane from which the steps for the whole cluster run."""

import functools
import socket
from collections.abc import Sequence
from dataclasses import dataclass

import pulumi
from pulumi import Input, Output, Resource
from pulumi_command import remote

from ...engine.outputs import in_background
from ...engine.scope import Scope
from ...engine.sdk import has_engine, value_of
from ...engine.stashes import keep
from ...engine.threads import in_thread
from .. import steps
from ..blueprint import HostLogin, HostStatus
from .node import Node


@dataclass(frozen=True)
class Coordinator:
    """Its steps ignore their connection, so a choice of another control plane runs none of them again."""

    scope: Scope
    name: Input[str]
    login: steps.Target
    prepared: Resource

    def run(
        self,
        script: str,
        desired: steps.Data,
        *,
        context: steps.Data,
        after: steps.Prerequisites,
        with_controller: bool = False,
    ) -> remote.Command:
        step = steps.Step(self.scope, script, script, self.login, with_controller)
        return step.run(desired, context={"name": self.name, **context}, after=[self.prepared, *after])


def index_of_coordinator(statuses: Sequence[HostStatus], *, first_creates_the_cluster: bool) -> int:
    """Picks the first control plane that runs and stays, or else the very first, whose steps say what is wrong."""
    # After a first `up` that failed, the others may run without having joined anything.
    if statuses[0] == "new" and first_creates_the_cluster:
        return 0
    return statuses.index("running") if "running" in statuses else 0


def choose_coordinator(scope: Scope, control_planes: Sequence[Node], init_step: Resource) -> Coordinator:
    first = control_planes[0]
    if len(control_planes) == 1:
        return Coordinator(scope, first.host.name, first.login, first.prepared)

    if first.host.status is None:
        index = in_background(_index_of_first_that_answers([node.login for node in control_planes], init_step))
    else:
        creator = keep(scope, "first-server", first.host.machine_id, protect=False).output
        index = Output.all([node.host.status for node in control_planes], creator, first.host.machine_id).apply(
            lambda known: index_of_coordinator(known[0], first_creates_the_cluster=known[1] == known[2])
        )
    chosen: Output[Node] = index.apply(lambda known: control_planes[known])
    name: Output[str] = chosen.apply(lambda node: node.host.name)
    return Coordinator(scope, name, chosen.apply(lambda node: node.login), first.prepared)


async def _index_of_first_that_answers(logins: Sequence[HostLogin], init_step: Resource) -> int:
    """Dials hosts whose owner cannot say whether they run. A host behind a bastion is not tried, and counts as up."""
    await value_of(init_step.urn)  # In a first `up`, the first host may still be booting until then.
    if pulumi.runtime.is_dry_run() or not has_engine():
        return 0
    for index, login in enumerate(logins):
        address = str(await value_of(Output.from_input(login.address)))
        if login.bastion is not None or await in_thread(functools.partial(_accepts_connections, address, login.port)):
            return index
    return 0


def _accepts_connections(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=steps.DIAL_TIMEOUT_SECONDS).close()
    except OSError:
        return False
    return True
