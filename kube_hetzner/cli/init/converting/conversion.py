"""Collects our settings, each with its place in the old file, and leaves out the settings that the library refuses."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from ....errors import Problem
from ....hetzner.api.catalogue import Catalogue
from ....settings.secrecy import URL_WITH_PASSWORD
from ..stacks import NewStack
from ..telling import Paragraph
from .old_config import OldConfig

# How a secret usually stands in a command or an argument. A false alarm costs little, as what is left out is listed.
_LOOKS_SECRET = re.compile(
    r"""
      (token|secret|passw(or)?d|pass|pwd|key|credentials?)["']?\s*[=:]\s*\S
    | --[-\w]*(token|secret|passw(or)?d|key)\s+\S
    | \b(bearer|chpasswd|sshpass|authorization)\b | private\ key | tskey- | \w+://[^/\s]+@
    | \s(-u\s*|--user[\s=]+)\S+:\S | \blogin\b.*\s(-p|--password-stdin)
    | [a-z0-9+_]{32} | [0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SECRET = "It seems to hold a secret. Add it with `pulumi config set --secret --path`."


class _Carried(NamedTuple):
    path: Sequence[str]
    value: Any
    origin: str
    is_item: bool  # Whether it is one item of the list at that path.
    is_needed: bool  # Whether the cluster would be different, or more open, without it.


class Conversion:
    def __init__(self, old: OldConfig) -> None:
        self._old = old
        self._carried: list[_Carried] = []
        self.differences: list[str] = []
        self.to_do: list[Paragraph] = []

    def put(self, path: str | Sequence[str], value: Any, origin: str, *, needed: bool = False) -> None:
        """Carries over any value but empty text. Give a path in parts if a user's key in it may hold dots."""
        if value != "" or not isinstance(path, str):
            parts = path.split(".") if isinstance(path, str) else path
            self._carry(_Carried(parts, value, origin, False, needed))

    def add(self, path: str, item: Any, origin: str) -> None:
        self._carry(_Carried(path.split("."), item, origin, True, False))

    def is_free_of_secrets(self, text: str, origin: str) -> bool:
        """Tells whether free text, such as a command, seems to hold no secret. Other text is listed as left out."""
        if looks_secret := bool(_LOOKS_SECRET.search(text)):
            self._old.top.tell(origin, _SECRET)
        return not looks_secret

    def unless_secret(self, text: str) -> str:
        """Returns text that is to be printed, or nothing if it holds one of the file's secrets."""
        return "" if any(secret in text for secret in self._old.secrets) else text

    def differs(self, sentence: str) -> None:
        if sentence not in self.differences:
            self.differences.append(sentence)

    def checked_settings(self, project: str, catalogue: Catalogue | None) -> dict[str, Any]:
        while True:
            settings, paths = self._settings()
            problems = list(NewStack(project, "prod", "", settings).problems(catalogue))
            blamed = [(problem, self._blamed(problem, paths)) for problem in problems]
            spared = [(problem, each) for problem, some in blamed if _can_go(some) for each in some]
            if not problems:
                return settings
            if not spared:
                lines = (f"\n  {some[0].origin if some else path}: {message}" for (path, message), some in blamed)
                raise click.ClickException(
                    f"{self._old.file} has settings that can be neither carried over nor left out. Change them in a "
                    f"copy of it:{''.join(dict.fromkeys(lines))}"
                )
            for problem, each in spared:
                default = " Until you set one, the cheapest is used." if each.path[-1] == "server_type" else ""
                self._old.top.tell(each.origin, problem.message + default)
            self._carried = [each for each in self._carried if not any(each is gone for _, gone in spared)]

    def _carry(self, carried: _Carried) -> None:
        if carried.origin in self._old.unresolved:
            return  # The old tool's default would be a guess.
        text = json.dumps([carried.path, carried.value], ensure_ascii=False)
        is_known = any(json.dumps(secret, ensure_ascii=False)[1:-1] in text for secret in self._old.secrets)
        if not (is_known or re.search(URL_WITH_PASSWORD, text)):
            self._carried.append(carried)
        elif carried.is_needed:
            self._old.top.refuse(carried.origin, "holds one of the file's secrets. Change it in a copy of the file.")
        else:
            self._old.top.tell(carried.origin, _SECRET)

    def _settings(self) -> tuple[dict[str, Any], list[str]]:
        """Returns the settings, and the path of each carried value, as a problem with it would be given."""
        settings: dict[str, Any] = {}
        paths = []
        for (*sections, key), value, _, is_item, _ in self._carried:
            section = settings
            for name in sections:
                section = section.setdefault(name, {})
            paths.append(".".join([*sections, key]) + (f"[{len(section.get(key, []))}]" if is_item else ""))
            section[key] = [*section.get(key, []), value] if is_item else value
        return settings, paths

    def _blamed(self, problem: Problem, paths: Sequence[str]) -> list[_Carried]:
        """Returns the value that holds the place of the problem, or else all the values in that place."""
        pairs = list(zip(paths, self._carried, strict=True))
        exact = [each for path, each in pairs if path == problem.path]
        around = [each for path, each in pairs if _is_in(problem.path, path)]
        return exact or around or [each for path, each in pairs if _is_in(path, problem.path)]


def _can_go(blamed: Sequence[_Carried]) -> bool:
    return not any(each.is_needed for each in blamed)


def _is_in(path: str, outer: str) -> bool:
    return path.startswith((f"{outer}.", f"{outer}["))
