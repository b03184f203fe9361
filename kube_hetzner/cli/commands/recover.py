"""`recover`: makes one surviving control plane the only member of an etcd that has lost its quorum."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import click

from ...diagnosis.facts import DELETED, OFF, Condition, Survey
from ...inspection.answers import Record
from ...inspection.machines import ClusterMachine, keys_of
from ...remote.controller.decisions import is_quorum
from ...state.names import JOIN, MEMBERS
from ..messages import CommandError, ask_to_go_ahead, say
from ..stack.cluster import StoredCluster, find
from ..stack.ssh import ClusterSsh, open_ssh
from ..stack.watch import pause
from ..survey.cloud import hetzner_api
from ..survey.gathering import THOROUGH, survey
from .replace import refresh_servers

# How long members that could form a quorum get to do so, as after a power cut.
ELECTION_SECONDS = 60
PAUSE_SECONDS = 900
RUN_AGAIN = "No data is lost. When that is repaired, run `kube-hetzner recover` again."


@dataclass(frozen=True)
class Recovery:
    survivor: ClusterMachine
    positions: Mapping[ClusterMachine, int]  # How far each that answers has got in etcd's log.
    answering: Sequence[ClusterMachine]  # The others that answer. They join again, without their data.
    silent: Sequence[Condition]
    deleted: Sequence[ClusterMachine]
    unlisted: Sequence[Record]  # The servers of the control planes that a failed `up` has ordered.


def recover(cluster: StoredCluster, *, survivor: str | None, stays_off: Sequence[str], yes: bool) -> None:
    with open_ssh(cluster.stack) as ssh:
        found = _survey_without_quorum(cluster, ssh)
        plan = make_plan(found, _positions(ssh, found), survivor)
        require_hosts_to_stay_off(plan, stays_off)
        click.echo("\n".join(explain(plan, known_servers=cluster.servers.values())))
        if not yes:
            ask_to_go_ahead()
            refuse_a_quorum(survey(cluster, ssh, THOROUGH, through_peers=True))  # The question may have waited long.

        # It lasts beyond this command, as the other control planes stay down until the next `up`.
        pause(cluster, ssh, "recover", PAUSE_SECONDS)
        # All that can fail for a lock or a token comes before the reset, after which this command refuses to run.
        _mark_for_the_next_up(cluster, plan)
        for machine in plan.answering:
            ssh.run(machine, "fence", failure=RUN_AGAIN)
        if found.cloud:
            silent = [found.cloud.servers[each.machine.server_id] for each in plan.silent if each.machine.server_id]
            for server in [*silent, *plan.unlisted]:
                _fence_at_hetzner(cluster, server)
            refresh_servers(cluster)
        copy = ssh.run(plan.survivor, "reset", failure=RUN_AGAIN).splitlines()[-1]
    click.echo(f"etcd runs on {plan.survivor.key} alone. Its data from before is kept there, in {copy}.")
    click.echo("Now bring the other control planes back. This also applies any pending edit of the stack:")
    click.echo(f"  {cluster.stack.pulumi_command('up')}")


def refuse_a_quorum(found: Survey) -> None:
    if found.has_quorum:
        raise CommandError(
            "etcd has its quorum, so there is nothing to recover. `kube-hetzner status` names any other problem."
        )


def make_plan(found: Survey, positions: Mapping[ClusterMachine, int], chosen: str | None) -> Recovery:
    if found.cloud_error:
        raise CommandError(
            f"the lost control planes cannot be fenced, as Hetzner could not be asked: {found.cloud_error}"
        )
    if not positions:
        raise CommandError(
            "no control plane that holds etcd's data answers over SSH. If one is powered off, start it with "
            "`kube-hetzner reboot NODE`. If all are lost, restore a snapshot: `kube-hetzner snapshots list` shows them."
        )
    control_planes = found.control_planes
    survivor = (
        find(chosen, [each.machine for each in control_planes]) if chosen else max(positions, key=positions.__getitem__)
    )
    if survivor not in positions:
        raise CommandError(f"{survivor.key} does not answer, or holds no data. Choose from {keys_of([*positions])}.")
    others = [each for each in control_planes if each.machine != survivor]
    return Recovery(
        survivor=survivor,
        positions=positions,
        answering=[each.machine for each in others if each.inspection],
        silent=[each for each in others if not each.inspection and each.server != DELETED],
        deleted=[each.machine for each in others if each.server == DELETED],
        unlisted=found.cloud.unlisted_control_planes if found.cloud else [],
    )


def require_hosts_to_stay_off(plan: Recovery, promised: Sequence[str]) -> None:
    """Raises unless the owner has promised to keep off each silent host of a K3sBootstrap, which we cannot fence."""
    hosts = [each.machine for each in plan.silent if each.machine.server_id is None]
    for name in promised:
        if not any(name in (host.key, host.name) for host in hosts):
            raise CommandError(
                f"nothing was changed, as {name} is not a silent control plane of a K3sBootstrap, and --stays-off is "
                "only for those. " + (f"Use it for {keys_of(hosts)}." if hosts else "Leave the option out.")
            )
    if unfenced := [host for host in hosts if not {host.key, host.name} & {*promised}]:
        options = " ".join(f"--stays-off {host.key}" for host in hosts)
        raise CommandError(
            f"nothing was changed, as there is no answer from {keys_of(unfenced)}, and this command cannot power off a "
            "host of a K3sBootstrap. A host that runs with its old data can form a second etcd. Power each one off, "
            "and keep it off until it is installed afresh. Then say so, as --yes alone is not enough: run this "
            f"command again with {options}"
        )


def explain(plan: Recovery, known_servers: Collection[int] = ()) -> Iterator[str]:
    """Yields the lines that describe a recovery. `known_servers` are the ids of the servers in Pulumi's state."""
    survivor = plan.survivor.key
    yield "etcd has lost its quorum. Of its log, the control planes that answer hold:"
    yield from (f"  {machine.key}: {position} entries" for machine, position in plan.positions.items())
    yield "This will:"
    for machine in plan.answering:
        yield f"  - stop k3s on {machine.key}, and set its data aside. The next `up` joins it again."
    for condition in plan.silent:
        key = condition.machine.key
        if condition.machine.urn:
            yield f"  - power off {key}, and take it off the private network. The next `up` replaces it, disk and all."
        else:
            yield f"  - do nothing to {key}, which you keep off. Install it afresh: it must not start with its data."
    for server in plan.unlisted:
        fate = "The next `up` deletes it" if server["id"] in known_servers else "Delete it if the next `up` does not"
        yield (
            f"  - power off {server['name']}, which an unfinished `up` has ordered, and take it off the private "
            f"network. {fate}, disk and all."
        )
    if plan.deleted:
        yield f"  - have Pulumi forget {keys_of(plan.deleted)}. The next `up` orders new servers in their place."
    yield f"  - keep a copy of the data on {survivor}, and make that the only member. Pods keep running."
    yield f"Any write that had not reached {survivor} is lost."
    if off := [each.machine for each in plan.silent if each.server == OFF and each.may_hold_data]:
        yield f"Powering on {keys_of(off)} may bring the quorum back, and that loses nothing."


