"""A cluster's name and settings, from the stack's configuration."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import pulumi

from ..common.names import normalized
from ..engine.scope import Scope
from ..engine.stack_config import NAMESPACE, combine, read_stack_settings
from ..engine.stashes import on_change
from ..errors import Problem, refuse
from ..settings.values.reading import Secret
from ..state.names import READS_CONFIGURATION
from .stack_clusters import stack_clusters


def settings_from_config(
    name: str | None, args: Mapping[str, Any], own_keys: Collection[str]
) -> tuple[str, dict[str, Any], bool]:
    """Returns the name, the settings, and whether the stack file has none."""
    # In a program that names its cluster itself, a key `name` of the project's is about something else.
    own_keys = [*own_keys, *(["name"] if name and pulumi.get_project() != NAMESPACE else [])]
    settings = read_stack_settings(own_keys)
    is_empty = not settings
    stated = next((settings.pop(key) for key in list(settings) if normalized(key) == "name"), None)
    if isinstance(stated, Secret):
        refuse([Problem("name", "cannot be kept secret, as it names every resource. Set it again without --secret.")])
    if name and stated and stated != name:
        refuse([Problem("name", f"is {stated} in the stack's configuration and {name} in the program. Keep one.")])
    name = str(name or stated or re.sub(r"[^a-z0-9]+", "-", pulumi.get_stack().lower()).strip("-"))
    stack_clusters().has_read_the_stack = True
    return name, combine(args, settings), is_empty


def note_stack_file(name: str, *, is_empty: bool) -> pulumi.Resource:
    """Stores whether the stack file has settings, and refuses a file that has lost them all."""
    return on_change(Scope.of_stack(name), READS_CONFIGURATION, is_empty, _refuse_an_emptied_file)


def _refuse_an_emptied_file(was_empty: bool, is_empty: bool) -> None:
    message = (
        "had settings, and now has none, which would delete every pool and load balancer that they asked for. Bring "
        "the file back. If you do mean all the defaults, set one of them, such as `location`."
    )
    refuse([Problem("the stack file", message)] if is_empty else [])
