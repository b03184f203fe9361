"""Settings that cannot change once something has been made with them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pulumi import Output, Resource

from .outputs import after
from .scope import Scope
from .stashes import keep

# What to tell a user who wants to change an immutable setting.
DESTROY = "destroy the cluster and build a new one"
REBUILD = "raise generation as well, which rebuilds the cluster from nothing"


@dataclass(frozen=True)
class Frozen:
    """Settings that one Stash keeps by their paths, for the gate to compare with the settings of every later run.

    Renaming a path turns its check off. A Stash never gains a path either, so a new setting needs a new Stash.
    """

    stash: str
    settings: Mapping[str, Any]
    remedy: str

    def store(self, scope: Scope, *, once: Resource | None = None) -> Resource:
        text = Output.json_dumps(self.settings)  # A Stash would turn integers into floats.
        return keep(self._home(scope), self.stash, after(text, once) if once else text)

    def first_values(self, scope: Scope) -> Mapping[str, Any]:
        """Returns the settings as they were first stored, or an empty mapping before then."""
        return dict(json.loads(scope.stored.first_value(self._home(scope).name(self.stash)) or "{}"))

    def _home(self, scope: Scope) -> Scope:
        """Returns the Stash's scope: the generation's if a rebuild can change the settings, and else the cluster's."""
        return scope if self.remedy == REBUILD else replace(scope, generation=0)