def _survey_without_quorum(cluster: StoredCluster, ssh: ClusterSsh) -> Survey:
    say("Asking the control planes.")
    deadline = time.monotonic() + ELECTION_SECONDS
    while True:
        found = survey(cluster, ssh, THOROUGH, through_peers=True)
        ready = sum(each.is_ready for each in found.inspections)
        if found.has_quorum and not is_quorum(ready, len(found.control_planes)):
            # While an API server's first check of a lost etcd is under way, it answers with the previous result.
            found = survey(cluster, ssh, THOROUGH, through_peers=True)
        refuse_a_quorum(found)
        running = sum(each.has_joined and each.service in ("active", "activating") for each in found.inspections)
        if not is_quorum(running, len(found.control_planes)) or time.monotonic() > deadline:
            return found
        say("k3s runs on enough of them for a quorum. Waiting to see whether they form one.")
        time.sleep(5)


def _positions(ssh: ClusterSsh, found: Survey) -> dict[ClusterMachine, int]:
    members = [each.machine for each in found.control_planes if each.inspection and each.inspection.has_joined]
    printed = {machine: ssh.run(machine, "position", failure="Nothing was changed.") for machine in members}
    positions = {machine: int(text.splitlines()[-1]) for machine, text in printed.items()}
    return {machine: position for machine, position in positions.items() if position}


def _mark_for_the_next_up(cluster: StoredCluster, plan: Recovery) -> None:
    """Taints the other control planes in the state, so that the next `up` replaces or rejoins them."""
    say("Marking the other control planes in Pulumi's state.")
    joins = [step.urn for machine in plan.answering if (step := cluster.child(f"{machine.key}-{JOIN}"))]
    # Servers are found by their ids, since a failed replacement has given a node's URN to its successor.
    fenced = {each.machine.server_id for each in plan.silent} | {server["id"] for server in plan.unlisted}
    if tainted := [*joins, *(urn for urn, number in cluster.servers.items() if number in fenced)]:
        cluster.stack.pulumi("state", "taint", "--yes", *tainted)
    # A preview counts etcd's quorum among the servers in this Stash. Without it, it counts the servers that stay.
    if members := cluster.child(MEMBERS):
        cluster.stack.pulumi("state", "delete", "--yes", "--force", members.urn)


def _fence_at_hetzner(cluster: StoredCluster, server: Record) -> None:
    """Powers a server off, and detaches it. k3s does not start without the network, so no second cluster can form."""
    say(f"Fencing {server['name']}.")
    api, actions = hetzner_api(cluster), f"servers/{server['id']}/actions"
    if server["status"] != OFF:
        api.act(f"{actions}/poweroff", None)
    network = int(cluster.stack.output("network_id"))
    if any(attachment["network"] == network for attachment in server["private_net"]):
        api.act(f"{actions}/detach_from_network", {"network": network})
