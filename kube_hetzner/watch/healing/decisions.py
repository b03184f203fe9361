"""What to do about sick nodes, as pure functions. Each round takes at most one step, on one node.

A node is marked out of service only while its server is off, since a pod that still ran there would run twice.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Mapping, NamedTuple

from ..nodes import NodeState, WatchedNode
from ..pauses import BOOT_SECONDS
from ..power import Power
from .ledger import DAY_SECONDS, Deed, HealingLedger, Incident, Phase

SILENT_SECONDS = 180  # A reboot, or a restart of k3s, takes less.
FREEING_SECONDS = 120
POWER_OFF_SECONDS = 60  # By then, a request to power a server off has taken effect, if Hetzner ever got it.
RETRY_SECONDS = 900  # For so long, another try of a step is not told again.
MOST_POWER_CYCLES = 2  # Of one node in a day.
MOST_SICK = 0.2  # Above this share, the cause is more likely the network or Hetzner than the nodes.

_POWER_CYCLE = (Phase.POWERING_OFF, Phase.FREEING, Phase.POWERING_ON, Phase.BOOTING)
_NOT_RUNNING = (Power.OFF, Power.DELETED, Power.FENCED)


class Remedy(Enum):
    """The values are the reasons of the Events."""

    POWER_OFF = "PoweredOff"
    MARK = "MarkedOutOfService"
    RELEASE = "VolumesReleased"  # It does what the mark would, for a node whose Node is gone.
    POWER_ON = "PoweredOn"
    TAKE_BACK = "TakenBack"


@dataclass(frozen=True)
class Situation:
    now: float
    nodes: Sequence[WatchedNode]
    pause: str | None = None
    occupied: Collection[str] = ()  # The nodes that Kubernetes still takes to have a volume, or a pod that can move.
    # These two facts are only gathered for the nodes that `to_ask_about` names.
    power: Mapping[str, Power] = field(default_factory=dict)
    spared_by_etcd: Collection[str] = ()  # The control planes without which etcd is seen to keep its quorum.


class Decision(NamedTuple):
    ledger: HealingLedger
    remedy: Remedy | None = None
    node: WatchedNode | None = None


def why_to_hold_still(nodes: Sequence[WatchedNode], pause: str | None) -> str | None:
    sick = sum(node.is_sick for node in nodes)
    if pause:
        return f"it is paused for {pause}"
    if sick > 1 and sick > MOST_SICK * len(nodes):
        return f"{sick} of {len(nodes)} nodes are sick, so the cause may be the network"
    return None


def to_ask_about(ledger: HealingLedger, situation: Situation) -> list[WatchedNode]:
    """Returns the nodes whose servers decide the next step. All of a project's programs share its hourly requests."""
    if situation.pause:
        return []
    if cycled := _in_a_power_cycle(ledger, situation):
        return [] if ledger.incidents[cycled.name].phase == Phase.BOOTING else [cycled]
    return [] if why_to_hold_still(situation.nodes, None) else _patients(ledger, situation)


def decide(ledger: HealingLedger, situation: Situation) -> Decision:
    ledger = replace(_without_the_recovered(ledger, situation), holding="")
    # This goes on in a pause, as an `up` may be waiting for the node's pods.
    for node in (each for each in situation.nodes if each.is_marked and each.state == NodeState.READY):
        return _act(ledger, situation, node, Remedy.TAKE_BACK, f"{node.machine.key} is Ready, and takes pods again.")

    cycled = _in_a_power_cycle(ledger, situation)
    if cycled and not situation.pause:
        return _go_on(ledger, situation, cycled)
    if reason := why_to_hold_still(situation.nodes, situation.pause):
        # Whoever is at work may just have started a server, so its time to answer begins anew.
        watched = (name for name, each in ledger.incidents.items() if each.phase == Phase.WATCHING)
        return _hold(ledger.without(*watched), reason if any(node.is_sick for node in situation.nodes) else "")

    for node in (each for each in situation.nodes if each.is_sick and each.opts_out):
        ledger = _hold(ledger, f"{node.machine.key} has opted out").ledger
    for node in _patients(ledger, situation):
        decision = _begin(ledger, situation, node)
        if decision.remedy:
            return decision
        ledger = decision.ledger
    return Decision(ledger)


def _without_the_recovered(ledger: HealingLedger, situation: Situation) -> HealingLedger:
    nodes = {node.name: node for node in situation.nodes}

    def is_over(name: str, incident: Incident) -> bool:
        node = nodes.get(name)
        if node is None or node.opts_out:
            return True
        if incident.phase == Phase.POWERING_OFF:  # The node may have woken up just before its power went.
            has_stayed_on = situation.power.get(name) == Power.RUNNING
            return not node.is_sick and has_stayed_on and situation.now > incident.since + POWER_OFF_SECONDS
        return not node.is_sick or (incident.phase == Phase.WATCHING and node.state != NodeState.SILENT)

    return ledger.without(*(name for name, incident in ledger.incidents.items() if is_over(name, incident)))


def _in_a_power_cycle(ledger: HealingLedger, situation: Situation) -> WatchedNode | None:
    cycled = {name for name, each in ledger.incidents.items() if each.phase in _POWER_CYCLE}
    return next((node for node in situation.nodes if node.name in cycled), None)


