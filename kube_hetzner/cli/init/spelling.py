"""Spells the names of settings in one way, and leaves alone the keys that users choose, such as labels."""

import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...common.names import normalized
from ...errors import Problem, SettingsError
from ...settings.model import Settings
from ...settings.section import Section


def respelled(settings: Mapping[str, Any], spell: Callable[[str], str] = str) -> dict[str, Any]:
    """Respells each setting's name from the model with `spell`. Any other key stays, for the checks to name."""

    def visit(value: Any, hint: Any) -> Any:
        if isinstance(value, list):
            return [visit(item, hint) for item in value]
        section = next(_sections_in(hint), None)
        if not (section and isinstance(value, Mapping)):
            return value
        if typing.get_origin(hint) is dict:
            return {key: visit(item, section) for key, item in value.items()}
        names, result = {normalized(name): name for name in section.model_fields}, {}
        for key, item in value.items():
            if (name := names.get(normalized(key))) is None:
                result[key] = item
            elif spell(name) in result:
                raise SettingsError([Problem(name, "is given twice, in two spellings. Keep one.")])
            elif item is not None:
                result[spell(name)] = visit(item, section.model_fields[name].annotation)
        return result

    return dict(visit(settings, Settings))


def _sections_in(hint: Any) -> Iterator[type[Section]]:
    if isinstance(hint, type) and issubclass(hint, Section):
        yield hint
    for part in typing.get_args(hint):
        yield from _sections_in(part)
