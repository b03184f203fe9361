"""How the state says what a kept value was made for, and what a step last ran for: by a digest."""

import re
from collections.abc import Mapping
from typing import Any

from .stored import StoredResource
from .upgrades import digest_in_trigger

DIGEST_VARIABLE = "KUBE_HETZNER_RUNS_FOR"  # A local step has its digest here. A remote step's is its last argument.


def wrap(value: Any, digest: str) -> dict[str, Any]:
    """Returns the input of a Stash that keeps a value."""
    return {"made_for": digest, "value": value}


def unwrap(stashed: Any) -> Any:
    return stashed["value"] if _is_wrapped(stashed) else stashed


def last_digest(stored: StoredResource) -> str | None:
    if _is_wrapped(stored.inputs.get("input")):
        return str(stored.inputs["input"]["made_for"])
    in_the_environment = (stored.inputs.get("environment") or {}).get(DIGEST_VARIABLE)
    return in_the_environment or digest_in(stored.inputs.get("create") or "") or digest_in_trigger(stored)


def digest_in(command: str) -> str:
    """Returns the digest at the end of a remote step's command line. It is empty if there is none."""
    return found[1] if (found := re.search(r" ([0-9a-f]{64})$", command)) else ""


def _is_wrapped(stashed: Any) -> bool:
    return isinstance(stashed, Mapping) and "made_for" in stashed
