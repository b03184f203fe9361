"""How a component names its children, and keeps values in the stack's state."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from .errors import Problem, refuse

T = TypeVar("T")


@dataclass(frozen=True)
class Scope:
    """A place to make resources in. Logical names are stored in users' state: never change one without an alias."""

    cluster: str
    parent: Resource
    provider: pulumi.ProviderResource | None = None

    def name(self, child: str) -> str:
        return f"{self.cluster}-{child}"

    def options(self, **options: Any) -> ResourceOptions:
        return ResourceOptions(parent=self.parent, provider=self.provider, **options)

    def stash(self, child: str, value: Input[Any], **options: Any) -> pulumi.Stash:
        opts = ResourceOptions(parent=self.parent, ignore_changes=["input"], **options)
        return pulumi.Stash(self.name(child), input=value, opts=opts)

    def remember(self, child: str, value: str, *, secret: bool = False) -> Output[str]:
        """The value that was given first, on every later run."""
        return self.stash(child, Output.secret(value) if secret else value).output

    def freeze(self, child: str, settings: Mapping[str, Any], *, once: Sequence[Resource] = ()) -> Output[None]:
        """Refuses a change of these settings, given by path, from the run that creates `once` onward."""

        def compare(values: Sequence[str]) -> None:
            first, now = map(json.loads, values)
            refuse(
                Problem(
                    path,
                    f"cannot change on a cluster that exists. Put it back ({_describe(first[path])}), "
                    "or destroy the cluster and build a new one.",
                )
                for path in first
                if path in now and now[path] != first[path]
            )

        text = Output.json_dumps(settings)  # A Stash would turn integers into floats.
        return Output.all(self.stash(child, text, depends_on=list(once)).output, text).apply(compare)


def _describe(value: object) -> str:
    return "it was not set" if value is None else f"it was {json.dumps(value)}"


def after(value: Input[T], *others: Resource | Output[Any]) -> Output[T]:
    """The value, held back until the others are done. A resource's URN is known in every preview, unlike its id."""
    waits = [other if isinstance(other, Output) else other.urn for other in others]
    done = Output.unsecret(Output.all(*waits))
    return done.apply(lambda _: value)
