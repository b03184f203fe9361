"""The Helm releases that the stack has installed, and k3s's own add-ons: whether each is there, and has its pods."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from ..common.names import ADDON_RELEASES
from ..inspection.answers import Record
from .facts import Survey
from .finding import Action, Case, Finding, Level, Repair, Target, notice, problem, quote
from .pods import MOST_NAMED, advice_for, age_of, has_an_open_node, is_starting, pods_of, waits, warnings_about
from .recorded import Release

# These releases always have pods, which a chart of the user's may lack. The DNS webhook is judged as such a chart.
ADD_ONS = {name for addon, (_, name) in ADDON_RELEASES.items() if addon != "dns_webhook"}
# The Deployments that k3s brings, beside CoreDNS. No `up` waits for them, so they get some time to start.
BUNDLED, BUNDLED_START = ("metrics-server", "local-path-provisioner"), timedelta(minutes=5)


def count(*workloads: Record) -> tuple[int, int]:
    """Returns how many pods the workloads have ready, and how many they want."""
    ready = sum(each["status"].get("numberReady", each["status"].get("readyReplicas", 0)) for each in workloads)
    wanted = sum(each["status"].get("desiredNumberScheduled", each["spec"].get("replicas", 0)) for each in workloads)
    return ready, wanted


def workloads_of(survey: Survey, release: Release) -> list[Record]:
    wanted = {"meta.helm.sh/release-namespace": release.namespace, "meta.helm.sh/release-name": release.name}
    return [
        each for each in survey.workloads or [] if wanted.items() <= each["metadata"].get("annotations", {}).items()
    ]


def bundled(survey: Survey, name: str) -> Record | None:
    return next((each for each in survey.listed("system-deployments") or [] if each["metadata"]["name"] == name), None)


def target_of(workload: Record) -> Target:
    return Target(workload["kind"].lower(), workload["metadata"]["name"], workload["metadata"]["namespace"])


def short(case: Case) -> Iterator[Finding]:
    survey = case.survey
    for release in case.recorded.releases:
        if finding := _of_release(survey, release):
            yield finding
        for workload in workloads_of(survey, release):
            yield from _of_workload(survey, workload, is_ours=release.name in ADD_ONS)
    for workload in filter(None, (bundled(survey, name) for name in BUNDLED)):
        level = Level.PROBLEM if age_of(survey, workload) > BUNDLED_START else Level.NOTICE
        yield from (each._replace(level=level) for each in _of_workload(survey, workload, is_ours=True))


def _of_release(survey: Survey, release: Release) -> Finding | None:
    """Judges a release. Helm keeps a Secret for each revision, whose labels tell its state."""
    name, records = f"{release.namespace}/{release.name}", survey.listed("helm-records")
    revisions = {
        int(each["metadata"]["labels"]["version"]): each["metadata"]["labels"].get("status", "")
        for each in records or []
        if (each["metadata"]["namespace"], each["metadata"]["labels"].get("name")) == release[:2]
    }
    newest = max(revisions, default=release.revision)
    state = revisions.get(newest, "deployed" if records is None else "uninstalled")
    recorded = Target("release", release.name, release.namespace, release.revision)
    if state == "uninstalled":
        return problem(f"The release {name} of this stack has been uninstalled.", Repair(Action.REFRESH_AND_UP))
    if state != "deployed":
        text = f"Helm has the release {name} as {quote(state)}, in its revision {newest}."
        if state == "failed" and revisions.get(release.revision) in ("deployed", "superseded"):
            return problem(f"{text} This goes back to the stack's:", Repair(Action.ROLL_BACK, target=recorded))
        return problem(f"{text} Unless an `up` is running, run one:", Repair(Action.UP))
    if release.name in ADD_ONS and survey.workloads is not None and not workloads_of(survey, release):
        # Pulumi sees an intact release. A rollback to the same revision creates what is missing.
        again = Repair(Action.ROLL_BACK, target=recorded._replace(revision=newest))
        return problem(f"The workloads of {release.name} have been deleted.", again)
    if newest != release.revision:
        text = f"The release {name} is at revision {newest}, and the stack has recorded {release.revision}."
        return notice(f"{text} Helm has changed it outside Pulumi.", Repair(Action.REFRESH_AND_UP))
    return None


def _of_workload(survey: Survey, workload: Record, *, is_ours: bool) -> Iterator[Finding]:
    # The pods of a node that is down come back with it.
    down = sum(each.node is not None and (each.is_being_scaled or not each.is_ready) for each in survey.conditions)
    ready, wanted = count(workload)
    if ready and workload["kind"] == "Deployment":  # A spare pod may wait for the only other node, which is cordoned.
        down += sum(each.is_ready and each.is_cordoned for each in survey.conditions)
    starting = sum(is_starting(survey, pod) for pod in pods_of(survey, workload))
    is_placed = any(each.node and each.age >= survey.time_to_start for each in waits(survey, workload))
    if (ready < wanted and is_placed) or (ready + starting < wanted - down and has_an_open_node(survey, workload)):
        target = target_of(workload)
        text = f"{target.kind}/{target.name} has {ready} of {wanted} pods ready."
        yield explained(survey, workload, text, is_ours=is_ours)


def explained(survey: Survey, workload: Record, text: str, *, is_ours: bool) -> Finding:
    """Adds to the text why a workload lacks pods, and chooses the repair by that cause."""
    # A refusal comes first, as it is the only cause with a repair of its own.
    waiting = sorted(waits(survey, workload), key=lambda each: not each.is_refused_its_image)
    if waiting:
        advice, repair = advice_for(survey, waiting[0], is_ours=is_ours)
        sentences = [waiting[0].sentence(survey) + advice]
        sentences += [each.sentence(survey) for each in waiting[1:MOST_NAMED]]
        return problem(" ".join([text, *sentences]), repair)
    target = target_of(workload)
    if refusal := _refusal_of_its_pods(survey, workload):
        return problem(f"{text} Its pods are refused: {quote(refusal)}.", Repair(Action.DESCRIBE, target=target))
    return problem(text, Repair(Action.RESTART_PODS, target=target))


def _refusal_of_its_pods(survey: Survey, workload: Record) -> str | None:
    """Returns why a workload may not create pods. A Deployment says so in a condition, and other kinds in an Event."""
    conditions = [each for each in workload["status"].get("conditions", []) if each["type"] == "ReplicaFailure"]
    events = warnings_about(survey, workload["metadata"].get("uid", ""))
    return next((str(each["message"]) for each in [*conditions, *events] if each.get("reason") == "FailedCreate"), None)
