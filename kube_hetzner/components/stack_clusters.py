"""The list of a stack's clusters, which notices that one has been renamed or given another parent.

Such a cluster cannot notice that itself, because it finds none of its earlier state.
"""

import asyncio
import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pulumi
from pulumi import Output, Resource

from ..engine.outputs import in_background
from ..engine.scope import Scope
from ..engine.sdk import end_of_program, has_engine, value_of
from ..engine.stack_config import NAMESPACE, unread_keys
from ..engine.stashes import on_change, remember_checked
from ..errors import Problem, refuse
from ..settings.section import Section


class Entry(NamedTuple):
    identity: Output[str]  # This id is stored under the component, so it survives a move with an alias.
    component: Resource
    settings: Section


class StackClusters:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.has_read_the_stack = False
        self._is_whole = True
        if has_engine():
            in_background(self._close(asyncio.current_task()))

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Notes a refusal of settings, so that the refused cluster is not mistaken for a removed one."""
        try:
            yield
        except Exception:
            self._is_whole = False
            raise

    async def _close(self, program: asyncio.Task[Any] | None) -> None:
        await end_of_program(program)
        if not self._is_whole:
            return
        scope = Scope.of_stack(NAMESPACE)
        if not self.has_read_the_stack and (unread := [*unread_keys([entry.settings for entry in self.entries])]):
            # A hook's refusal stops the engine at once. An exception here would wait for all that is under way.
            remember_checked(scope, "unread-keys", Output.from_input(""), lambda _: refuse(unread))
        places = {  # Each cluster's URN is stored without the stack and the project at its start.
            str(await value_of(identity)): str(await value_of(component.urn)).split("::", 2)[2]
            for identity, component, _ in list(self.entries)
        }
        on_change(scope, "clusters", places, _compare)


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
            f"The program has not made the cluster {_name(place)}. An `up` that ends so deletes that cluster, with all "
            "that is in Kubernetes."
        )


def check_moves(gone: list[str], come: list[str], urn_prefix: str) -> Iterator[Problem]:
    for place in gone if come else []:
        name = _name(place)
        if name in map(_name, come):
            fix = f"give it the resource option aliases=[{urn_prefix + place!r}]"
        else:
            fix = f"name it {name} again"
        yield Problem(
            f"the cluster {name}",
            f"has another name or parent, so Pulumi would delete it, with all that is in Kubernetes, and make an empty "
            f"one. To keep it, {fix}. If you do mean that, take it out of the program and run `up` before you add the "
            "new one.",
        )


def _name(place: str) -> str:
    return place.rpartition("::")[2]
