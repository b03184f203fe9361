"""Whether a pod can start, and why the waiting pods do not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from ..common.names import ADDON_RELEASES
from ..inspection.answers import Record
from ..remote.controller.facts import is_ready
from ..remote.controller.waiting_pods import causes_of, is_a_refusal, is_waiting
from .copies import moment
from .facts import Survey
from .finding import Action, Case, Finding, Repair, Target, notice, on, problem, quote

UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"
CANNOT_START = "No new pod can start:"
LONG_WAIT = timedelta(minutes=2)
MOST_NAMED = 5
# Kubernetes sets the taints with these prefixes itself.
_SYSTEM_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cilium.io/")
_CLOSING_CONDITIONS = ("DiskPressure", "MemoryPressure", "PIDPressure", "NetworkUnavailable")
_NO_SANDBOX = "FailedCreatePodSandBox"
# It refuses some of Hetzner's addresses. Other registries answer 403 for an image that is private, too.
_REFUSING_REGISTRY = "registry.k8s.io"


class WaitingPod(NamedTuple):
    """A pod that does not run, and why."""

    pod: Target
    node: str  # The name of its Node. It is empty until the pod has a node.
    reason: str
    message: str
    age: timedelta

    @property
    def is_refused_its_image(self) -> bool:
        return self.reason in ("ErrImagePull", "ImagePullBackOff") and is_a_refusal(self.message)

    def sentence(self, survey: Survey) -> str:
        place = f"on {survey.key_of(self.node)}" if self.node else "for a node"
        why = quote(": ".join(filter(None, [self.reason, self.message])))
        return f"The pod {self.pod.namespace}/{self.pod.name} waits {place}: {why}."


def can_start(survey: Survey) -> bool | None:
    if survey.nodes is None:
        return None
    admissions = [each.admission_error for each in survey.inspections if each.admission_error is not None]
    if not has_an_open_node(survey) or (admissions and all(admissions)):
        return False
    return True if admissions else None


def has_an_open_node(survey: Survey, workload: Record | None = None) -> bool:
    """Tells whether a node takes this workload's pods, or else pods with no toleration.

    If the user has tainted every node, the pods that tolerate a taint must have a node.
    """
    pod = workload["spec"].get("template", {}).get("spec", {}) if workload else {}
    tolerated = {each.get("key") for each in pod.get("tolerations", [])}

    def suits(node: Record) -> bool:
        return all(key in tolerated or key.startswith(_SYSTEM_TAINTS) for key in _closing_taints(node))

    nodes = survey.nodes or []
    return any(_is_open(survey, node) for node in [*filter(suits, nodes)] or nodes)


def cannot_start(case: Case) -> Iterator[Finding]:
    survey = case.survey
    if waiting := [node["metadata"]["name"] for node in survey.nodes or [] if _awaits_a_controller(survey, node)]:
        yield _no_cloud_controller(case, waiting)
    if survey.nodes and not has_an_open_node(survey):
        cordoned = [each for each in survey.conditions if each.is_cordoned]
        if cordoned:
            text = f"{CANNOT_START} no node takes one, and {cordoned[0].machine.key} is cordoned."
            yield problem(text, on(Action.UNCORDON, cordoned[0].machine))
        elif not waiting:
            yield problem(f"{CANNOT_START} each node that would take one is down, or short of something.")
    errors = [each.admission_error for each in survey.inspections if each.admission_error is not None]
    if errors and all(errors):
        text = f"{CANNOT_START} the API fails to admit one: {quote(errors[0])}."
        yield problem(f"{text} Repair or delete the webhook that it names.", Repair(Action.LIST_WEBHOOKS))
    stuck = {each.node: each for each in waits(survey) if each.reason == _NO_SANDBOX and each.age > LONG_WAIT}
    for each in stuck.values():
        text = f"{survey.key_of(each.node)} cannot set up a pod. {each.sentence(survey)}"
        yield problem(text, Repair(Action.DESCRIBE, target=each.pod))


def _no_cloud_controller(case: Case, names: Sequence[str]) -> Finding:
    text = (
        f"No cloud controller has initialized {', '.join(map(case.survey.key_of, names))}, so ordinary pods do not "
        "start there. With flannel, k3s restarts every 15 minutes on a node that waits for one."
    )
    releases = [each for each in case.recorded.releases if each.name == ADDON_RELEASES["ccm"][1]]
    if releases:
        controller = Target("deployment", releases[0].name, releases[0].namespace)
        return problem(f"{text} Hetzner's needs a valid token, and a pod:", Repair(Action.DESCRIBE, target=controller))
    return problem(text if case.recorded.is_unfinished else f"{text} Install one, as HetznerAddons does.")


def waiting_long(case: Case) -> Iterator[Finding]:
    """Names the pods outside the stack's releases that have not started. They say little about the cluster itself."""
    survey = case.survey
    of_releases = {each.pod for workload in survey.workloads or [] for each in waits(survey, workload)}
    found = [each for each in waits(survey) if each.age > LONG_WAIT and each.pod not in of_releases]
    found = [each for each in found if each.reason != _NO_SANDBOX]
    for each in found[:MOST_NAMED]:
        advice, repair = advice_for(survey, each, is_ours=False)
        yield notice(each.sentence(survey) + advice, repair)
    if found[MOST_NAMED:]:
        yield notice(f"{len(found) - MOST_NAMED} more pods wait. `kubectl get pods --all-namespaces` lists them.")


