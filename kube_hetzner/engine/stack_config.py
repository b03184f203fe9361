"""The settings in a stack's configuration, which they share with the keys of the user's own program."""

import contextlib
import difflib
import functools
import itertools
import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pulumi

from ..common.names import normalized
from ..errors import Problem, SettingsError, refuse
from ..settings import model
from ..settings.section import TOO_DEEP, Section
from .sdk import stack_configuration
from .stack_file import as_typed, part, read_stack_file, with_secrets_marked

NAMESPACE = "kube-hetzner"
_SETTINGS = {normalized(name): name for name in model.Settings.model_fields}
_NAMES_AT_ANY_DEPTH = {
    normalized(name) for section in vars(model).values() for name in getattr(section, "__pydantic_fields__", ())
}
# A program of the user's may well have keys of its own with the other names, such as `image` or `network`.
_UNMISTAKABLE = ("backups", "restore", "control_plane", "node_pools", "node_setup", "k3s_config", "k3s_version")
# Programs may have had a key of this name before it became a setting. It stays theirs unless it holds a mapping.
_ONCE_FREE = "manifests"


def read_stack_settings(own_keys: Collection[str] = ()) -> dict[str, Any]:
    """Returns every key of our namespace, and the project's keys that name a setting and are not `own_keys`."""
    file, own = read_stack_file(), set(map(normalized, own_keys))
    problems = [*_misplaced(file)]
    ours: dict[str, Any] = {}
    for key in stack_configuration():
        namespace, _, name = key.partition(":")
        if namespace == pulumi.get_project() and normalized(name) in own:
            continue
        if namespace == pulumi.get_project() and name == _ONCE_FREE and not isinstance(_value(key, file), Mapping):
            continue
        if namespace == NAMESPACE or (namespace == pulumi.get_project() and normalized(name) in (*_SETTINGS, "name")):
            ours[key] = _value(key, file)
        elif namespace == pulumi.get_project():
            problems += _misspelt(name)
    refuse([*problems, *_given_twice(ours), *_of_another_project(ours, file)])
    return functools.reduce(combine, ({key.partition(":")[2]: value} for key, value in ours.items()), {})


def combine(arguments: Mapping[str, Any], configured: Mapping[str, Any]) -> dict[str, Any]:
    """Adds up settings from two places. Neither wins over the other, as the loser would be ignored without a word."""
    message = "is given twice, with two values. Keep it in either the program's arguments or the stack's configuration."
    refuse(Problem(".".join(path), message) for path, _ in _conflicts(arguments, configured))
    return _merged(arguments, configured)


