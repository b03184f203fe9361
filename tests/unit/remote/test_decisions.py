"""The decisions that can cost etcd its quorum."""

import ast
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_hetzner.remote import archives
from kube_hetzner.remote.controller import decisions, observe
from kube_hetzner.remote.controller.decisions import Wait
from kube_hetzner.remote.controller.facts import Health, KubeNode, Member
from tests.archives import SCRIPTS

DOWN, STARTING, API_STARTED, READY = Health
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def members_of(names):
    """Each letter is a node, and its own address."""
    return [Member(f"{name}-1234", name, name) for name in names]


def health_of(names):
    """A capital letter is a node that is down."""
    return {name.lower(): DOWN if name.isupper() else READY for name in names}


def outcome(decide, *arguments, **options):
    try:
        answer = decide(*arguments, **options)
    except Wait:
        return "wait"
    return answer.node if isinstance(answer, Member) else answer


@pytest.mark.parametrize(
    ("peers", "first_step", "later"),
    [
        ({}, None, "wait"),
        ({"me": READY}, None, "wait"),
        ({"b": DOWN}, None, "wait"),
        ({"b": STARTING}, "b", "wait"),
        ({"b": API_STARTED, "c": READY, "d": READY}, "c", "c"),
    ],
)
def test_a_cluster_is_created_only_by_the_first_step_and_only_if_no_peer_shows_life(peers, first_step, later):
    assert outcome(decisions.server_to_join, "me", peers, may_initialize=True) == first_step
    assert outcome(decisions.server_to_join, "me", peers, may_initialize=False) == later


@pytest.mark.parametrize(
    ("cluster", "may_restart"),
    [
        *((cluster, True) for cluster in ("a", "ab", "abc", "abcd", "abcdE", "Abc", "ABC", "A")),
        *((cluster, False) for cluster in ("aB", "abC", "abcD", "abcDE", "AbC")),
    ],
)
def test_the_first_restarts_only_if_that_costs_no_quorum(cluster, may_restart):
    health = health_of(cluster)
    answer = outcome(decisions.check_restart, "a", health["a"], members_of(health), health)
    assert answer == (None if may_restart else "wait")


def test_a_learner_that_is_down_does_not_stop_a_restart():
    members = [*members_of("a"), Member("b-1", "b", "b", is_voter=False)]
    assert outcome(decisions.check_restart, "a", READY, members, health_of("aB")) is None


def test_a_control_plane_that_is_broken_may_restart_without_the_list_of_members():
    assert [outcome(decisions.check_restart, "a", own, None, {}) for own in (DOWN, READY)] == [None, "wait"]


@pytest.mark.parametrize(
    ("cluster", "wanted", "answer"),
    [
        ("Abc", "nbc", "n"),
        ("bc", "nbc", "n"),
        ("ABcde", "nmcde", "n"),
        ("abc", "nbc", None),
        ("a", "anm", None),
        ("Abc", "b", None),
        ("ABcde", "nbcde", None),
    ],
)
def test_a_replacement_joins_before_any_restart_only_if_etcd_is_a_member_short_and_can_admit_it(
    cluster, wanted, answer
):
    health = health_of(cluster)
    assert outcome(decisions.replacement_to_join_first, [*wanted], members_of(health), health) == answer


@pytest.mark.parametrize(
    ("cluster", "wanted", "answer"),
    [("abc", "new", None), ("abC", "ab", "c"), ("abC", "abc", "wait"), ("abcDE", "abcd", "e"), ("abN", "abn", None)],
)
def test_before_a_join_only_a_member_that_is_dead_and_unwanted_is_removed(cluster, wanted, answer):
    health = health_of(cluster)
    assert outcome(decisions.member_to_remove_before_joining, "n", [*wanted], members_of(health), health) == answer


@pytest.mark.parametrize(
    ("cluster", "wanted", "answer"),
    [("abc", "abc", None), ("abc", "a", "b"), ("abC", "a", "c"), ("aBc", "ab", "wait"), ("a", "", "wait")],
)
def test_the_dead_leave_first_and_no_removal_costs_the_quorum(cluster, wanted, answer):
    health = health_of(cluster)
    nodes = [KubeNode(name) for name in health]
    assert outcome(decisions.next_member_to_remove, [*wanted], members_of(health), nodes, health) == answer


def test_a_member_that_keeps_exiting_leaves_before_a_healthy_one_and_somebody_elses_stays():
    members, health = members_of("abcd"), health_of("abcd")
    nodes = [KubeNode("a"), KubeNode("b"), KubeNode("d", is_ready=False, is_static=False)]
    assert outcome(decisions.next_member_to_remove, ["a"], members, nodes, health) == "c"
    assert outcome(decisions.next_member_to_remove, [*"abc"], members, nodes, health) is None


@pytest.mark.parametrize(
    ("state", "removed_address", "answer"),
    [(STARTING, "", "wait"), (STARTING, "b", None), (API_STARTED, "", None), (DOWN, "", None)],
)
def test_no_server_goes_while_it_may_still_become_a_member(state, removed_address, answer):
    nodes, health = [KubeNode("a"), KubeNode("b", removed_address=removed_address)], {"a": READY, "b": state}
    assert outcome(decisions.next_member_to_remove, ["a"], members_of("a"), nodes, health) == answer


