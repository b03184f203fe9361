"""Healing's decisions: by example, and in random worlds in which servers die, people act and requests get lost."""

from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_hetzner.inspection.machines import ClusterMachine
from kube_hetzner.watch.healing import addresses
from kube_hetzner.watch.healing.decisions import Remedy, Situation, decide, to_ask_about
from kube_hetzner.watch.healing.ledger import Deed, HealingLedger, Phase
from kube_hetzner.watch.nodes import NodeState, WatchedNode
from kube_hetzner.watch.power import Power

CYCLE = [Remedy.POWER_OFF, Remedy.MARK, Remedy.POWER_ON, Remedy.TAKE_BACK]


@dataclass
class Server:
    machine: ClusterMachine
    power: Power = Power.RUNNING
    hangs: bool = False
    hangs_for_good: bool = False
    has_node: bool = True
    is_marked: bool = False
    opts_out: bool = False
    has_volume: bool = True
    is_off_by_us: bool = False

    @property
    def works(self):
        return self.power == Power.RUNNING and not (self.hangs or self.hangs_for_good)

    @property
    def node(self):
        state = NodeState.MISSING if not self.has_node else NodeState.READY if self.works else NodeState.SILENT
        return WatchedNode(self.machine, state, self.is_marked and self.has_node, self.opts_out)


