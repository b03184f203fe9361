"""`reboot`: drains, reboots and uncordons nodes, one at a time."""

import contextlib
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

import click

from ...common.names import GATEWAY
from ...diagnosis.facts import DELETED, OFF, Condition, Survey
from ...inspection.answers import Inspection
from ...inspection.machines import ClusterMachine, keys_of
from ...remote.controller.decisions import survives_a_restart
from ...watch.pauses import BOOT_SECONDS
from ..messages import CommandError, say
from ..stack.cluster import StoredCluster, find
from ..stack.ssh import ClusterSsh, NoSshAnswer, open_ssh
from ..stack.unfinished import as_far_as_built
from ..stack.watch import pause, paused
from ..survey.cloud import hetzner_api
from ..survey.gathering import QUICK, THOROUGH, inspect, survey


def reboot_nodes(cluster: StoredCluster, names: Sequence[str], *, drain_timeout: int, force: bool, yes: bool) -> None:
    """Reboots the named nodes, or with no names every node that runs."""
    cluster = as_far_as_built(cluster)
    with open_ssh(cluster.stack) as ssh:
        found = survey(cluster, ssh, THOROUGH)
        chosen = choose(found, names)
        reboots = Reboots(cluster, ssh, drain_timeout, force, yes)
        # Servers that are off go first and together, since each control plane may need the others to become ready.
        off = [each.machine for each in chosen if each.server == OFF]
        longest = drain_timeout + BOOT_SECONDS
        with paused(cluster, ssh, "reboot", seconds=longest):
            if off:
                reboots.power_on(off)
            for index, machine in enumerate(each.machine for each in chosen if each.server != OFF):
                if off or index:
                    pause(cluster, ssh, "reboot", longest)
                    found = survey(cluster, ssh, THOROUGH)
                reboots.reboot(machine, found)


def choose(found: Survey, names: Sequence[str]) -> list[Condition]:
    if not names:
        left_out = [each for each in found.conditions if each.inspection is None]
        if left_out:
            say(f"Leaving out what does not answer: {keys_of([each.machine for each in left_out])}.")
        if len(left_out) == len(found.conditions):
            raise CommandError("no node answers over SSH. `kube-hetzner status` says why.")
        # After the API has been down, Traefik is slow to hear of the pods that a drain stops.
        answering = (each for each in found.conditions if each not in left_out)
        return sorted(answering, key=lambda each: each.machine.is_control_plane)
    conditions = {each.machine: each for each in found.conditions}
    chosen = [conditions[machine] for machine in dict.fromkeys(find(name, [*conditions]) for name in names)]
    for each in chosen:
        if each.server == DELETED or each.is_fenced:
            raise CommandError(
                f"{each.machine.key} is lost to the cluster. Run `kube-hetzner replace {each.machine.key}`."
            )
    return chosen


def check_reboot(condition: Condition, found: Survey, *, force: bool) -> None:
    """Raises unless the machine may go down now."""
    machine, members = condition.machine, found.members
    # With one or two members, any reboot pauses the API, and there is no better time than when all are healthy.
    if members.get(machine.name) and survives_a_restart(len(members)) and found.may_fail == 0:
        down = [each.machine.key for each in found.control_planes if not members.get(each.machine.name, True)]
        raise CommandError(
            f"without {machine.key}, etcd would lose its quorum, as {' and '.join(down) or 'another member'} is down. "
            "Repair that first, as `kube-hetzner status` says."
        )
    if condition.inspection is None and machine.server_id is None:
        raise NoSshAnswer(machine, condition.silence)
    if found.has_quorum and not any(each.inspection for each in found.conditions):
        raise CommandError("the cluster runs, and no node answers over SSH. Check firewall.ssh_sources.")
    if _drainer(found, machine) is None and not (machine.is_control_plane or machine.role == GATEWAY or force):
        raise CommandError(
            f"{machine.key} cannot be drained, as no control plane is ready. Repair that, or add --force."
        )