def test_only_our_own_unwanted_nodes_leave():
    nodes = [KubeNode("wanted"), KubeNode("dropped"), KubeNode("theirs", is_static=False)]
    nodes += [KubeNode(name, is_static=False, template_hash=name) for name in ("current", "outdated")]
    assert [node.name for node in decisions.nodes_to_remove(["wanted"], ["current"], nodes)] == ["dropped", "outdated"]


def test_a_wanted_node_whose_removal_has_begun_joins_again():
    assert decisions.nodes_to_join_again([*"abc"], [KubeNode("a"), KubeNode("b", is_being_removed=True)]) == ["b", "c"]


@pytest.mark.parametrize(
    ("decide", "arguments"),
    [
        (decisions.next_member_to_remove, (["a"], None, [], health_of("ab"))),
        (decisions.next_member_to_remove, (["a"], members_of("ab"), None, health_of("ab"))),
        (decisions.member_to_remove_before_joining, ("n", [], None, {})),
        (decisions.replacement_to_join_first, (["n"], None, {})),
        (decisions.nodes_to_remove, ([], [], None)),
        (decisions.nodes_to_join_again, (["a"], None)),
        (decisions.member_of, ("a", None)),
        (decisions.check_has_left, ("a-1234", None, {})),
    ],
)
def test_a_failed_query_permits_nothing(decide, arguments):
    assert outcome(decide, *arguments) == "wait"


@seeded
@given(st.data())
def test_whatever_dies_fails_or_is_undone_between_removals_none_costs_the_quorum(data):
    names = "abcdefg"[: data.draw(st.integers(1, 7))]
    members, some = members_of(names), st.sets(st.sampled_from(names))
    for _ in names:
        wanted, down, has_node, answers = (data.draw(each) for each in (some, some, some, st.booleans()))
        health = {name: DOWN if name in down else READY for name in names}
        nodes = [KubeNode(name, is_ready=name not in down) for name in has_node]
        leaver = outcome(decisions.next_member_to_remove, wanted, members if answers else None, nodes, health)
        if leaver in (None, "wait"):
            assert leaver == "wait" or {member.node for member in members} <= wanted
            continue
        members = [member for member in members if member.node != leaver]
        assert answers
        assert leaver not in wanted
        assert 2 * sum(member.node not in down for member in members) > len(members)


@seeded
@given(st.sets(st.sampled_from("abcdefg"), min_size=1), st.sets(st.sampled_from("abcdefg")))
def test_removals_end_with_the_wanted_members_if_those_are_up(wanted, down):
    health = {name: DOWN if name in down - wanted else READY for name in "abcdefg"}
    if 2 * sum(state == READY for state in health.values()) < len(health):
        health = dict.fromkeys(health, READY)  # Without a quorum, nothing can be asked at all.
    members, nodes = members_of(health), [KubeNode(name) for name in health]
    while leaver := decisions.next_member_to_remove(wanted, members, nodes, health):
        members.remove(leaver)
    assert {member.node for member in members} == wanted


def test_members_are_read_in_any_order_of_keys_and_one_that_has_not_started_is_left_out():
    listing = [
        {"peerURLs": ["https://10.0.0.2:2380"], "name": "c-control-plane-0-ab12cd3-0f1e2d3c", "ID": 1},
        {"ID": 2, "name": "b-1a", "isLearner": True, "peerURLs": ["https://10.0.0.3:2380"]},
        {"ID": 3, "peerURLs": ["https://10.0.0.4:2380"], "isLearner": True},
    ]
    assert observe.parse_members({"members": listing}) == [
        Member("c-control-plane-0-ab12cd3-0f1e2d3c", "c-control-plane-0-ab12cd3", "10.0.0.2"),
        Member("b-1a", "b", "10.0.0.3", is_voter=False),
    ]


@pytest.mark.parametrize(
    ("health", "reason"),
    [
        ("abcde", "e-1234 is still a member.$"),
        ("abcdE", "e-1234 is still a member.$"),
        ("Abcde", "and a is down. Start it or replace it first."),
    ],
)
def test_a_removal_that_does_not_end_names_the_staying_member_that_is_down(health, reason):
    with pytest.raises(Wait, match=reason):
        decisions.check_has_left("e-1234", members_of("abcde"), health_of(health))
    decisions.check_has_left("e-1234", members_of("abcd"), health_of(health))


def test_the_controller_is_written_for_the_oldest_python_of_a_node():
    sources = [*Path(archives.__file__).with_name("controller").glob("*.py")]
    assert all(ast.parse(source.read_text(), feature_version=(3, 8)).body for source in sources)
    assert "decisions.py" in {source.name for source in sources}


@pytest.mark.parametrize(("library", "call"), [("nodes", "is_gone a"), ("drain", "cordon a")])
@pytest.mark.parametrize("api_answers", [True, False])
def test_the_scripts_do_not_take_a_failed_query_for_a_node_that_is_gone(library, call, api_answers):
    script = f"source {SCRIPTS}/lib/{library}.sh; kubectl() {{ {str(api_answers).lower()}; }}; {call}"
    assert (subprocess.run(["bash", "-c", script]).returncode == 0) == api_answers
