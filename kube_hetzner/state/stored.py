"""A component's resources as the last run left them in the state."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

# Pulumi marks a secret in the state with this key.
_SIGNATURE = "4dabf18193072939515e22adb298388d"


@dataclass(frozen=True)
class StoredResource:
    type: str
    name: str
    urn: str = ""
    id: str = ""
    inputs: Mapping[str, Any] = field(default_factory=dict, repr=False)  # Secrets are in plain text here.
    outputs: Mapping[str, Any] = field(default_factory=dict, repr=False)
    trigger: Any = None  # Its resource option `replacement_trigger`.
    is_protected: bool = False
    is_retained: bool = False  # Pulumi forgets it, and does not delete it.
    is_tainted: bool = False  # The next `up` replaces it, whatever its inputs.

    @property
    def kind(self) -> str:
        """Returns the last part of its type, such as `Server`."""
        return self.type.rpartition(":")[2]


@dataclass(frozen=True)
class StoredState:
    """It is empty for a new component. It lacks the resources that were replaced and still await their deletion."""

    resources: Sequence[StoredResource] = ()
    is_hidden: bool = False  # The run is a refresh or a destroy, to which Pulumi does not show the state.

    @classmethod
    def from_checkpoint(cls, entries: Sequence[Mapping[str, Any]], component: str) -> Self:
        """Reads a component's entry, which comes first, and its children's entries.

        If an alias renames the component, its children get the names that they are about to have.
        """
        revealed = json.loads(json.dumps(entries), object_hook=reveal)
        former = logical_name(revealed[0]["urn"])

        def read(entry: Mapping[str, Any]) -> StoredResource:
            name = logical_name(entry["urn"])
            return StoredResource(
                type=entry["type"],
                name=component + name.removeprefix(former) if name.startswith(former) else name,
                urn=entry["urn"],
                id=entry.get("id", ""),
                inputs=entry.get("inputs") or {},
                outputs=entry.get("outputs") or {},
                trigger=entry.get("replacementTrigger"),
                is_protected=bool(entry.get("protect")),
                is_retained=bool(entry.get("retainOnDelete")),
                is_tainted=bool(entry.get("taint") or entry.get("pendingReplacement")),
            )

        return cls([read(entry) for entry in revealed])

    def __bool__(self) -> bool:
        return bool(self.resources)

    def of_kind(self, kind: str) -> list[StoredResource]:
        return [resource for resource in self.resources if resource.kind == kind]

    def get(self, kind: str, name: str) -> StoredResource | None:
        return self._index.get((kind, name))

    def first_value(self, stash: str) -> Any:
        """Returns the value that a Stash was created with, or None if there is no such Stash."""
        return found.outputs.get("output") if (found := self.get("Stash", stash)) else None

    def last_value(self, stash: str) -> Any:
        """Returns the value that a Stash was last given, or None if there is no such Stash."""
        return found.inputs.get("input") if (found := self.get("Stash", stash)) else None

    def last_record(self, stash: str) -> Any:
        """Returns the decoded last value of a Stash that holds JSON text, or None if there is no such Stash."""
        return json.loads(self.last_value(stash) or "null")

    @cached_property
    def _index(self) -> dict[tuple[str, str], StoredResource]:
        return {(resource.kind, resource.name): resource for resource in self.resources}


def reveal(value: dict[str, Any]) -> Any:
    """Puts a secret's value in the place of its wrapper, as an `object_hook` for `json.loads`."""
    is_secret = _SIGNATURE in value and "plaintext" in value
    return json.loads(value["plaintext"], object_hook=reveal) if is_secret else value


def logical_name(urn: str) -> str:
    return urn.rpartition("::")[2]
