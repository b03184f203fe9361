"""The keys of a cluster whose SSH key is rotated. That takes one `up`, which may be killed at any moment.

1. The new keys are stored, with every earlier key that a machine may still have.
2. The machines that Pulumi dials itself, the control planes and the gateway, admit the new key. All later steps use it,
   and the coordinator tries the earlier keys too.
3. At the end, every machine is opened with the new key, and loses the earlier keys.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
from pulumi import Output

from ..common import keys
from ..engine.scope import Scope
from ..state.names import SSH_KEYS

# Each of these records holds a public key: the newest that has come so far.
ADMITTED, ALONE = "ssh-key-admitted", "ssh-key-alone"


@dataclass(frozen=True)
class KeyRing:
    key: Output[str]
    peer_key: Output[str]
    working_key: Output[str]  # It opens every machine that Pulumi dials, whether or not that has admitted `key`.
    earlier: Sequence[Output[str]]  # The keys that a machine may still have.

    @property
    def public_key(self) -> Output[str]:
        return Output.unsecret(self.key.apply(keys.ssh_public_key))


def open_ring(scope: Scope, first_key: Output[str], generation: int) -> KeyRing | None:
    """Returns None for a cluster that has never rotated its key."""
    stored = scope.stored.last_value(scope.name(SSH_KEYS))
    if not (stored or generation):
        return None
    admitted, alone = (scope.stored.last_record(scope.name(each)) for each in (ADMITTED, ALONE))
    in_use: list[Any] = [first_key]
    if stored:
        in_use = [stored["key"], *([] if alone == keys.ssh_public_key(stored["key"]) else stored["earlier"])]
    if stored and int(stored["generation"]) == generation:
        ring, earlier = stored, in_use[1:]
    else:
        new = {"key": keys.new_ssh_key(), "peer_key": keys.new_ssh_key()}
        ring, earlier = {"generation": generation, **new, "earlier": in_use}, in_use
    # Pulumi has stored the keys by the time that this output resolves.
    kept = pulumi.Stash(scope.name(SSH_KEYS), input=Output.secret(ring), opts=scope.options()).input
    working = next((key for key in in_use if stored and keys.ssh_public_key(key) == admitted), first_key)
    return KeyRing(kept["key"], kept["peer_key"], Output.secret(working), [Output.secret(key) for key in earlier])
