"""Where each object of the manifests came from, which is noted in the state before any of them is applied.

Pulumi does not record the creation in which it is killed. This note tells that object from one of somebody else's.
"""

import enum
from collections.abc import Mapping

from pulumi import Resource

from ...engine.scope import Scope
from ...engine.stashes import record
from ...settings.values.manifests import Identity

_STASH = "manifests-origins"


class Origin(enum.StrEnum):
    CREATED = "created"
    ADOPTED = "adopted"  # It is ours but may exist already, as a killed `up` or one of our charts has made it.
    TAKEN_OVER = "taken over"  # Somebody else has made it, so we never delete it.


def note_origins(scope: Scope, origins: Mapping[Identity, Origin]) -> Resource:
    return record(scope, _STASH, {"/".join(identity): str(origin) for identity, origin in origins.items()}, after=[])


def noted_origins(scope: Scope) -> dict[Identity, Origin]:
    noted = scope.stored.last_record(scope.name(_STASH)) or {}
    return {Identity(*key.split("/")): Origin(origin) for key, origin in noted.items()}
