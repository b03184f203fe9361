"""Whether the data on volumes has a recent backup, and room to grow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..common.volume_backups import BACKUP_LABEL, NAMESPACE, RESTORED, RESTORING
from ..inspection.answers import Record
from .copies import Backup, Claims, explain, moment, name_of, phase_of, read_backups
from .facts import Survey
from .finding import Action, Case, Finding, Repair, Target, notice, problem, quote, unknown
from .pods import MOST_NAMED
from .recorded import VeleroNames

NEARLY_FULL = 85  # In percent.
LISTS = ("claims", "all-pods", "namespaces", "schedules", "backupstoragelocations", "backups", "podvolumebackups")
TAKE = Repair(Action.TAKE_VOLUME_BACKUP)
TAKE_ONE = "This takes one, or says why it cannot:"


def nearly_full(case: Case) -> Iterator[Finding]:
    used = {
        name: share for each in case.survey.conditions if each.inspection for name, share in each.inspection.volumes
    }
    for volume in case.survey.listed("volumes") or []:
        claim = volume["spec"].get("claimRef")
        share = claim and used.get(
            volume["metadata"]["name"], case.survey.claims_used.get(name_of({"metadata": claim}))
        )
        if share and share >= NEARLY_FULL:
            fix = "Free space on its node's disk" if "local" in volume["spec"] else "Raise the claim's request"
            text = f"The volume of {claim['namespace']}/{claim['name']} is {share}% full. {fix}, or delete data."
            yield problem(text, Repair(Action.DESCRIBE, target=Target("pvc", claim["name"], claim["namespace"])))


def backups(case: Case) -> Iterator[Finding]:
    survey, wanted = case.survey, case.recorded.volume_backups
    if not wanted:
        yield from _without_backups(case)
        return
    lists = {name: found for name in LISTS if (found := survey.listed(name)) is not None}
    if len(lists) < len(LISTS):
        yield unknown("Nothing is known of the backups of volumes, as Kubernetes has not answered in time about them.")
        return
    schedule = _named(lists["schedules"], wanted.schedule)
    if not schedule or schedule["spec"].get("paused") or phase_of(schedule) == "FailedValidation":
        text = f"No volume is backed up, as Velero's Schedule {wanted.schedule} is gone, paused or not valid."
        yield problem(text, Repair(Action.DESCRIBE, target=Target("schedules.velero.io", wanted.schedule, NAMESPACE)))
        return
    claims = Claims(lists["claims"], lists["all-pods"], schedule["spec"]["template"])
    every = read_backups(lists["backups"], lists["podvolumebackups"])
    own, location = own_backups(every, wanted), _named(lists["backupstoragelocations"], wanted.location) or {}
    if phase_of(location) == "Unavailable":
        cause = explain([location["status"].get("message", "")])
        yield problem(f"Backups of volumes are failing: {cause}. Correct backups.s3 or the bucket. {TAKE_ONE}", TAKE)
    else:
        yield from _failing(survey, schedule, own)
    yield from _uncopied(claims, own)
    yield from _awaiting_a_restore(wanted, claims, every, lists["namespaces"])
    yield from _unfinished_restores([*lists["namespaces"], *(survey.listed("restore-records") or [])])


def own_backups(every: Sequence[Backup], wanted: VeleroNames) -> list[Backup]:
    """Returns the backups of the whole cluster. Velero's own command may have made others."""
    return [each for each in every if each.location == wanted.location and each.name.startswith(wanted.schedule)]


def _without_backups(case: Case) -> Iterator[Finding]:
    bound = [each["spec"]["claimRef"] for each in case.survey.listed("volumes") or [] if phase_of(each) == "Bound"]
    if bound and case.recorded.is_at_hetzner:
        names = _listed([f"{each['namespace']}/{each['name']}" for each in bound])
        yield notice(
            f"This cluster takes no backups of its volumes, for {names}. backups.volumes.enabled turns them on."
        )


def _failing(survey: Survey, schedule: Record, own: Sequence[Backup]) -> Iterator[Finding]:
    last, due = next((each for each in own if each.has_ended), None), survey.volume_backup_due
    # Velero runs one backup at a time, so one that hangs keeps all later ones from starting.
    started = [each.taken for each in own if each.phase not in ("New", "Queued")]
    if last and not last.is_good:
        yield problem(f"The last backup of volumes, {last.name}, has failed: {explain(last.faults)}. {TAKE_ONE}", TAKE)
    elif due and due > max([moment(schedule["metadata"]["creationTimestamp"]), *started]):
        yield problem(f"The backup of volumes that was due at {due:%Y-%m-%d %H:%M %Z} is late. {TAKE_ONE}", TAKE)


def _uncopied(claims: Claims, own: Sequence[Backup]) -> Iterator[Finding]:
    good = next((each for each in own if each.is_good), None)
    lacking = claims.lacking_in(good) if good else []
    for claim in lacking[:MOST_NAMED]:
        text = f"The last backup of volumes lacks {name_of(claim)}, as {claims.why_not_copied(claim)}."
        yield problem(f"{text} Give it the label {BACKUP_LABEL}=false, or mount it in a pod and take another:", TAKE)
    if lacking[MOST_NAMED:]:
        yield problem(f"It lacks {len(lacking) - MOST_NAMED} more claims.", Repair(Action.LIST_VOLUMES))
    wanted = (each for each in claims.with_data() if claims.is_wanted(each) and each not in lacking)
    if young := [name_of(each) for each in wanted if not (good and good.holds(each))]:
        yield notice(f"There is no backup yet of {_listed(young)}. This takes one now:", TAKE)


def _awaiting_a_restore(
    wanted: VeleroNames, claims: Claims, every: Sequence[Backup], namespaces: Sequence[Record]
) -> Iterator[Finding]:
    if not wanted.source:
        return
    restored = {each["metadata"]["name"] for each in namespaces if _label(each, RESTORED) == wanted.schedule}
    copied = {copy.namespace for each in every if each.location == wanted.source for copy in each.copies}
    idle = {each["metadata"]["namespace"] for each in claims.all if not claims.is_in_use(each)}
    present = {each["metadata"]["namespace"] for each in claims.all}
    for namespace in sorted(copied - restored - (present - idle)):
        repair = Repair(Action.RESTORE_VOLUMES, target=Target("namespace", namespace))
        yield (problem if namespace in idle else notice)(f"The namespace {namespace} waits for its data.", repair)
    advice = "Take it out once all is restored, as new claims get no volume until then."
    yield notice(f"backups.volumes.restore_from is set. {advice}")


def _unfinished_restores(marked: Sequence[Record]) -> Iterator[Finding]:
    living = (each["metadata"] for each in marked if "deletionTimestamp" not in each["metadata"])
    for plan in sorted({each.get("annotations", {}).get(RESTORING, "") for each in living}):
        if len(words := quote(plan).split()) == 3:
            text = f"A restore into {words[2]} has not ended, and its volumes bill. Unless it is running, finish it:"
            yield notice(text, Repair(Action.RESTORE_VOLUMES, target=Target("namespace", words[1], words[2])))


def _named(things: Sequence[Record], name: str) -> Record | None:
    return next((each for each in things if each["metadata"]["name"] == name), None)


def _label(thing: Record, name: str) -> str:
    return str(thing["metadata"].get("labels", {}).get(name, ""))


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    return ", ".join(sorted(names)[:MOST_NAMED]) + more