class World:
    """It checks at each step what must never happen."""

    def __init__(self, control_planes=3, workers=3):
        roles = ["control-plane"] * control_planes + ["worker"] * workers
        self.servers = [
            Server(ClusterMachine(f"n{n}", f"n{n}", role, None, "", n + 1, "urn")) for n, role in enumerate(roles)
        ]
        self.now, self.ledger, self.done, self.asked = 0, HealingLedger(), [], []
        self.pause, self.hetzner_answers, self.loses_requests = None, True, False
        self.worker = self.servers[-1]

    def has_quorum_without(self, server):
        voters = [each for each in self.servers if each.machine.is_control_plane]
        return 2 * sum(each.works for each in voters if each is not server) > len(voters)

    def run(self, seconds):
        for _ in range(seconds // 10):
            self.step()
        return [remedy for remedy, _ in self.done]

    def step(self):
        self.now += 10
        by_name = {each.machine.name: each for each in self.servers}
        occupied = {name for name, each in by_name.items() if each.has_volume}
        situation = Situation(self.now, [each.node for each in self.servers], self.pause, occupied)
        asked = [node.name for node in to_ask_about(self.ledger, situation)]
        for name in asked:
            is_well = by_name[name].works and by_name[name].has_node
            assert not is_well or self.ledger.incidents[name].phase != Phase.WATCHING
        self.asked += asked
        power = {name: by_name[name].power if self.hetzner_answers else Power.UNKNOWN for name in asked}
        spared = [name for name in asked if self.has_quorum_without(by_name[name])]
        ledger, remedy, node = decide(self.ledger, replace(situation, power=power, spared_by_etcd=spared))
        self.ledger = HealingLedger.read(ledger.as_json())  # Any step may be another leader's.
        cycled = (Phase.POWERING_OFF, Phase.FREEING, Phase.POWERING_ON, Phase.BOOTING)
        assert sum(each.phase in cycled for each in ledger.incidents.values()) <= 1
        for each in self.servers:
            each.has_volume = each.works or (each.has_volume and not each.is_marked)
        if remedy:
            self.check(remedy, by_name[node.name])
            if not self.loses_requests:
                self.carry_out(remedy, by_name[node.name])

    def check(self, remedy, server):
        if remedy == Remedy.TAKE_BACK:
            assert server.works
            return
        assert self.hetzner_answers and not self.pause and not server.opts_out
        if remedy in (Remedy.MARK, Remedy.RELEASE):
            assert server.power in (Power.OFF, Power.DELETED, Power.FENCED)
        elif remedy == Remedy.POWER_ON:
            assert server.power == Power.OFF
            assert any(each.node == server.machine.name and each.kind == "PoweredOff" for each in self.ledger.deeds)
            assert server.is_off_by_us or self.ledger.incidents[server.machine.name].phase == Phase.POWERING_ON
        else:
            sick = sum(not (each.works and each.has_node) for each in self.servers)
            assert not server.works and (sick == 1 or sick <= len(self.servers) / 5)
            assert not server.machine.is_control_plane or self.has_quorum_without(server)

    def carry_out(self, remedy, server):
        self.done.append((remedy, server.machine.name))
        if remedy == Remedy.POWER_OFF:
            server.power, server.hangs, server.is_off_by_us = Power.OFF, False, True
        elif remedy == Remedy.POWER_ON:
            server.power, server.is_off_by_us = Power.RUNNING, False
        elif remedy == Remedy.RELEASE:
            server.has_volume = False
        else:
            server.is_marked = remedy == Remedy.MARK


def test_a_healthy_cluster_asks_hetzner_nothing():
    world = World()
    assert (world.run(600), world.asked, world.ledger) == ([], [], HealingLedger())


@pytest.mark.parametrize("power", [Power.OFF, Power.DELETED, Power.FENCED])
def test_a_server_that_does_not_run_is_marked_at_once_asked_about_once_and_never_powered_on(power):
    world = World()
    world.worker.power = power
    assert world.run(10) == world.run(7200) == [Remedy.MARK]
    assert len(world.asked) == 1


def test_the_volume_of_a_node_that_has_gone_with_its_server_is_released():
    world = World()
    world.worker.power, world.worker.has_node = Power.DELETED, False
    assert world.run(600) == [Remedy.RELEASE]


def test_a_node_that_was_deleted_by_hand_keeps_its_volume_while_its_server_runs():
    world = World()
    world.worker.has_node = False
    assert world.run(3600) == []


def test_a_server_that_hangs_gets_three_minutes_and_then_a_power_cycle():
    world = World()
    world.worker.hangs = True
    assert world.run(180) == []
    assert world.run(60) == CYCLE
    assert ([each.kind for each in world.ledger.deeds], world.ledger.incidents) == ([each.value for each in CYCLE], {})


def test_the_third_failure_in_a_day_stops_it_and_one_on_the_next_day_does_not():
    world = World()
    for _ in range(3):
        world.worker.hangs = True
        world.run(1000)
    assert (world.run(3600), world.ledger.incidents["n5"].phase) == (CYCLE * 2, Phase.STOPPED)
    world.worker.hangs = False
    world.run(86400)
    world.worker.hangs = True
    assert world.run(300) == CYCLE * 3


def test_a_node_that_does_not_come_back_is_given_up_and_stays_marked():
    world = World()
    world.worker.hangs_for_good = True
    assert (world.run(7200), world.ledger.incidents["n5"].phase) == (CYCLE[:3], Phase.STOPPED)


@pytest.mark.parametrize("steps_taken", range(4))
def test_a_step_that_was_noted_and_never_taken_is_taken_later_and_told_once(steps_taken):
    world = World()
    world.worker.hangs = True
    while len(world.done) < steps_taken:
        world.step()
    world.loses_requests = True
    world.run(250)
    world.loses_requests = False
    assert world.run(100) == CYCLE
    assert [each.kind for each in world.ledger.deeds] == [each.value for each in CYCLE]


@pytest.mark.parametrize("has_node", [True, False])
def test_a_step_that_kubernetes_refuses_at_first_is_told_once(has_node):
    world = World()
    world.worker.power, world.worker.has_node, world.loses_requests = Power.DELETED, has_node, True
    world.run(60)
    world.loses_requests = False
    assert len(world.run(60)) == len(world.ledger.deeds) == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda world: setattr(world, "pause", "up"), "it is paused for up"),
        (lambda world: setattr(world, "hetzner_answers", False), "Hetzner does not tell"),
        (lambda world: setattr(world.servers[-2], "hangs", True), "2 of 6 nodes are sick"),
        (lambda world: setattr(world.worker, "opts_out", True), "n5 has opted out"),
        (lambda world: setattr(world.worker, "power", Power.BUSY), "at work on n5"),
    ],
)
def test_it_holds_still_and_says_why(change, reason):
    world = World()
    world.worker.hangs = True
    change(world)
    assert world.run(3600) == []
    assert reason in world.ledger.holding


