"""Has a machine that Pulumi dials itself admit the new key."""

import dataclasses

from ...engine.outputs import after
from ...engine.scope import Scope
from .. import steps
from ..blueprint import HostLogin
from ..key_ring import KeyRing


def with_new_key(scope: Scope, machine: str, login: HostLogin, ring: KeyRing | None) -> HostLogin:
    """Returns the login for all later steps. `login` has the key that works, and `machine` names the step."""
    if not ring:
        return login
    step = steps.Step(scope, f"{machine}-admit-key", "swap-key", login)
    admitted = step.run({"key": ring.public_key}, context={"name": machine})
    return dataclasses.replace(login, private_key=after(ring.key, admitted))
