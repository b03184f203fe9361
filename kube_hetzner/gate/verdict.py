"""The list of the guards of a `K3sCluster`, and what becomes of all that guards yield."""

from collections.abc import Iterable, Iterator

import pulumi

from ..engine.scope import Scope
from ..errors import Caution, Problem, refuse
from ..hetzner.planning import availability, limits
from .backups.guards import check_backups
from .contents.survey import Contents
from .contents.takeovers import check_takeovers
from .facts import Facts
from .guards import addresses, adoption, contents, k3s, outages, project, protection, rebuild, versions, volumes


def judge(facts: Facts) -> Iterator[Problem]:
    """Runs every guard. A token that does not see the cluster makes all other answers wrong, so it is named alone."""
    if wrong_token := [*project.check_token(facts)]:
        yield from wrong_token
        return
    yield from project.check_state(facts)
    yield from facts.bad_inputs

    yield from rebuild.check_generation(facts)
    yield from rebuild.check_mtu(facts)
    yield from rebuild.check_rebuild_with_hosts(facts)
    yield from rebuild.check_restore(facts)
    yield from k3s.check_immutable(facts.k3s)
    yield from versions.check_version(facts.k3s, facts.settings, facts.plan.pools)
    yield from versions.check_charts(facts.k3s.version, facts.settings.addons)
    yield from versions.check_images(facts.plan, facts.k3s.today)

    yield from protection.check_lost_keys(facts)
    yield from protection.check_protected_contents(facts.edits)
    yield from judge_servers(facts)
    yield from _judge_supply(facts)

    yield from addresses.check_zone(facts)
    yield from addresses.check_floating_ips(facts)
    yield from addresses.check_existing_network(facts)
    yield from adoption.check_adoption(facts)

    csi, is_restored = facts.settings.addons.csi, bool(facts.settings.restore)
    yield from volumes.check_passphrase(facts.lookups.passphrase, csi, "addons.csi", is_restored=is_restored)
    yield from check_backups(facts.backups, facts.settings)
    yield from contents.check_contents(facts.edits, facts.contents, facts.diff.paths)
    yield from check_takeovers(facts.edits, facts.contents)
    yield from note_silence(facts.contents)


def judge_servers(facts: Facts) -> Iterator[Problem]:
    """Runs the guards that must look again if Pulumi replaces a server that the gate did not expect it to."""
    yield from protection.check_protected_resources(facts)
    yield from outages.check_outages(facts)
    yield from volumes.check_local_volumes(facts)


def note_silence(known: Contents) -> Iterator[Problem]:
    """Warns of an API that does not answer. It stops nothing, as this run may be the repair."""
    if known.silence:
        yield Caution("the cluster", f"{known.silence}. An `up` that does not repair that will fail.")


def pronounce(scope: Scope, findings: Iterable[Problem]) -> None:
    """Refuses all problems at once. A caution that names no setting tells what the run does, so it needs a pass."""
    found = list(dict.fromkeys(findings))
    problems = [each for each in found if not isinstance(each, Caution)]
    for path, message in (each for each in found if isinstance(each, Caution)):
        if path or not problems:
            pulumi.log.warn(f"{path}: {message}" if path else message, scope.parent)
    refuse(problems)


def _judge_supply(facts: Facts) -> Iterator[Problem]:
    plan, catalogue = facts.plan, facts.plan.inventory.catalogue
    if plan.inventory.is_known:
        yield from availability.check_server_types(plan, catalogue)
        yield from availability.check_balancer_types(plan, _balancer_types_in_use(facts.scope))
        yield from availability.check_gateway_type(plan, catalogue)
    if facts.lookups.images is not None:
        yield from availability.check_images(plan, catalogue, facts.lookups.images)
    yield from limits.check_peak(plan)
    yield from limits.check_reserved_address(plan)


def _balancer_types_in_use(scope: Scope) -> dict[str, str]:
    return {
        each.name.rpartition("-")[2]: each.inputs["loadBalancerType"] for each in scope.stored.of_kind("LoadBalancer")
    }
