"""Turns a survey into what is wrong with a cluster, and the command that repairs each thing."""

from ..cluster import Cluster
from ..survey import Survey
from . import backups, machines, services, upkeep
from .finding import Case, Finding, notice


def diagnose(cluster: Cluster, survey: Survey) -> list[Finding]:
    """The gravest come first. What only follows from another problem is left out."""
    case = Case(cluster, survey)
    unasked = [notice(f"Hetzner could not be asked: {survey.cloud_error.rstrip('.')}.")] if survey.cloud_error else []
    if obstacle := machines.what_hides_them_all(case):
        return [obstacle, *unasked]
    if not survey.has_quorum:
        workers = [each for each in survey.conditions if not each.machine.is_control_plane]
        return [*machines.lost_quorum(case), *machines.troubled(case, workers), *unasked]
    causes = [*machines.troubled(case, survey.conditions)]
    effects = [] if causes else [*services.members(case), *services.api(case), *services.targets(case)]
    return [*causes, *effects, *services.addons(case), *backups.failing(case), *upkeep.due(case), *unasked]
