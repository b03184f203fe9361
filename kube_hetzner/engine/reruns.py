"""Steps that run again, and values that are made again, only when what they are for changes.

Until then the resource is given its stored inputs, so a newer script or another login changes nothing. A change shows
as an update. A replacement would do too, but would teach the readers of a preview to overlook that word.
"""

from collections.abc import Sequence
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from ..state.kept import last_digest, unwrap, wrap
from .outputs import fingerprint
from .scope import Options, Scope


class Rerun:
    def __init__(self, scope: Scope, kind: str, name: str, desired: Output[Any]) -> None:
        """Takes the digest of `desired`, which is stored in plain text, so the caller salts any short secret."""
        self._scope, self._desired, self._stored = scope, desired, scope.stored.get(kind, name)
        self.digest: Output[str] = Output.unsecret(desired.apply(fingerprint))
        self._sources: list[Output[Any]] = []

    def input(self, field: str, fresh: Input[Any]) -> Output[Any]:
        """Returns the fresh input if the step must run, and else the stored input, which is not marked as secret."""
        stored = self._stored
        last = last_digest(stored) if stored and not stored.is_tainted else None
        if isinstance(fresh, Output):  # The resource depends on what the fresh value does, whichever it is given.
            self._sources.append(fresh.apply(lambda _: None))
        return self.digest.apply(lambda now: stored.inputs.get(field) if stored and now == last else fresh)

    def options(self, after: Sequence[Input[Resource]], **options: Unpack[Options]) -> ResourceOptions:
        # A refresh with `--run-program` stores the options, and must not lose a digest that is only there.
        stored_trigger = self._stored.trigger if self._stored else None
        options["replacement_trigger"] = self._desired if self._scope.stored.is_hidden else stored_trigger
        options["depends_on"] = [*after, *self._sources]
        options["protect"] = False  # Ordinary edits take steps away, also in a protected component.
        return self._scope.options(**options)


def keep_until(
    scope: Scope, child: str, value: Input[Any], desired: Output[Any], *, secret: bool, after: Sequence[Resource] = ()
) -> tuple[Output[Any], pulumi.Stash]:
    """Returns the value from the run in which `desired` last changed, and the Stash that keeps it."""
    rerun = Rerun(scope, "Stash", scope.name(child), desired)
    wrapped = rerun.input("input", Output.all(value, rerun.digest).apply(lambda known: wrap(*known)))
    stash = pulumi.Stash(
        scope.name(child), input=Output.secret(wrapped) if secret else wrapped, opts=rerun.options(after)
    )
    return stash.input.apply(unwrap), stash
