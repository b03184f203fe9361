"""What could not be asked, and why. None of it is taken for a fault, or for health."""

from __future__ import annotations

from collections.abc import Iterator

from .facts import BucketFault
from .finding import Case, Finding, quote, unknown
from .pods import can_start
from .services import dns_answers

_LISTS = {
    "helm-records": "Helm's releases",
    "system-deployments": "k3s's own add-ons",
    "pending-pods": "the pods that wait",
}


def unasked(case: Case) -> Iterator[Finding]:
    survey, bucket = case.survey, case.survey.bucket
    if survey.cloud_error:
        text = "Hetzner could not be asked, so nothing there was compared with the stack"
        yield unknown(f"{text}: {quote(survey.cloud_error)}.")
    if isinstance(bucket, BucketFault) and not (bucket.has_bad_keys or bucket.is_missing):
        yield unknown(f"The bucket could not be checked from here: {quote(bucket.message)}.")
    elif bucket is None and case.recorded.uploads_snapshots:
        yield unknown("The bucket was not checked, as its keys are not in the stack.")
    if not survey.inspections and not all(each.is_gone_or_off for each in survey.control_planes):
        etcd = "" if survey.knows_the_quorum else "etcd, "
        yield unknown(f"Nothing is known of {etcd}the Nodes, the pods and DNS, as no control plane answers over SSH.")
    elif survey.has_quorum and survey.inspections:
        yield from _of_kubernetes(case)


def _of_kubernetes(case: Case) -> Iterator[Finding]:
    survey = case.survey
    is_missing = {"the Nodes": survey.nodes is None, "the workloads": survey.workloads is None}
    is_missing.update({words: survey.listed(name) is None for name, words in _LISTS.items()})
    is_missing["whether a pod can start"] = can_start(survey) is None
    is_missing["DNS"] = case.recorded.has_coredns and not case.recorded.is_unfinished and dns_answers(survey) is None
    if missing := [words for words, is_so in is_missing.items() if is_so]:
        cause = "The API may be overloaded or starting, or an admission webhook may hang."
        yield unknown(f"Kubernetes has not answered in time about {', '.join(missing)}. {cause}")


def has_asked_kubernetes(case: Case) -> bool:
    """Tells whether Kubernetes has answered every question that is needed to say that the cluster serves."""
    return bool(case.survey.inspections) and not any(_of_kubernetes(case))
