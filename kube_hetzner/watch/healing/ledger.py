"""What healing has seen and done. Each step is noted before it is taken, so that another leader can finish it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from typing import Any, Mapping, NamedTuple, Sequence

DAY_SECONDS = 24 * 3600
MOST_ACTIONS = 50


class Phase(str, Enum):
    WATCHING = "watching"  # The node is silent, and its server runs.
    POWERING_OFF = "powering-off"
    FREEING = "freeing"  # We have powered it off and marked it, and wait for its pods and volumes to go.
    POWERING_ON = "powering-on"
    BOOTING = "booting"
    MARKED = "marked"  # We have marked it, and somebody else has powered it off.
    STOPPED = "stopped"  # We have given it up.


class Incident(NamedTuple):
    phase: Phase
    since: float


class Deed(NamedTuple):
    """Something that healing has done. It becomes an Event, an alert and a line of `status`."""

    time: float
    node: str
    kind: str  # The reason of its Event.
    text: str


@dataclass(frozen=True)
class HealingLedger:
    incidents: Mapping[str, Incident] = field(default_factory=dict)  # By the name of the node.
    deeds: Sequence[Deed] = ()  # Those of the last day, the oldest first.
    holding: str = ""  # Why it does nothing about a sick node.

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> HealingLedger:
        incidents = stored.get("incidents", {}).items()
        return cls(
            incidents={name: Incident(Phase(each["phase"]), each["since"]) for name, each in incidents},
            deeds=tuple(Deed(**each) for each in stored.get("deeds", [])),
            holding=stored.get("holding", ""),
        )

    def as_json(self) -> dict[str, Any]:
        incidents = {name: each._asdict() for name, each in self.incidents.items()}
        return {**asdict(self), "incidents": incidents, "deeds": [each._asdict() for each in self.deeds]}

    def entering(self, node: str, phase: Phase, now: float) -> HealingLedger:
        return replace(self, incidents={**self.incidents, node: Incident(phase, now)})

    def without(self, *nodes: str) -> HealingLedger:
        return replace(self, incidents={name: each for name, each in self.incidents.items() if name not in nodes})

    def noting(self, deed: Deed) -> HealingLedger:
        """Adds a deed. Its time is after that of all others, by which the alerts know what they have told."""
        time = max([deed.time, *(each.time + 0.001 for each in self.deeds)])
        recent = [each for each in self.deeds if each.time > time - DAY_SECONDS]
        return replace(self, deeds=(*recent, deed._replace(time=time))[-MOST_ACTIONS:])

    def count(self, kind: str, since: float, node: str | None = None) -> int:
        return sum(each.kind == kind and each.time > since and node in (None, each.node) for each in self.deeds)