def advice_for(survey: Survey, wait: WaitingPod, *, is_ours: bool) -> tuple[str, Repair]:
    """Returns more sentences about a waiting pod, and its repair. The images of our add-ons are known to be public."""
    describe = Repair(Action.DESCRIBE, target=wait.pod)
    if not (wait.is_refused_its_image and (is_ours or _REFUSING_REGISTRY in wait.message)):
        return "", describe
    cause = " The registry refuses the address that this node pulls from, and trying again does not help."
    condition = survey.of_node(wait.node)
    machine = condition.machine if condition else None
    # A private node pulls from the gateway's address, which no replacement changes.
    if machine and machine.urn and not (machine.login and machine.login.bastion):
        advice = f"{cause} Name a mirror in registries.mirrors, or replace the node, which changes its address."
        return advice, on(Action.REPLACE, machine)
    return f"{cause} Name a mirror in registries.mirrors.", describe


def waits(survey: Survey, workload: Record | None = None) -> list[WaitingPod]:
    """Returns the waiting pods of a workload, or all. Pods on a node that is down come back with that node."""
    down = {each.machine.name for each in survey.conditions if each.is_down}
    candidates = pods_of(survey, workload) if workload else _all_pods(survey)
    return [_wait(survey, pod) for pod in candidates if pod["spec"].get("nodeName") not in down and is_waiting(pod)]


def pods_of(survey: Survey, workload: Record) -> list[Record]:
    labels = workload["spec"].get("selector", {}).get("matchLabels", {}).items()
    return [
        pod
        for pod in _all_pods(survey)
        if pod["metadata"]["namespace"] == workload["metadata"]["namespace"]
        and labels
        and labels <= pod["metadata"].get("labels", {}).items()
    ]


def warnings_about(survey: Survey, uid: str) -> list[Record]:
    """Returns the warning Events of an object, the newest first."""
    events = [each for each in survey.listed("warnings") or [] if each["involvedObject"].get("uid") == uid]
    return sorted(events, key=lambda each: each.get("lastTimestamp") or "", reverse=True)


def age_of(survey: Survey, thing: Record) -> timedelta:
    return survey.time - moment(thing["metadata"]["creationTimestamp"])


def is_starting(survey: Survey, pod: Record) -> bool:
    return bool(survey.time_to_start) and not is_ready(pod) and age_of(survey, pod) < survey.time_to_start


def _all_pods(survey: Survey) -> list[Record]:
    lists = [*(survey.listed("pending-pods") or []), *(survey.listed("pods") or [])]
    return [*{pod["metadata"]["uid"]: pod for pod in lists if "deletionTimestamp" not in pod["metadata"]}.values()]


def _wait(survey: Survey, pod: Record) -> WaitingPod:
    metadata, said = pod["metadata"], [cause for causes in causes_of(pod) for cause in causes]
    events = warnings_about(survey, metadata["uid"])
    # These three reasons say only that something else comes first, and an Event may say what.
    telling = [each for each in said if not each.get("reason", "").startswith(("Container", "PodInit", "PodReady"))]
    first = next(iter([each for each in telling if each.get("reason")] or events or said), {})
    reason, message = first.get("reason") or "it gives no reason", first.get("message", "")
    if reason == "ImagePullBackOff":  # A kubelet that backs off may leave out what the registry answered.
        failures = (each["message"] for each in events if each.get("message", "").startswith("Failed to pull"))
        message = next(failures, message)
    target = Target("pod", metadata["name"], metadata["namespace"])
    return WaitingPod(target, pod["spec"].get("nodeName", ""), reason, message, age_of(survey, pod))


def _closing_taints(node: Record) -> list[str]:
    return [each["key"] for each in node["spec"].get("taints", []) if each["effect"] != "PreferNoSchedule"]


def _is_open(survey: Survey, node: Record) -> bool:
    condition = survey.of_node(node["metadata"]["name"])
    is_closed = node["spec"].get("unschedulable") or any(
        key.startswith(_SYSTEM_TAINTS) for key in _closing_taints(node)
    )
    is_short = any(
        each["type"] in _CLOSING_CONDITIONS and each["status"] == "True"
        for each in node["status"].get("conditions", [])
    )
    return is_ready(node) and not (is_closed or is_short or (condition and condition.is_gone_or_off))


def _awaits_a_controller(survey: Survey, node: Record) -> bool:
    """Tells whether a node lacks a cloud controller. A short wait is no fault if other nodes were initialized."""
    condition = survey.of_node(node["metadata"]["name"])
    if condition and condition.is_being_scaled:
        return False
    has_worked = any(UNINITIALIZED not in _closing_taints(each) for each in survey.nodes or [])
    return UNINITIALIZED in _closing_taints(node) and (not has_worked or age_of(survey, node) > LONG_WAIT)
