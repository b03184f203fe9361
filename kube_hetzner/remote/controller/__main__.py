"""`python3 -m controller QUESTION [ARGUMENT...]`, in a step's folder, whose `data/` says what is wanted.

It prints the answer, one record to a line. If the answer is to wait, it fails with the reason.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import decisions, local_volumes, observe, removed_apis, spares, waiting_pods, wal
from .facts import Health, Member
from .observe import HERE


def server_to_join(step: str) -> None:
    """Prints nothing if this control plane is to start a new cluster, which only the step `found` may do."""
    own_address, peers = _words("private-network")[0], _words("peers")
    health = observe.health(peer for peer in peers if peer != own_address)
    if address := decisions.server_to_join(own_address, health, may_initialize=step == "found"):
        print(address)


def may_restart(node: str) -> None:
    members = observe.members(HERE)
    health = observe.health([HERE, *(member.address for member in members or [])])
    decisions.check_restart(node, health[HERE], members, health)


def replacement_to_join_first() -> None:
    members = observe.members(HERE)
    if node := decisions.replacement_to_join_first(_words("wanted"), members, _health_of(members)):
        print(node)


def member_to_remove_before_joining(node: str, peer: str) -> None:
    members = observe.members(peer)
    _print_member(decisions.member_to_remove_before_joining(node, _words("wanted"), members, _health_of(members)))


def next_member_to_remove() -> None:
    # The health comes first. A server that starts its API meanwhile is then among the members.
    health = observe.health(_words("peers"))
    members = observe.members(HERE)
    health.update(_health_of([member for member in members or [] if member.address not in health]))
    _print_member(decisions.next_member_to_remove(_words("wanted"), members, observe.nodes(), health))


def nodes_to_remove() -> None:
    for node in decisions.nodes_to_remove(_words("wanted"), _words("editions"), observe.nodes()):
        print(node.name, node.pool or "-", node.ssh)


def nodes_to_join_again() -> None:
    for name in decisions.nodes_to_join_again(_words("wanted"), observe.nodes()):
        print(name)


def member_of(node: str) -> None:
    _print_member(decisions.member_of(node, observe.members(HERE)))


def has_left(member: str, peer: str) -> None:
    members = observe.members(peer)
    others = [each for each in members or [] if each.name != member]
    is_gone = len(others) == len(members or [])
    decisions.check_has_left(member, members, {} if is_gone else _health_of(others))


def claims_that_would_be_lost(*leaving: str) -> None:
    for claim in local_volumes.claims_that_would_be_lost(_volumes(), leaving, _words("disposable-claims")):
        print(claim.node, claim.name)


def claims_to_delete(*leaving: str) -> None:
    for claim in local_volumes.claims_to_delete(_volumes(), leaving, _words("disposable-claims")):
        print(claim.name)


def explain_waiting_pods(*namespaces: str) -> None:
    is_behind_gateway = "way-out" in observe.PRIVATE_NETWORK.read_text("utf-8")
    pods = [
        pod for pod in observe.listed("pods", "--all-namespaces") or [] if pod["metadata"]["namespace"] in namespaces
    ]
    for sentence in waiting_pods.explain(pods, observe.nodes() or [], is_behind_gateway=is_behind_gateway):
        print(sentence)


def edits_for_spares(*deployments: str) -> None:
    things = observe.listed("deployments,poddisruptionbudgets,pods", f"--namespace={spares.NAMESPACE}")
    known, nodes = decisions.known(things, "the add-ons"), decisions.known(observe.nodes(), "the Nodes")
    dns_replicas = int(*_words("dns-replicas")) if spares.COREDNS in deployments else None
    for verb, target, content in spares.edits_for(known, nodes, deployments, dns_replicas):
        print(verb, target, json.dumps(content))


def removed_apis_in_use(minor: str, *files: str) -> None:
    names = {name for file in files for name in removed_apis.in_use(Path(file).read_text("utf-8"), int(minor))}
    if refusal := removed_apis.refusal(names, _words("ignore-removed"), int(minor)):
        print(refusal)


def committed_entries() -> None:
    print(wal.committed_entries())


def _volumes() -> Sequence[Mapping[str, Any]]:
    return decisions.known(observe.listed("persistentvolumes"), "the PersistentVolumes")


def _words(name: str) -> list[str]:
    return Path("data", name).read_text("utf-8").split()


def _health_of(members: Sequence[Member] | None) -> dict[str, Health]:
    return observe.health(member.address for member in members or [])


def _print_member(member: Member | None) -> None:
    if member:
        print(member.name, member.node, member.address)


QUESTIONS: dict[str, Callable[..., None]] = {
    "server-to-join": server_to_join,
    "may-restart": may_restart,
    "replacement-to-join-first": replacement_to_join_first,
    "member-to-remove-before-joining": member_to_remove_before_joining,
    "next-member-to-remove": next_member_to_remove,
    "nodes-to-remove": nodes_to_remove,
    "nodes-to-join-again": nodes_to_join_again,
    "member-of": member_of,
    "has-left": has_left,
    "claims-that-would-be-lost": claims_that_would_be_lost,
    "claims-to-delete": claims_to_delete,
    "explain-waiting-pods": explain_waiting_pods,
    "edits-for-spares": edits_for_spares,
    "removed-apis-in-use": removed_apis_in_use,
    "committed-entries": committed_entries,
}

if __name__ == "__main__":
    try:
        QUESTIONS[sys.argv[1]](*sys.argv[2:])
    except decisions.Wait as reason:
        sys.exit(str(reason))