def _patients(ledger: HealingLedger, situation: Situation) -> list[WatchedNode]:
    """Returns the sick nodes that something could be done for. A dedicated server is not ours to power off."""

    def needs_help(node: WatchedNode) -> bool:
        if node.state == NodeState.MISSING:
            return node.name in situation.occupied
        is_given_up = node.name in ledger.incidents and ledger.incidents[node.name].phase == Phase.STOPPED
        return node.state == NodeState.SILENT and not (node.is_marked or is_given_up)

    return [
        each
        for each in situation.nodes
        if each.is_sick and each.machine.server_id and not each.opts_out
        if needs_help(each)
    ]


def _begin(ledger: HealingLedger, situation: Situation, node: WatchedNode) -> Decision:
    now, key, power = situation.now, node.machine.key, situation.power.get(node.name, Power.UNKNOWN)
    if power in _NOT_RUNNING:
        cause = f"The server of {key} {'has been deleted' if power == Power.DELETED else 'is off'}"
        return _free(ledger.entering(node.name, Phase.MARKED, now), situation, node, cause)
    if power == Power.UNKNOWN:
        return _hold(ledger, f"Hetzner does not tell whether the server of {key} runs")
    if power == Power.BUSY or node.state == NodeState.MISSING:
        return _hold(ledger.without(node.name), f"somebody seems to be at work on {key}")

    incident = ledger.incidents.get(node.name)
    if not incident or incident.phase != Phase.WATCHING:
        ledger = ledger.entering(node.name, Phase.WATCHING, now)
    if node.machine.is_control_plane and node.name not in situation.spared_by_etcd:
        return _hold(ledger, f"etcd would have no quorum without {key}")
    if now < ledger.incidents[node.name].since + SILENT_SECONDS:
        return Decision(ledger)
    if ledger.count(Remedy.POWER_OFF.value, now - DAY_SECONDS, node.name) >= MOST_POWER_CYCLES:
        return _give_up(ledger, situation, node, f"it has failed again after {MOST_POWER_CYCLES} power cycles in a day")
    text = f"{key} has been silent for {SILENT_SECONDS // 60} minutes, so its server is powered off."
    return _act(ledger.entering(node.name, Phase.POWERING_OFF, now), situation, node, Remedy.POWER_OFF, text)


def _go_on(ledger: HealingLedger, situation: Situation, node: WatchedNode) -> Decision:
    """Takes the next step of a power cycle, even if others have fallen sick. The server would else stay off."""
    (phase, since), now, key = ledger.incidents[node.name], situation.now, node.machine.key
    power = situation.power.get(node.name, Power.UNKNOWN)
    if power in (Power.DELETED, Power.FENCED) or node.state == NodeState.MISSING:
        return Decision(ledger.without(node.name))

    if phase == Phase.POWERING_OFF and power == Power.OFF and node.state != NodeState.READY:
        return _free(ledger.entering(node.name, Phase.FREEING, now), situation, node, f"The server of {key} is off")
    if phase in (Phase.FREEING, Phase.POWERING_ON) and power == Power.RUNNING:
        return Decision(ledger.entering(node.name, Phase.BOOTING, now))
    if phase == Phase.FREEING and power == Power.OFF:
        if not node.is_marked:
            return Decision(ledger, Remedy.MARK, node)
        if node.name not in situation.occupied or now > since + FREEING_SECONDS:
            ledger = ledger.entering(node.name, Phase.POWERING_ON, now)
            return _act(ledger, situation, node, Remedy.POWER_ON, f"The server of {key} is powered on again.")

    if now > since + BOOT_SECONDS:
        cause = (
            "it has not come back after a power cycle" if phase == Phase.BOOTING else "its power could not be switched"
        )
        return _give_up(ledger, situation, node, cause)
    # The earlier request has failed, or its leader has died before sending it.
    if phase == Phase.POWERING_ON and power == Power.OFF:
        return Decision(ledger, Remedy.POWER_ON, node)
    is_safe = not node.machine.is_control_plane or node.name in situation.spared_by_etcd
    if phase == Phase.POWERING_OFF and power == Power.RUNNING and node.state == NodeState.SILENT and is_safe:
        reason = why_to_hold_still(situation.nodes, None)
        return _hold(ledger, reason) if reason else Decision(ledger, Remedy.POWER_OFF, node)
    return Decision(ledger)


def _free(ledger: HealingLedger, situation: Situation, node: WatchedNode, cause: str) -> Decision:
    if node.state == NodeState.MISSING:
        return _act(ledger, situation, node, Remedy.RELEASE, f"{cause}, so its pods and volumes move to other nodes.")
    text = f"{cause}, so its node is marked out of service, and its pods and volumes move to other nodes."
    return _act(ledger, situation, node, Remedy.MARK, text)


def _act(ledger: HealingLedger, situation: Situation, node: WatchedNode, remedy: Remedy, text: str) -> Decision:
    last = next((each for each in reversed(ledger.deeds) if each.node == node.name), None)
    # Kubernetes refuses a change of a Node that has just changed, so a step may take several tries.
    if remedy != Remedy.POWER_OFF and last and last.text == text and situation.now < last.time + RETRY_SECONDS:
        return Decision(ledger, remedy, node)
    return Decision(ledger.noting(Deed(situation.now, node.name, remedy.value, text)), remedy, node)


def _give_up(ledger: HealingLedger, situation: Situation, node: WatchedNode, cause: str) -> Decision:
    deed = Deed(situation.now, node.name, "HealingStopped", f"{node.machine.key} is given up, as {cause}.")
    return Decision(ledger.entering(node.name, Phase.STOPPED, situation.now).noting(deed))


def _hold(ledger: HealingLedger, reason: str) -> Decision:
    return Decision(replace(ledger, holding=reason))
