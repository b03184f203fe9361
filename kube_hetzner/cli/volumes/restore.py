"""`volumes restore`, from top to bottom."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import click
from rich import filesize

from ...common.volume_backups import NAMESPACE, STAGING
from ...diagnosis.copies import Backup, explain, phase_of
from ...inspection.answers import Record
from ...settings.values.reading import DNS_LABEL
from ..messages import CommandError, ask_to_go_ahead, in_words, say
from .handover import POLICY, REPLACED, Handover
from .plan import RestorePlan, choose_backup, copies_to_restore
from .staging import VOLUMES, discard, fill_volumes
from .velero import Velero


def restore_namespace(velero: Velero, source: str, target: str, backup_name: str | None, *, yes: bool) -> None:
    for name in (source, target):
        if not re.fullmatch(DNS_LABEL, name) or name == NAMESPACE or name.startswith(STAGING):
            raise CommandError(
                f"{name!r} is no namespace to restore. Use lower-case letters, digits and inner hyphens."
            )
    velero.require_running()
    if handover := Handover.interrupted(velero, target):
        if (source, backup_name or handover.plan.backup) != (handover.plan.source, handover.plan.backup):
            again = ["restore", handover.plan.source, "--as", target]
            raise CommandError(
                f"a restore of {handover.plan.backup} into {target} was interrupted while it moved the volumes. "
                f"Finish it first: {velero.stack.our_command('volumes', *again)}"
            )
        say(f"Going on with the restore of {handover.plan.backup}, whose data is whole.")
    else:
        velero.await_source()
        backup = choose_backup(velero.backups(), source, backup_name)
        velero.require_bucket(backup.location)
        plan, copies = RestorePlan(backup.name, source, target), copies_to_restore(backup, source)
        _confirm(velero, plan, backup, yes=yes)
        if not copies:
            discard(velero, plan)
        handover = Handover.begin(velero, plan, fill_volumes(velero, plan, copies) if copies else {}, copies)
        say("The data is whole." if copies else "Restoring the objects.")
    _report(velero, handover, handover.carry_out(velero))


def _confirm(velero: Velero, plan: RestorePlan, backup: Backup, *, yes: bool) -> None:
    present = velero.api.items(f"/api/v1/namespaces/{plan.target}/persistentvolumeclaims")
    for line in describe(plan, backup, present):
        say(line)
    if not yes:
        ask_to_go_ahead()


def describe(plan: RestorePlan, backup: Backup, present: Sequence[Record]) -> Iterator[str]:
    """Says what a restore will do. `present` are the claims that its namespace has now."""
    age, copies = in_words(datetime.now(UTC) - backup.taken), backup.copies_in(plan.source)
    what = plan.source if plan.source == plan.target else f"{plan.source} as {plan.target}"
    yield f"This restores {what} from {backup.name}, taken {backup.taken:%Y-%m-%d %H:%M:%S %Z}, {age} ago."
    if not backup.is_good:
        yield "  That backup has failed in some part, so it may lack objects or claims."
    bound = {each["metadata"]["name"] for each in present if phase_of(each) == "Bound"}
    for copy in sorted(copies):
        restarts = " Its pods restart, and its present volume is kept." if copy.claim in bound else ""
        yield f"  {copy.claim} gets a new volume with {filesize.decimal(copy.size)}.{restarts}"
    if not copies:
        yield f"  It holds no volume of {plan.source}."
    for claim in sorted(bound - {each.claim for each in copies}):
        yield f"  {claim} has no copy in it, and stays as it is."
    yield "  Missing objects come back, and those that exist stay as they are."
    if plan.source != plan.target:
        yield "  The copy's apps and CronJobs will run. It gets no Ingress, route or load balancer."


def _report(velero: Velero, handover: Handover, faults: Sequence[str]) -> None:
    api, plan = velero.api, handover.plan
    if not faults and not api.get(f"/api/v1/namespaces/{plan.target}"):
        raise CommandError(
            f"the backup {plan.backup} has no namespace {plan.source}. Check the name, or choose an earlier backup "
            f"from `{velero.stack.our_command('volumes', 'list', '--backups')}`."
        )
    claims = api.items(f"/api/v1/namespaces/{plan.target}/persistentvolumeclaims")
    if others := sorted({each["metadata"]["name"] for each in claims} - handover.volumes.keys()):
        say(f"The backup has no data for {', '.join(others)}. Any of these that was missing has come back empty.")
    if old := [each["metadata"]["name"] for each in api.items(f"{VOLUMES}?labelSelector={REPLACED}={plan.target}")]:
        patch = f'{{"spec": {{"{POLICY}": "Delete"}}}}'
        delete = velero.stack.our_command("exec", "--", "kubectl", "patch", "pv", *old, "--patch", patch)
        say("The earlier volumes are kept, and Hetzner bills for any that it has. This deletes them with their data:")
        say(f"  {delete}")
    if faults:
        raise CommandError(
            f"the data is restored, but some objects are not: {explain(faults)}. Create them yourself, or repair that "
            "and restore again, which also takes the data back to the backup."
        )
    click.echo(f"Restored {plan.target} from {plan.backup}.")
