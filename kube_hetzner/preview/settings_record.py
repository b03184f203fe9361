"""Keeps a record of the settings, so that a run can say which have changed since the last complete `up`."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pulumi
from pulumi import Output, Resource

from ..common.names import SETTINGS_HEADING
from ..engine.outputs import fingerprint, in_background
from ..engine.scope import Scope
from ..engine.sdk import is_known, value_of
from ..engine.stashes import record
from ..settings.model import File
from ..settings.secrecy import may_be_secret
from ..settings.section import Section
from ..settings.values.kubernetes import Taint
from ..settings.values.manifests import Manifest
from ..state.names import SETTINGS
from .setting_changes import ABSENT, SECRET, Outlook, Record, Value, describe_changes

MAX_SHOWN = 60


class SettingsDiff(NamedTuple):
    old: Record
    new: Record

    @property
    def paths(self) -> list[str]:
        return [change.path for change in describe_changes(self.old, self.new, {}, Outlook())]

    def tell(self, scope: Scope, nodes: Mapping[str, Sequence[str]], outlook: Outlook) -> None:
        """Logs the changes. `nodes` has the nodes of each pool or host, by its path."""
        if not (changes := describe_changes(self.old, self.new, nodes, outlook)):
            return
        say = pulumi.log.warn if any(change.is_disruptive for change in changes) else pulumi.log.info
        lines = [f"  - {change.sentence}" for change in changes]
        if pulumi.runtime.is_dry_run():
            say("\n".join([SETTINGS_HEADING, *lines]), scope.parent)
            return
        # Until a run has ended, Pulumi shows only the first line of each message.
        say(SETTINGS_HEADING, scope.parent)
        for line in lines:
            pulumi.log.info(line, scope.parent)


async def compare_settings(scope: Scope, settings: Section) -> SettingsDiff:
    """Compares the settings with their record. The result is empty until an `up` has ended."""
    old = scope.stored.last_record(scope.name(SETTINGS))
    return SettingsDiff({}, {}) if old is None else SettingsDiff(old, await record_of(settings))


def record_settings(scope: Scope, settings: Section, after: Sequence[Resource]) -> None:
    record(scope, SETTINGS, Output.secret(in_background(record_of(settings))), after=after)


async def record_of(settings: Section) -> Record:
    """Records only what differs from its default, so that a release which adds a setting changes no record."""
    values: dict[str, Value] = {}

    async def walk(path: str, name: str, value: Any, default: Any, *, hidden: bool) -> None:
        hidden = hidden or (may_be_secret(name) and not isinstance(value, Section | Mapping | bool))
        if isinstance(value, Output) and await is_known(value) and not await value.is_secret():
            value = await value_of(value)
        if isinstance(value, Section):
            if default is None:  # A pool, a chart or the like, which counts even with nothing set in it.
                values[path] = Value(shown="", default=ABSENT, digest="")
            for field, definition in type(value).model_fields.items():
                if isinstance(value, File) and field == "file":  # Only the content matters, wherever it comes from.
                    continue
                usual = None if definition.is_required() else definition.default
                await walk(f"{path}.{field}".removeprefix("."), field, getattr(value, field), usual, hidden=hidden)
        elif isinstance(value, Mapping):
            for key, item in value.items():
                await walk(f"{path}.{key}", str(key), item, None, hidden=hidden)
        elif isinstance(value, Output) or value != default:
            shown, content = await _show(value, name, hidden=hidden)
            usual, _ = await _show(default, name, hidden=False)
            values[path] = Value(shown=shown, default=usual, digest=fingerprint(content))

    await walk("", "", settings, settings, hidden=False)
    return values


async def _show(value: Any, name: str, *, hidden: bool) -> tuple[str, Any]:
    """Returns the text that a preview shows for a value, and the full value, by which a change is noticed."""
    if isinstance(value, Output):
        if not await is_known(value):
            return "a value that is not known yet", None
        return await _show(await value_of(value), name, hidden=hidden or await value.is_secret())
    if isinstance(value, Section | Mapping):
        items = {
            key: item for key, item in sorted(dict(value).items(), key=lambda pair: str(pair[0])) if item is not None
        }
        parts = {
            str(key): await _show(item, str(key), hidden=hidden or may_be_secret(str(key)))
            for key, item in items.items()
        }
        shown = "{" + ", ".join(f"{key}: {part[0]}" for key, part in parts.items()) + "}"
        return SECRET if hidden else shown, {key: part[1] for key, part in parts.items()}
    if isinstance(value, list | tuple) and not isinstance(value, Taint):
        each = [await _show(item, name, hidden=hidden) for item in value]
        return SECRET if hidden else f"[{', '.join(part[0] for part in each)}]", [part[1] for part in each]
    if value is None:
        return ABSENT, None
    if isinstance(value, Manifest):
        if value.file:
            count = f"{len(value.objects)} objects" if len(value.objects) > 1 else "1 object"
            return f"{_abridged(value.file, name)} ({count})", value.objects
        return f"{len(value.text.encode())} bytes", value.text
    text = json.dumps(value) if isinstance(value, bool | int | float) else str(value)
    return SECRET if hidden else _abridged(text, name), text


def _abridged(text: str, name: str) -> str:
    if name == "content":
        return f"{len(text.encode())} bytes"
    if name == "drain_timeout":
        return f"{text}s"
    if len(text) > MAX_SHOWN and name != "taints":
        text = f"{text[: MAX_SHOWN // 2]}...{text[-MAX_SHOWN // 2 :]}"
    return text if re.fullmatch(r"[!-~]+", text) else json.dumps(text, ensure_ascii=False)
