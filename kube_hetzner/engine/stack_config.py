"""The settings in a stack's configuration, which they share with the keys of the user's own program."""

import contextlib
import difflib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pulumi

from ..errors import Problem, SettingsError, refuse
from ..settings import model
from ..settings.section import TOO_DEEP, Section, normalized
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
    """Every key of our namespace, and those of the project's that name a setting and are not among `own_keys`."""
    file, own = read_stack_file(), set(map(normalized, own_keys))
    problems = [*_misplaced(file)]
    settings: dict[str, Any] = {}
    for key in stack_configuration():
        namespace, _, name = key.partition(":")
        if namespace == pulumi.get_project() and normalized(name) in own:
            continue
        if namespace == pulumi.get_project() and name == _ONCE_FREE and not isinstance(_value(key, file), Mapping):
            continue
        if namespace == NAMESPACE or (namespace == pulumi.get_project() and normalized(name) in (*_SETTINGS, "name")):
            settings = combine(settings, {name: _value(key, file)})
        elif namespace == pulumi.get_project():
            problems += _misspelt(name)
    refuse(problems)
    return settings


def combine(one: Mapping[str, Any], other: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """Settings from two places. Neither wins over the other, as the loser would be ignored without a word."""
    both = dict(one)
    for key, value in other.items():
        spellings = (
            each for each in both if normalized(each) == normalized(key) and normalized(key) in _NAMES_AT_ANY_DEPTH
        )
        key = next(spellings, key)
        if isinstance(both.get(key), Mapping) and isinstance(value, Mapping):
            both[key] = combine(both[key], value, f"{path}{key}.")
        elif both.get(key) is None:
            both[key] = value
        elif value is not None and value != both[key]:
            places = f"the program's arguments, the keys that start with {NAMESPACE}: and the project's own keys"
            refuse([Problem(f"{path}{key}", f"is given twice, with two values. Keep it in only one of {places}.")])
    return both


def unread_keys(clusters: Sequence[Section]) -> Iterator[Problem]:
    """The keys of the stack's configuration that are meant for a cluster, but that the program passed to none."""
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
    """An incomplete setting counts too, as when only the first of several `pulumi config set` commands has been run."""
    with contextlib.suppress(SettingsError):
        return all(problem.message == "is required." for problem in model.Settings.read({name: value}).problems)
    return False


def _value(key: str, file: Mapping[str, Any]) -> Any:
    namespace, _, name = key.partition(":")
    written = part(file, "config")
    typed = part(written, key) or (part(written, name) if namespace == pulumi.get_project() else None)
    try:
        value = as_typed(name, _decode(stack_configuration()[key]), typed)
        # The token is kept secret in any case, and a plain one lets the first round of checks ask Hetzner.
        is_secret = pulumi.runtime.is_config_secret(key) and normalized(name) != "hcloudtoken"
        return with_secrets_marked(value, typed) if is_secret else value
    except RecursionError:
        raise SettingsError([Problem("settings", TOO_DEEP)]) from None


def _decode(text: str) -> Any:
    """Pulumi hands over mappings and lists as JSON, and everything else as text."""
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
