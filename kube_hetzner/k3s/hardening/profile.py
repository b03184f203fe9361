"""Which profile a cluster has."""

from typing import NamedTuple

from pulumi import Resource

from ...common.names import CONTROL_PLANE
from ...engine.scope import Scope
from ...engine.stashes import keep
from ...settings.hardening import NONE, STANDARD
from ...settings.model import K3sSettings
from ...state.names import CONFIG, DEFAULT_HARDENING


class Hardening(NamedTuple):
    profile: str
    default: Resource  # It must be stored before any pool's configuration, or the cluster would seem an older one.


def choose_hardening(scope: Scope, settings: K3sSettings) -> Hardening:
    """Takes the profile that is named. A cluster from before the profiles gets none unasked, as one restarts k3s."""
    may_be_older = scope.stored.is_hidden or scope.stored.get("Stash", scope.name(f"{CONTROL_PLANE}-{CONFIG}"))
    default = scope.stored.first_value(scope.name(DEFAULT_HARDENING)) or (NONE if may_be_older else STANDARD)
    return Hardening(settings.hardening or default, keep(scope, DEFAULT_HARDENING, default))
