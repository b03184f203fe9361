"""Reads what the state holds of a component, before any of its children is registered.

Pulumi shows a program its state only in a state migration. Ours looks, and changes nothing.
"""

import itertools

import pulumi
from pulumi import ResourceOptions

from ..state.stored import StoredState
from .hooks import Hook, bind
from .outputs import wait_for
from .sdk import has_engine

_HOOKS = itertools.count()


class StateReader:
    def __init__(self, name: str) -> None:
        self._name = name
        # A refresh or a destroy with `--run-program` neither migrates the component nor creates it.
        self._stored = StoredState(is_hidden=has_engine())

    def options(self, opts: ResourceOptions | None) -> ResourceOptions | None:
        """Returns the options to register the component with."""
        # The names of hooks must differ, and two components may have one name under different parents.
        name = f"{self._name}-is-new-{next(_HOOKS)}"
        hooks = bind(Hook(name, self._note_creation, ["before_create"], in_preview=True))
        return (
            ResourceOptions.merge(opts, ResourceOptions(state_migrations=[self._look], hooks=hooks)) if hooks else opts
        )

    def read(self, component: pulumi.Resource) -> StoredState:
        """Waits until the component is registered."""
        wait_for(component.urn)
        return self._stored

    def _look(self, args: pulumi.StateMigrationArgs) -> None:
        self._stored = StoredState.from_checkpoint(args.old_state, self._name)

    def _note_creation(self, _: pulumi.ResourceHookArgs) -> None:
        self._stored = StoredState()