def confirm_reset(condition: Condition) -> None:
    """Asks before the reset of a silent server, unless Kubernetes has lost it too. It may be healthy."""
    if condition.inspection or condition.is_seen_to_hang:
        return
    doubt = (
        f"{condition.machine.key} does not answer over SSH: {condition.silence} Nothing else says that it hangs, and "
        "the cause may be firewall.ssh_sources or this machine's network. A reset cuts its power."
    )
    if not sys.stdin.isatty():
        raise CommandError(f"{doubt} It was not reset, as there is no terminal to ask on. Add --yes to reset it.")
    say(doubt)
    click.confirm("Reset it?", abort=True)


@dataclass(frozen=True)
class Reboots:
    cluster: StoredCluster
    ssh: ClusterSsh
    drain_timeout: int
    force: bool
    yes: bool

    def power_on(self, machines: Sequence[ClusterMachine]) -> None:
        say(f"Powering on {keys_of(machines)}.")
        for machine in machines:
            hetzner_api(self.cluster).act(f"servers/{machine.server_id}/actions/poweron", None)
        for machine in machines:
            if machine.login:
                self._await_return(machine, None)

    def reboot(self, machine: ClusterMachine, found: Survey) -> None:
        condition = found.of_node(machine.name)
        if condition is None:
            say(f"The autoscaler has taken {machine.key} away meanwhile.")
            return
        check_reboot(condition, found, force=self.force)
        if not self.yes:
            confirm_reset(condition)
        drainer, target = _drainer(found, machine), {"target": machine.name}
        if machine.is_control_plane and not survives_a_restart(len(found.members)):
            say(f"etcd has no member to spare, so the API is down while {machine.key} reboots.")
        # The pods of the only node that is open have nowhere to go, and the last pod of CoreDNS would refuse to.
        has_another = any(not (each.is_down or each.is_cordoned) for each in found.conditions if each is not condition)
        if drainer and condition.node and has_another:
            data = {**target, "drain-timeout": str(self.drain_timeout), **({"drain-force": ""} if self.force else {})}
            advice = "Nothing more was rebooted. Free those pods, raise --drain-timeout, or add --force."
            self.ssh.run(drainer, "evacuate", data, failure=advice)
        stays_cordoned = f"{machine.key} may stay cordoned. When it is repaired, run this command again."
        if condition.inspection:
            self.ssh.run(machine, "reboot", failure=stays_cordoned)
        else:
            say(f"{machine.key} does not answer, so Hetzner resets it.")
            hetzner_api(self.cluster).act(f"servers/{machine.server_id}/actions/reset", None)
        self._await_return(machine, condition.inspection, has_api=drainer is not None or len(found.members) == 1)
        if drainer and condition.node:
            self.ssh.run(drainer, "reopen", target, failure=stays_cordoned)

    def _await_return(self, machine: ClusterMachine, before: Inspection | None, *, has_api: bool = True) -> None:
        say(f"Waiting for {machine.key} to boot.")
        deadline = time.monotonic() + BOOT_SECONDS
        while not self._has_booted(machine, before):
            if time.monotonic() > deadline:
                raise CommandError(
                    f"{machine.key} does not answer {BOOT_SECONDS // 60} minutes after its reboot. Look at its "
                    f"console, or run `{self.cluster.stack.our_command('replace', machine.key)}`."
                )
            time.sleep(1)
        # Until the first `up` has ended, the machine may have no k3s to wait for.
        if has_api and machine.role != GATEWAY and not self.cluster.is_unfinished:
            self.ssh.run(machine, "booted", failure="`kube-hetzner status` says how to repair it.")
        say(f"{machine.key} is back.")

    def _has_booted(self, machine: ClusterMachine, before: Inspection | None) -> bool:
        with contextlib.suppress(NoSshAnswer):
            boot_id = inspect(self.cluster, self.ssh, machine, QUICK).boot_id
            return before is None or boot_id != before.boot_id
        return False


def _drainer(found: Survey, machine: ClusterMachine) -> ClusterMachine | None:
    """Returns a control plane that is ready, and if possible not the machine that reboots."""
    ready = [each.machine for each in found.control_planes if each.inspection and each.inspection.is_ready]
    return min(ready, key=lambda each: each == machine, default=None)
