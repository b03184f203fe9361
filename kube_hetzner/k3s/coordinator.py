"""The control plane from which the steps for the whole cluster run."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pulumi import Input, Output, Resource
from pulumi_command import remote

from ..engine.scope import Scope
from ..engine.sdk import value_of
from ..engine.stashes import keep
from . import steps
from .blueprint import HostStatus, Login
from .node import Node


@dataclass(frozen=True)
class Coordinator:
    """Its steps ignore their connection, so a choice of another control plane runs none of them again."""

    scope: Scope
    name: Input[str]
    login: Login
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
    """The first control plane that runs and stays. With none, it is the first, whose steps then say what is wrong."""
    # After a first `up` that failed, the others may run without having joined anything.
    if statuses[0] == "new" and first_creates_the_cluster:
        return 0
    return statuses.index("running") if "running" in statuses else 0


def choose_coordinator(scope: Scope, control_planes: Sequence[Node]) -> Coordinator:
    first, statuses = control_planes[0], [node.host.status for node in control_planes]
    if len(control_planes) == 1 or first.host.status is None:
        return Coordinator(scope, first.host.name, first.login, first.prepared)

    creator = keep(scope, "first-server", first.host.machine_id, protect=False).output
    index: Output[int] = Output.all(statuses, creator, first.host.machine_id).apply(
        lambda known: index_of_coordinator(known[0], first_creates_the_cluster=known[1] == known[2])
    )

    def of_the_chosen(part: Callable[[Node], Input[str]]) -> Output[str]:
        return index.apply(lambda known: part(control_planes[known]))

    async def outage() -> str | None:
        find_outage = control_planes[await value_of(index) or 0].login.outage
        return await find_outage() if find_outage else None

    login = dataclasses.replace(
        first.login,
        address=of_the_chosen(lambda node: node.login.address),
        host_key=of_the_chosen(lambda node: node.login.host_key),
        outage=outage,
    )
    return Coordinator(scope, of_the_chosen(lambda node: node.host.name), login, first.prepared)
