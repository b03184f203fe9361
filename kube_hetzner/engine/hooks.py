"""Hooks: our functions that Pulumi's engine calls around an operation on a resource."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from pulumi import ErrorHook, ResourceHook, ResourceHookBinding, ResourceHookOptions

from .sdk import has_engine


class Hook(NamedTuple):
    name: str  # It is stored in users' state, and must be unique in the stack.
    run: Callable[[Any], Any]
    # There is no moment for a deletion, as `destroy` would then need `--run-program`.
    when: Sequence[Literal["before_create", "after_create", "before_update", "after_update", "on_error"]]
    in_preview: bool = False


# Pulumi's mocks call no hook, so under them each hook is kept here by its name, for tests to call.
RECORDED: dict[str, Hook] = {}


def bind(*hooks: Hook, after: ResourceHookBinding | None = None) -> ResourceHookBinding | None:
    """Registers the hooks, and returns the option that runs them in order behind `after`, or None under the mocks."""
    if not has_engine():
        RECORDED.update({hook.name: hook for hook in hooks})
        return None
    binding = copy.copy(after) or ResourceHookBinding()
    for name, run, when, in_preview in hooks:
        options = ResourceHookOptions(on_dry_run=True) if in_preview else None
        registered = ErrorHook(name, run) if "on_error" in when else ResourceHook(name, run, options)
        for moment in when:
            setattr(binding, moment, [*(getattr(binding, moment) or []), registered])
    return binding
