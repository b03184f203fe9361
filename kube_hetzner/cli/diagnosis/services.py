"""What runs on the machines, and in front of them: etcd's members, the API, the load balancers and the add-ons."""

from collections.abc import Iterator

from ...hetzner.labels import OWNER_LABEL
from ..addons import releases_of
from ..cloud import target_health
from .finding import Case, Finding


def members(case: Case) -> Iterator[Finding]:
    wanted = {machine.name for machine in case.cluster.control_planes}
    for name, is_healthy in case.survey.members.items():
        if not is_healthy and name not in wanted:
            yield Finding(f"{name} is a member of etcd that is down. An `up` that did not end has left it.", case.up)


def api(case: Case) -> Iterator[Finding]:
    if error := case.survey.api_error:
        yield Finding(
            f"The API works, but not from here at {case.cluster.stack.output('api_endpoint')}: {error.rstrip('.')}. "
            "Correct firewall.api_sources or api.hostname, and run:",
            case.up,
        )


def targets(case: Case) -> Iterator[Finding]:
    ready = {each.machine.target: each.machine.key for each in case.survey.conditions if each.is_ready}
    balancers = case.survey.cloud.balancers if case.survey.cloud else []
    # The load balancer of a Service may have unhealthy targets on purpose.
    for balancer in (each for each in balancers if OWNER_LABEL in each["labels"]):
        for number, is_healthy in target_health(balancer).items():
            if not is_healthy and number in ready:
                text = f"{ready[number]} fails the health check of {balancer['name']}. If it has not just started:"
                yield Finding(text, case.command("reboot", ready[number]))


def addons(case: Case) -> Iterator[Finding]:
    # The pods of a node that is down come back with it.
    down = sum(each.node is not None and not each.is_ready for each in case.survey.conditions)
    for release in releases_of(case.cluster.releases, case.survey) or []:
        if release.has_lost_its_workloads:
            # Pulumi sees an intact release. A rollback to the same revision creates what is missing.
            again = ["helm", "rollback", release.name, str(release.revision), f"--namespace={release.namespace}"]
            yield Finding(f"The workloads of {release.name} have been deleted.", case.command("exec", "--", *again))
        for each in release.workloads:
            if each.ready < each.wanted - down:
                workload, namespace = f"{each.kind}/{each.name}", f"--namespace={release.namespace}"
                yield Finding(
                    f"{workload} has {each.ready} of {each.wanted} pods ready. `kubectl describe pods {namespace}` "
                    "may say why.",
                    case.kubectl("rollout", "restart", workload, namespace),
                )
