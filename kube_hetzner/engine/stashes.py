"""Values that are kept in the stack's state, in `pulumi.Stash` resources, and compared with those of a later run."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from ..errors import Problem, refuse
from .outputs import after
from .scope import Options, Scope
from .sdk import has_engine, value_of

# What to tell a user who wants to change an immutable setting.
DESTROY = "destroy the cluster and build a new one"
REBUILD = "raise generation as well, which rebuilds the cluster from nothing"

IN_PREVIEW_TOO = pulumi.ResourceHookOptions(on_dry_run=True)


def keep(scope: Scope, child: str, value: Input[Any], **options: Unpack[Options]) -> pulumi.Stash:
    """A Stash whose output stays its first value, until a `replacement_trigger` replaces it."""
    options["ignore_changes"] = ["input"]
    return pulumi.Stash(scope.name(child), input=value, opts=scope.options(**options))


def remember(scope: Scope, child: str, value: Input[str], *, secret: bool = False) -> Output[str]:
    """Returns the value of the first run, in every later run."""
    return keep(scope, child, Output.secret(value) if secret else value).output


def remember_once_final(scope: Scope, child: str, value: Output[str], *, may_change: Output[bool]) -> Output[str]:
    """Like `remember`, but a new value replaces the old one for as long as `may_change` has always been true."""
    # Pulumi replaces nothing while the old or the new trigger is None.
    trigger = Output.unsecret(Output.all(value, may_change).apply(lambda known: known[0] if known[1] else None))
    options = scope.options(ignore_changes=["input"], protect=False)
    options = options.merge(ResourceOptions(replacement_trigger=trigger))
    return pulumi.Stash(scope.name(child), input=value, opts=options).output


def remember_checked(scope: Scope, child: str, value: Output[str], check: Callable[[str], None]) -> Output[str]:
    """Like `remember`, for a value that must pass `check` only when it is first stored."""
    if not has_engine():
        kept = remember(scope, child, value)
        return after(kept, kept.apply(check))
    hook = pulumi.ResourceHook(scope.name(child), lambda args: check((args.new_inputs or {})["input"]), IN_PREVIEW_TOO)
    return keep(scope, child, value, hooks=pulumi.ResourceHookBinding(before_create=[hook])).output


def on_change(
    scope: Scope,
    child: str,
    value: Input[Any],
    react: Callable[[Any, Any], None],
    *,
    after: Input[Sequence[Resource]] = (),
) -> pulumi.Stash:
    """Stores the value once `after` is done. If it has changed, first calls `react` with the old and the new one."""

    async def hook(args: pulumi.ResourceHookArgs) -> None:
        stored = [(inputs or {}).get("input") for inputs in (args.old_inputs, args.new_inputs)]
        texts = [await value_of(Output.from_input(each)) for each in stored]  # A secret comes as an output.
        if all(isinstance(text, str) for text in texts):
            react(*(json.loads(str(text)) for text in texts))

    hooks = None
    if has_engine():
        before_update = pulumi.ResourceHook(scope.name(child), hook, IN_PREVIEW_TOO)
        hooks = pulumi.ResourceHookBinding(before_update=[before_update])
    options = scope.options(hooks=hooks, depends_on=list(after) if isinstance(after, Sequence) else after)
    return pulumi.Stash(scope.name(child), input=Output.json_dumps(value, sort_keys=True), opts=options)


def previous_value(scope: Scope, child: str, value: Input[Any], *, after: Sequence[Resource]) -> Output[Any]:
    """Stores the value once `after` is done. Returns the one before, or None if there was none or it was the same."""
    earlier: list[Any] = [None]
    stash = on_change(scope, child, value, lambda old, new: earlier.append(old), after=after)
    return stash.urn.apply(lambda _: earlier[-1])


def forbid_change(
    scope: Scope, child: str, settings: Mapping[str, Any], *, once: Resource | Output[None], remedy: str
) -> Output[None]:
    """Makes these settings immutable, from the run in which `once` is done. Returns the check, to wait for.

    They are stored by their paths. Renaming a path turns its check off, and so does adding one to an existing Stash.
    """

    def compare(values: Sequence[str]) -> None:
        first, now = map(json.loads, values)
        refuse(
            Problem(
                path, f"cannot change on a cluster that exists. Put it back ({_describe(first[path])}), or {remedy}."
            )
            for path in first
            if path in now and now[path] != first[path]
        )

    text = Output.json_dumps(settings)  # A Stash would turn integers into floats.
    return Output.all(keep(scope, child, after(text, once)).output, text).apply(compare)


def _describe(value: object) -> str:
    return "it was not set" if value is None else f"it was {json.dumps(value)}"