def _merged(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    both = dict(one)
    for spelt, value in other.items():
        key = _spelling_in(both, spelt)
        if isinstance(both.get(key), Mapping) and isinstance(value, Mapping):
            both[key] = _merged(both[key], value)
        elif both.get(key) is None:
            both[key] = value
    return both


def _conflicts(one: Mapping[str, Any], other: Mapping[str, Any]) -> Iterator[tuple[list[str], list[str]]]:
    """Yields each setting that has two values, as its path in `one` and its path in `other`."""
    for spelt, value in other.items():
        key = _spelling_in(one, spelt)
        if isinstance(one.get(key), Mapping) and isinstance(value, Mapping):
            yield from (([key, *first], [spelt, *second]) for first, second in _conflicts(one[key], value))
        elif one.get(key) is not None and value is not None and value != one[key]:
            yield [key], [spelt]


def _spelling_in(settings: Mapping[str, Any], key: str) -> str:
    if normalized(key) not in _NAMES_AT_ANY_DEPTH:
        return key
    return next((each for each in settings if normalized(each) == normalized(key)), key)


def _given_twice(configuration: Mapping[str, Any]) -> Iterator[Problem]:
    """Yields each setting with two values. The project's key counts as newer, as `pulumi config set` writes it."""
    keys = sorted(configuration, key=lambda key: not key.startswith(f"{NAMESPACE}:"))
    for pair in itertools.combinations(keys, 2):
        for paths in _conflicts(*({key.partition(":")[2]: configuration[key]} for key in pair)):
            older, newer = (_pulumi_path(key, path[1:]) for key, path in zip(pair, paths, strict=True))
            command = shlex.join(["pulumi", "config", "rm", "--stack", pulumi.get_stack(), "--path", older])
            message = f"is given twice, with two values: as {older} and as {newer}. To keep the second, run: {command}"
            yield Problem(".".join(paths[1]), message)


def _pulumi_path(key: str, inside: Sequence[str]) -> str:
    return key + "".join(f".{each}" if re.fullmatch(r"[-\w]+", each) else f"[{json.dumps(each)}]" for each in inside)


def _of_another_project(ours: Collection[str], file: Mapping[str, Any]) -> Iterator[Problem]:
    """Finds the settings of a stack file that was copied from another project, or whose project was renamed."""
    project = pulumi.get_project()
    if any(normalized(key.partition(":")[2]) == "controlplane" for key in ours):
        return
    for key in stack_configuration():
        namespace, _, name = key.partition(":")
        is_foreign = namespace != project and not _nearest(namespace, [NAMESPACE])
        if is_foreign and name == "controlPlane" and _is_a_setting(name, _value(key, file)):
            message = f"is read by nothing, as the project is named {project}."
            yield Problem(key, f"{message} In the stack file, replace {namespace}: with {project}: in every key.")


def unread_keys(clusters: Sequence[Section]) -> Iterator[Problem]:
    """Yields the keys of the stack's configuration that are meant for a cluster, and that no cluster was given."""
    fix = (
        "Make the cluster with K3sCluster.from_config(), which reads it, or give it as an argument and remove the key."
    )
    file = read_stack_file()
    for key in stack_configuration():
        namespace, _, spelt = key.partition(":")
        name = _SETTINGS.get(normalized(spelt), "")
        given = [getattr(cluster, name) for cluster in clusters if name in cluster.model_fields_set]
        is_stray = normalized(namespace) == normalized(NAMESPACE) and namespace != pulumi.get_project()
        if is_stray and not given:
            yield Problem(key, f"is in the stack's configuration, and the program does not pass it on. {fix}")
        elif namespace == pulumi.get_project() and name in _UNMISTAKABLE and _is_a_setting(name, _value(key, file)):
            lacks_bucket = name == "backups" and part(_value(key, file), "s3") and not any(each.s3 for each in given)
            if not given or lacks_bucket:
                own = "If the key is your program's own, give it another name."
                yield Problem(key, f"is in the stack's configuration, and no cluster gets it. {fix} {own}")


def _is_a_setting(name: str, value: Any) -> bool:
    """Returns whether the value fits the setting, even in part, as after the first of several `config set`s."""
    with contextlib.suppress(SettingsError):
        return all(problem.message == "is required." for problem in model.Settings.read({name: value}).problems)
    return False


def _value(key: str, file: Mapping[str, Any]) -> Any:
    namespace, _, name = key.partition(":")
    written = part(file, "config")
    typed = part(written, key) or (part(written, name) if namespace == pulumi.get_project() else None)
    try:
        value = as_typed(name, _decode(stack_configuration()[key]), typed)
        # The token is kept secret in any case, and a plain token lets the first round of checks ask Hetzner.
        is_secret = pulumi.runtime.is_config_secret(key) and normalized(name) != "hcloudtoken"
        return with_secrets_marked(value, typed) if is_secret else value
    except RecursionError:
        raise SettingsError([Problem("settings", TOO_DEEP)]) from None


def _decode(text: str) -> Any:
    """Decodes a value. Pulumi hands over mappings and lists as JSON, and everything else as text."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text or None
    except json.JSONDecodeError:
        return text


def _misplaced(file: Mapping[str, Any]) -> Iterator[Problem]:
    for key in stack_configuration():
        namespace, _, name = key.partition(":")
        if namespace not in (NAMESPACE, pulumi.get_project()) and _nearest(namespace, [NAMESPACE]):
            yield Problem(key, f"is read by nothing. Write it as {NAMESPACE}:{name}.")
    for key in file:
        if normalized(key.rpartition(":")[2]) in _SETTINGS:
            yield Problem(
                key, "is outside `config:` in the stack file, so Pulumi ignores it. Indent it under `config:`."
            )


def _misspelt(name: str) -> Iterator[Problem]:
    if near := _nearest(name, {*_SETTINGS.values()} - {_ONCE_FREE}):
        own = f"If the key is your program's own, pass own_keys=[{name!r}] to from_config."
        yield Problem(name, f"is not a setting. Did you mean {near}? {own}")


def _nearest(word: str, known: Collection[str]) -> str | None:
    spelt = {normalized(each): each for each in known}
    return next((spelt[near] for near in difflib.get_close_matches(normalized(word), spelt, n=1, cutoff=0.87)), None)
