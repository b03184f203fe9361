"""Values that are kept in the stack's state, in `pulumi.Stash` resources, for a later run to compare."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from .hooks import Hook, bind
from .scope import Options, Scope
from .sdk import value_of


def keep(scope: Scope, child: str, value: Input[Any], **options: Unpack[Options]) -> pulumi.Stash:
    """Makes a Stash whose output stays its first value."""
    options["ignore_changes"] = ["input"]
    return pulumi.Stash(scope.name(child), input=value, opts=scope.options(**options))


def remember(scope: Scope, child: str, value: Input[str], *, secret: bool = False) -> Output[str]:
    """Returns the value of the first run, in every later run."""
    return keep(scope, child, Output.secret(value) if secret else value).output


def remember_once_final(scope: Scope, child: str, value: str, *, may_change: bool) -> None:
    """Stores the first value. A new value replaces it for as long as `may_change` has always been true."""
    # Pulumi replaces nothing while the old or the new trigger is None.
    options = scope.options(ignore_changes=["input"], protect=False)
    options = options.merge(ResourceOptions(replacement_trigger=value if may_change else None))
    pulumi.Stash(scope.name(child), input=value, opts=options)


def record(scope: Scope, child: str, value: Input[Any], *, after: Input[Sequence[Resource]]) -> pulumi.Stash:
    """Stores the value once `after` is done, where the next run finds it with `StoredState.last_record`."""
    options = scope.options(depends_on=list(after) if isinstance(after, Sequence) else after)
    return pulumi.Stash(scope.name(child), input=Output.json_dumps(value, sort_keys=True), opts=options)


def on_change(scope: Scope, child: str, value: Input[Any], react: Callable[[Any, Any], None]) -> pulumi.Stash:
    """Stores the value as `record` does. If it has changed, `react` is first called with the old and the new value.

    It is for what the gate cannot know: a value from outside the component, or a value that its resources decide.
    """

    async def hook(args: pulumi.ResourceHookArgs) -> None:
        stored = [(inputs or {}).get("input") for inputs in (args.old_inputs, args.new_inputs)]
        texts = [await value_of(Output.from_input(each)) for each in stored]  # A secret comes as an output.
        if all(isinstance(text, str) for text in texts):
            react(*(json.loads(str(text)) for text in texts))

    options = scope.options(hooks=bind(Hook(scope.name(child), hook, ["before_update"], in_preview=True)))
    return pulumi.Stash(scope.name(child), input=Output.json_dumps(value, sort_keys=True), opts=options)
