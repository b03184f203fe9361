"""Ways to read a value as people write it. A check returns the clean value, or raises a ValueError with the fix."""

import re
from collections.abc import Callable
from typing import Any

from pulumi import Output
from pydantic import PlainValidator, ValidationInfo

from ...errors import Problem, SettingsError
from ..secrecy import URL_WITH_PASSWORD

DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
DNS_NAME = rf"{DNS_LABEL}(\.{DNS_LABEL})*"


class MaybeSecret(str):
    """Text from a stack's configuration that may be encrypted there. It is kept secret where that can be done."""


class Secret(MaybeSecret):
    """Text that the stack file holds encrypted. A setting that cannot keep it secret refuses it."""


def refuse_if_secret(value: object) -> object:
    if isinstance(value, Secret):
        raise ValueError("cannot be kept secret, as Pulumi's state and preview show it. Set it again without --secret.")
    return value


def holds_a_secret(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return isinstance(value, MaybeSecret) or any(map(holds_a_secret, items))


def verbatim(value: object) -> str:
    """Reads text, even where YAML has made a number of `tier: 1`, or a boolean of `spot: true`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        raise ValueError("was read as a number, which may have lost digits. Put it in quotes.")
    if not isinstance(value, str | int):
        raise ValueError("must be text.")
    if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \+0000 UTC", str(value)):
        raise ValueError("is a date that Pulumi has made a time stamp of. Type it again, in quotes.")
    if re.search("[\0\ud800-\udfff]", str(value)):
        raise ValueError("has bytes that are not text. Save its file as UTF-8, and run Pulumi in a UTF-8 locale.")
    return str(value)


def exact(value: object) -> str:
    """Accepts only text, for values that must be exact. YAML reads an unquoted 0123 as 83, and on as true."""
    if isinstance(value, int):
        raise ValueError("must be text. Put it in quotes.")
    return verbatim(value)


def text(value: object) -> str:
    return verbatim(value).removeprefix("\ufeff").strip()


def plain(check: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: check(text(refuse_if_secret(value))))


def deferrable(check: Callable[[str], str], read: Callable[[object], str] = text) -> PlainValidator:
    """Does what `plain` does, for a setting that may also be a Pulumi output or a secret."""
    return PlainValidator(lambda value, info: check_when_known(value, info, check, read))


def check_when_known(
    value: object, info: ValidationInfo, check: Callable[[str], str], read: Callable[[object], str] = text
) -> str | Output[str]:
    """Checks text now, and a Pulumi output once it has a value. A secret becomes an output."""
    setting = str(info.field_name)

    def later(known: object) -> str:
        try:
            return check(read(known))
        except ValueError as error:
            raise SettingsError([Problem(setting, str(error))]) from None

    if isinstance(value, Output):
        return value.apply(later)
    if not (isinstance(value, MaybeSecret) or re.match(URL_WITH_PASSWORD, read(value))):
        return check(read(value))
    try:
        return Output.secret(check(read(value)))
    except ValueError as error:
        raise ValueError(str(error).replace(repr(read(value)), "the secret")) from None


def matching(pattern: str, expected: str, *, lower: bool = True) -> Callable[[str], str]:
    def check(value: str) -> str:
        clean = value.lower() if lower else value
        if not re.fullmatch(pattern, clean):
            raise ValueError(f"{value!r} is not {expected}.")
        return clean

    return check


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
