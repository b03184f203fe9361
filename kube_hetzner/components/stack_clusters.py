"""The list of a stack's clusters, for what can be checked or done only once the whole program has run.

A cluster that is renamed, or given another parent, cannot notice that itself, as it finds none of its earlier state.
"""

import asyncio
import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pulumi
from pulumi import Output, Resource

from ..engine.outputs import in_background
from ..engine.scope import Scope
from ..engine.sdk import end_of_program, everything_is_registered, has_crashed, has_engine, is_protected, value_of
from ..engine.stack_config import NAMESPACE, unread_keys
from ..engine.stashes import on_change
from ..errors import Problem, refuse
from ..settings.model import K3sSettings
from ..state.stored import logical_name
from .seal import lift_seal, seal

# A program may block on what a cluster makes, so that it cannot end first. The cluster then waits no longer than this.
SECONDS_FOR_THE_PROGRAM = 10


class Entry(NamedTuple):
    identity: Output[str]  # This id is stored under the component, so it survives a move with an alias.
    scope: Scope
    settings: K3sSettings

    @property
    def is_protected(self) -> bool:
        return self.settings.protect or is_protected(self.scope.parent)


class StackClusters:
    def __init__(self) -> None:
        self.has_read_the_stack = False
        self.seal_links = 0
        self._entries: list[Entry] = []
        self._refusal: Exception | None = None
        self._program = asyncio.current_task() if has_engine() else None
        self._checked = asyncio.ensure_future(self._check()) if has_engine() else None
        if has_engine():
            in_background(self._seal())

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)
        if not entry.is_protected:
            lift_seal(entry.scope, self.seal_links)

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Notes a refusal, so that the refused cluster does not count as removed, and the other clusters wait too."""
        try:
            yield
        except Exception as refusal:
            self._refusal = refusal
            raise

    def verdict(self) -> Output[None] | None:
        """Resolves once the program has ended, with every cluster through the gate and none of them renamed."""

        async def wait(checked: asyncio.Future[None]) -> None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(end_of_program(self._program), SECONDS_FOR_THE_PROGRAM)
                await checked

        return in_background(wait(self._checked)) if self._checked else None

    async def _check(self) -> None:
        await end_of_program(self._program)
        if self._refusal:
            raise self._refusal
        if not self.has_read_the_stack:
            refuse(unread_keys([entry.settings for entry in self._entries]))
        places = {  # Each cluster's URN is stored without the stack and the project at its start.
            str(await value_of(identity)): str(await value_of(scope.parent.urn)).split("::", 2)[2]
            for identity, scope, _ in list(self._entries)
        }
        await value_of(on_change(Scope.of_stack(NAMESPACE), "clusters", places, _compare).urn)

    async def _seal(self) -> None:
        assert self._checked
        await self._checked
        if has_crashed(self._program):  # The seal must stay behind the resources that the program did not come to.
            return
        for entry in (entry for entry in self._entries if entry.is_protected):
            await everything_is_registered()
            seal(entry.scope, self.seal_links)


def stack_clusters() -> StackClusters:
    return _clusters_of(pulumi.runtime.get_root_resource())


@functools.lru_cache(maxsize=64)  # With the Automation API, one process runs the programs of several stacks.
def _clusters_of(stack: Resource | None) -> StackClusters:
    return StackClusters()


def _compare(old: Mapping[str, str], new: Mapping[str, str]) -> None:
    gone, come = (
        [place for each, place in one.items() if each not in other] for one, other in [(old, new), (new, old)]
    )
    refuse(check_moves(gone, come, f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::"))
    for place in gone:
        pulumi.log.warn(
            f"The program has not made the cluster {logical_name(place)}. An `up` that ends so deletes that cluster, "
            "with all that is in Kubernetes."
        )


def check_moves(gone: list[str], come: list[str], urn_prefix: str) -> Iterator[Problem]:
    for place in gone if come else []:
        name = logical_name(place)
        if name in map(logical_name, come):
            fix = f"give it the resource option aliases=[{urn_prefix + place!r}]"
        else:
            fix = f"name it {name} again"
        yield Problem(
            f"the cluster {name}",
            f"has another name or parent, so Pulumi would delete it, with all that is in Kubernetes, and make an empty "
            f"one. To keep it, {fix}. If you do mean that, take it out of the program and run `up` before you add the "
            "new one.",
        )
