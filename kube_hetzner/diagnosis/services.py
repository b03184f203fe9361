"""What the cluster is there for: etcd's members, the API, the ingress address with its load balancer, and DNS."""

from __future__ import annotations

from collections.abc import Iterator

from ..inspection.answers import Record
from ..inspection.machines import keys_of
from ..remote.controller.spares import SCALED_BY_US
from .drift import admitted_to
from .facts import Survey, target_health
from .finding import Action, Case, Finding, Repair, Target, notice, on, problem, quote
from .pods import has_an_open_node, pods_of
from .workloads import bundled, count, explained, target_of

NO_DNS = "DNS does not answer in the cluster"


def members(case: Case) -> Iterator[Finding]:
    wanted = {each.machine.name for each in case.survey.control_planes}
    for name, is_healthy in case.survey.members.items():
        if not is_healthy and name not in wanted:
            text = f"{name} is a member of etcd that is down. An `up` that did not end has left it."
            yield problem(text, Repair(Action.UP))


def api(case: Case) -> Iterator[Finding]:
    if not (error := case.survey.api_error):
        return
    text = f"The API works, but not from here at {case.recorded.api_endpoint}: {quote(error)}."
    if sources := admitted_to(case, "6443"):
        cause = f"The likely cause is firewall.api_sources, which admits only {', '.join(sources)}."
        yield problem(f"{text} {cause} Add this machine's public address:", Repair(Action.ADMIT_TO_API))
    else:
        yield problem(
            f"{text} Check that api.hostname points at the output api_ip, and with api.private that this machine is "
            "inside the network."
        )


def targets(case: Case) -> Iterator[Finding]:
    ready = {each.machine.target: each.machine for each in case.survey.conditions if each.is_ready}
    balancers = case.survey.cloud.balancers if case.survey.cloud else []
    # The load balancer of a Service may have unhealthy targets on purpose.
    for balancer in (each for each in balancers if each["id"] in case.recorded.holdings.balancers):
        health = target_health(balancer)
        failing = [ready[number] for number, is_healthy in health.items() if not is_healthy and number in ready]
        if failing and len(failing) == len(health):  # No single machine is at fault, and no reboot would help.
            text = f"Every target fails the health check of {balancer['name']}: {keys_of(failing)}."
            yield problem(f"{text} Unless they have just started, nothing listens on the port that it checks.")
            continue
        for machine in failing:
            text = f"{machine.key} fails the health check of {balancer['name']}. If it has not just started:"
            yield problem(text, on(Action.REBOOT, machine))


def ingress(case: Case) -> Iterator[Finding]:
    if not (error := case.survey.ingress_error):
        return
    text = f"The ingress address {case.recorded.ingress_address} does not answer from here: {quote(error)}."
    for release in (each for each in case.recorded.releases if each.name == "traefik"):
        traefik = Repair(Action.DESCRIBE, target=Target("daemonset", release.name, release.namespace))
        yield problem(f"{text} Check that Traefik runs on the ingress nodes, and has its host ports:", traefik)
        return
    yield problem(f"{text} The stack has no Traefik, so an ingress controller of your own must listen there.")


def dns_answers(survey: Survey) -> bool | None:
    """Tells whether DNS answers. Silence counts only where k3s is up, as elsewhere the Service may have no rules."""
    if any(each.dns_answers for each in survey.inspections):
        return True
    return False if any(each.is_ready and each.dns_answers is False for each in survey.inspections) else None


def dns(case: Case) -> Iterator[Finding]:
    survey = case.survey
    answers, coredns = dns_answers(survey), bundled(survey, "coredns")
    if answers:
        ready = [(each.machine, each.inspection) for each in survey.control_planes if each.inspection and each.is_ready]
        if cut_off := [machine for machine, each in ready if each.is_ready and each.dns_answers is False]:
            yield notice(f"DNS answers, but not to {keys_of(cut_off)}, whose pod network may be broken.")
    if answers is not False:
        return
    if coredns is None and survey.listed("system-deployments") is None:
        yield problem(f"{NO_DNS}.")
    elif coredns is None:
        # With two members, or with one of three down, a restart would cost the quorum.
        is_safe = survey.may_fail > 0 or len(survey.members) == 1
        restart = on(Action.RESTART_K3S, next(each.machine for each in survey.control_planes if each.is_voting))
        text = f"{NO_DNS}, as CoreDNS has been deleted. k3s deploys it again when it starts on a control plane."
        yield problem(text, restart if is_safe else None)
    else:
        yield from _coredns_fails(survey, coredns)


def _coredns_fails(survey: Survey, coredns: Record) -> Iterator[Finding]:
    target, (ready, wanted) = target_of(coredns), count(coredns)
    places = [survey.of_node(pod["spec"].get("nodeName", "")) for pod in pods_of(survey, coredns)]
    down = [each.machine for each in places if each and each.is_down]
    if wanted == 0:
        had_a_spare = coredns["metadata"].get("annotations", {}).get(SCALED_BY_US) == "2"
        action = Action.SCALE_TO_TWO if had_a_spare else Action.SCALE_TO_ONE
        yield problem(f"{NO_DNS}, as CoreDNS is scaled to no pods.", Repair(action, target=target))
    elif not has_an_open_node(survey, coredns):
        yield problem(f"{NO_DNS}, and CoreDNS has no node to start on.")
    elif down and len(down) == len(places):
        text = (
            f"{NO_DNS}, as CoreDNS ran only on {keys_of(down)}. Kubernetes moves it after five minutes, and this now:"
        )
        yield problem(text, Repair(Action.RESTART_PODS, target=target))
    elif ready < wanted:
        yield explained(survey, coredns, f"{NO_DNS}, and CoreDNS has {ready} of {wanted} pods ready.", is_ours=True)
    else:
        text = f"{NO_DNS}, though CoreDNS is ready. Its configuration, a network policy or the pod network is at fault."
        yield problem(text, Repair(Action.RESTART_PODS, target=target))
