"""The point of a rebuild after which it cannot be undone."""

from collections.abc import Sequence

from pulumi import Resource

from ..engine.scope import Scope
from ..engine.stashes import record
from .project import Project

GENERATION = "generation"


def commit_generation(project: Project, after: Sequence[Resource]) -> Resource:
    """Makes the Stash that the user's resources wait for, before they move to the rebuilt cluster.

    Their old copies await deletion, which Pulumi skips only if the old cluster goes too. So an undo from there on would
    delete them in the cluster that stays.
    """
    return record(project.scope, GENERATION, project.generation_scope.generation, after=after)


def committed_generation(scope: Scope) -> int:
    return int(scope.stored.last_record(scope.of_generation(0).name(GENERATION)) or 0)
