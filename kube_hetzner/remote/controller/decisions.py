"""The decisions, as pure functions of what is known. Each raises `Wait` where it is not safe to act yet."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from .facts import Health, KubeNode, Member

T = TypeVar("T")


class Wait(Exception):
    """Nothing may be done now, for the reason that it gives the user. The script asks again, up to its time limit."""


def spare_members(up: int, voters: int) -> int:
    """Returns how many more members etcd can lose, when `up` of its voters run. It is negative without a quorum."""
    return up - (voters // 2 + 1)


def is_quorum(up: int, voters: int) -> bool:
    return spare_members(up, voters) >= 0


def survives_a_restart(voters: int) -> bool:
    """Tells whether an etcd of this size, with every member up, keeps its quorum while any member restarts."""
    return is_quorum(voters - 1, voters)


def server_to_join(own_address: str, peers: Mapping[str, Health], *, may_initialize: bool) -> str | None:
    """Returns the address of the control plane to join through, or None to start a new cluster.

    Any sign of k3s on a peer rules a new cluster out, as there would then be two.
    """
    others = {address: health for address, health in peers.items() if address != own_address}
    best = max(others, key=lambda address: others[address], default=None)
    if best and others[best] >= (Health.STARTING if may_initialize else Health.READY):
        return best
    if may_initialize:
        return None
    raise Wait(f"No control plane is ready. These were asked: {', '.join(others) or 'none'}.")


def check_restart(node: str, own: Health, members: Sequence[Member] | None, health: Mapping[str, Health]) -> None:
    """Returns if k3s may restart on this control plane. It counts etcd's members, as a member may have no Node."""
    if members is None and own < Health.READY:
        return  # This control plane serves nobody, and a restart may be its only cure.
    others = [member for member in known(members, "etcd's members") if member.is_voter and member.node != node]
    down = [member.node for member in others if health.get(member.address) != Health.READY]
    keeps_quorum = is_quorum(len(others) - len(down), len(others) + 1)
    has_no_quorum_to_lose = own < Health.READY and len(down) == len(others)
    # With one or two members, any restart pauses the cluster, and there is no better time than when all are ready.
    if down and not keeps_quorum and not has_no_quorum_to_lose:
        raise Wait(f"{' and '.join(down)} does not answer. Start it, replace it, or remove it in an `up` of its own.")


def replacement_to_join_first(
    wanted: Sequence[str], members: Sequence[Member] | None, health: Mapping[str, Health]
) -> str | None:
    """Returns the new control plane that must join before any other restarts, if etcd is a member short until then."""
    members = known(members, "etcd's members")
    down = [member.node for member in members if health.get(member.address) == Health.DOWN]
    if any(node in wanted for node in down):
        return None  # etcd admits nobody now. The step that needs this member will say so.
    # Two are left if an earlier try has removed the dead member, and then failed.
    if not down and len(members) != 2:
        return None
    joined = {member.node for member in members}
    return next((node for node in wanted if node not in joined), None)


def member_to_remove_before_joining(
    node: str, wanted: Collection[str], members: Sequence[Member] | None, health: Mapping[str, Health]
) -> Member | None:
    """Returns a dead, unwanted member, as etcd admits nobody while a member is down. None means the way is clear."""
    others = [member for member in known(members, "etcd's members") if member.node != node]
    down = [member for member in others if health.get(member.address) == Health.DOWN]
    for member in down:
        if member.node not in wanted:
            return member
    if down:
        raise Wait(f"{' and '.join(member.node for member in down)} is down. Start it or replace it.")
    return None


def next_member_to_remove(
    wanted: Collection[str],
    members: Sequence[Member] | None,
    nodes: Sequence[KubeNode] | None,
    health: Mapping[str, Health],
) -> Member | None:
    """Returns the next member to leave, or None if no member is left to remove and none is about to join.

    `health` covers the members and all other control planes that may run, and is older than the list of members.
    """
    members, nodes = known(members, "etcd's members"), known(nodes, "the Nodes")
    foreign = {node.name for node in nodes if not node.is_static}
    ready = {node.name for node in nodes if node.is_ready}

    def is_up(member: Member) -> bool:
        return health.get(member.address, Health.DOWN) > Health.DOWN

    unwanted = [member for member in members if member.node not in wanted and member.node not in foreign]
    if not unwanted:
        _check_none_is_joining(members, nodes, health)
        return None
    # Unhealthy members weigh on the quorum, and leave first. A member that keeps exiting may answer, but not be Ready.
    leaver = min(unwanted, key=lambda member: (is_up(member), member.node in ready, member.name))
    staying = [member for member in members if member.is_voter and member != leaver]
    if leaver.is_voter and not is_quorum(sum(map(is_up, staying)), len(staying)):
        down = " and ".join(member.node for member in staying if not is_up(member)) or "no other member"
        raise Wait(f"Without {leaver.node}, etcd would have no quorum, as {down} is down. Start it or replace it.")
    return leaver


def _check_none_is_joining(members: Sequence[Member], nodes: Sequence[KubeNode], health: Mapping[str, Health]) -> None:
    """Waits while an unwanted server may still be joining, as its deletion would then cost the quorum."""
    accounted_for = {member.address for member in members} | {node.removed_address for node in nodes}
    for address, state in health.items():
        if state == Health.STARTING and address not in accounted_for:
            raise Wait(
                f"k3s runs at {address}, which is no member of etcd and may still be joining. "
                "If that server is no longer wanted, power it off and run pulumi up again."
            )


def nodes_to_remove(
    wanted: Collection[str], template_hashes: Collection[str], nodes: Sequence[KubeNode] | None
) -> list[KubeNode]:
    """Returns our unwanted nodes. An autoscaled node leaves only with its pool, or if the pool needs other servers."""

    def leaves(node: KubeNode) -> bool:
        is_outdated = bool(node.template_hash) and node.template_hash not in template_hashes
        return node.name not in wanted and (node.is_static or is_outdated)

    return [node for node in known(nodes, "the Nodes") if leaves(node)]


def nodes_to_join_again(wanted: Sequence[str], nodes: Sequence[KubeNode] | None) -> list[str]:
    """Returns the wanted nodes whose removal had begun when the edit was undone.

    Pulumi still believes that they have joined.
    """
    intact = {node.name for node in known(nodes, "the Nodes") if not node.is_being_removed}
    return [name for name in wanted if name not in intact]


def member_of(node: str, members: Sequence[Member] | None) -> Member | None:
    return next((member for member in known(members, "etcd's members") if member.node == node), None)


def check_has_left(name: str, members: Sequence[Member] | None, health: Mapping[str, Health]) -> None:
    """Returns once the member has left.

    Before k3s removes the leader, it hands the lead to the first other voter, and gives up if that voter is down.
    """
    members = known(members, "etcd's members")
    if all(member.name != name for member in members):
        return
    others = [member for member in members if member.is_voter and member.name != name]
    if down := [member.node for member in others if health.get(member.address) == Health.DOWN]:
        raise Wait(f"{name} is still a member, and {' and '.join(down)} is down. Start it or replace it first.")
    raise Wait(f"{name} is still a member.")


def known(facts: Sequence[T] | None, what: str) -> Sequence[T]:
    if facts is None:
        raise Wait(f"The query for {what} failed.")
    return facts