def test_a_node_that_opts_out_is_not_marked_or_asked_about_even_when_it_is_off():
    world = World()
    world.worker.power, world.worker.opts_out = Power.OFF, True
    assert (world.run(600), world.asked) == ([], [])


def test_after_a_pause_a_silent_node_gets_its_three_minutes_anew():
    world = World()
    world.worker.hangs = True
    world.run(170)
    world.pause = "reboot"
    world.run(600)
    world.pause = None
    assert world.run(170) == []


@pytest.mark.parametrize(("control_planes", "workers", "sick"), [(1, 0, 1), (1, 5, 1), (3, 20, 2)])
def test_a_control_plane_that_the_quorum_needs_stays_on(control_planes, workers, sick):
    world = World(control_planes, workers)
    for each in world.servers[:sick]:
        each.hangs = True
    assert world.run(3600) == []
    assert "no quorum without" in world.ledger.holding


def test_in_a_large_cluster_two_nodes_are_healed_in_turn():
    world = World(workers=20)
    world.servers[-1].hangs = world.servers[-2].hangs = True
    assert world.run(600) == CYCLE * 2


def test_a_dedicated_server_is_left_alone():
    world = World()
    world.worker.machine, world.worker.hangs = replace(world.worker.machine, server_id=None, urn=None), True
    assert (world.run(3600), world.asked) == ([], [])


OF_A_SERVER = st.one_of(
    st.tuples(st.sampled_from(["hangs", "hangs", "hangs_for_good", "has_node", "opts_out"]), st.booleans()),
    st.tuples(st.just("power"), st.sampled_from([each for each in Power if each != Power.UNKNOWN])),
)
OF_THE_WORLD = st.one_of(
    st.tuples(st.sampled_from(["hetzner_answers", "loses_requests"]), st.booleans()),
    st.tuples(st.just("pause"), st.sampled_from([None, "up"])),
)
EVENTS = st.one_of(st.tuples(st.integers(0, 3), OF_A_SERVER), st.tuples(st.none(), OF_THE_WORLD))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from([(1, 3), (3, 1), (3, 9)]), st.lists(st.tuples(EVENTS, st.sampled_from([10, 20, 190, 200, 400]))))
def test_whatever_happens_no_pod_runs_twice_and_nobodys_server_is_switched(size, events):
    world = World(*size)
    for (number, (field, value)), seconds in events:
        setattr(world if number is None else world.servers[number], field, value)
        world.run(seconds)
    for server in world.servers:
        times = [
            each.time for each in world.ledger.deeds if (each.node, each.kind) == (server.machine.name, "PoweredOff")
        ]
        assert len(times) <= 2


def successor(holder, failing, ledger=None, **changes):
    nodes = [each.node._replace(**changes.get(each.machine.name, {})) for each in World(0, 3).servers]
    found = addresses.successor(nodes, holder, failing, ledger or HealingLedger(), now=1000)
    return found and found.name


@pytest.mark.parametrize(
    ("holder", "failing", "changes", "expected"),
    [
        (1, {"n0": 15}, {}, "n1"),
        (None, {"n0": 15}, {}, "n1"),
        (1, {"n0": 15, "n1": 0}, {}, "n2"),
        (1, {"n0": 15}, {"n1": {"is_marked": True}}, "n2"),
        (1, {"n0": 15}, {"n1": {"state": NodeState.SILENT}}, "n2"),
        (1, {"n0": 5}, {}, None),
        (2, {"n0": 15}, {}, None),
        (99, {"n0": 15}, {}, None),
        (None, {}, {}, None),
        (1, {"n0": 15, "n1": 15, "n2": 15}, {}, None),
        (1, {"n0": 15}, {"n0": {"opts_out": True}}, None),
    ],
)
def test_an_address_moves_only_from_a_holder_that_has_failed_to_a_node_that_serves(holder, failing, changes, expected):
    assert successor(holder, failing, **changes) == expected


def test_an_address_that_keeps_moving_stays():
    moves = [Deed(900 + number, "n1", addresses.MOVED, "") for number in range(addresses.MOST_MOVES)]
    assert successor(1, {"n0": 15}, HealingLedger(deeds=moves[1:])) == "n1"
    assert successor(1, {"n0": 15}, HealingLedger(deeds=moves)) is None
