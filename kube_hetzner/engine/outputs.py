"""Ways to work with Pulumi's outputs."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from pulumi import Input, Output, Resource

from .sdk import block_on, is_known, value_of

T = TypeVar("T")

UNKNOWN = "?"


def after(value: Input[T], *others: Resource | Output[Any]) -> Output[T]:
    """Returns the value once the others are done. It waits for URNs, which every preview knows, unlike ids."""
    waits = [other if isinstance(other, Output) else other.urn for other in others]
    done = Output.unsecret(Output.all(*waits))
    return done.apply(lambda _: value)


def resolved(value: Any) -> Output[Any]:
    """Resolves the outputs nested in a value. It is a faster `Output.from_input`, which wraps every plain value too."""
    outputs: dict[int, Output[Any]] = {}

    def walk(item: Any, at_output: Callable[[Output[Any]], Any]) -> Any:
        if isinstance(item, Output):
            return at_output(item)
        if isinstance(item, Mapping):
            return {key: walk(each, at_output) for key, each in item.items()}
        return [walk(each, at_output) for each in item] if isinstance(item, list | tuple) else item

    def fill_in(known: Sequence[Any]) -> Any:
        values = dict(zip(outputs, known[1:], strict=True))
        return walk(value, lambda output: values[id(output)])

    walk(value, lambda output: outputs.setdefault(id(output), output))
    return Output.all(None, *outputs.values()).apply(fill_in)


def start_registrations() -> None:
    """Lets pending registrations begin, to save time.

    If none is under way when a program ends, the SDK waits for a time that is quadratic in the number of outputs.
    """
    block_on(asyncio.sleep(0))


def in_background(work: Awaitable[T]) -> Output[T]:
    """Starts the work. The program does not end before the work has, and fails if the work does."""
    return Output.from_input(cast(Any, work))


def wait_for(output: Output[T]) -> T | None:
    """Returns the value, or None if it is unknown.

    This blocks the whole program, so use it only for what decides which resources exist.
    """
    return block_on(value_of(output))


def known_or_unknown(value: Input[Any]) -> Output[Any]:
    """Returns the value, or `UNKNOWN` in a preview that does not know it. It must be no secret."""

    async def peek() -> Any:
        output = Output.from_input(value)
        return await value_of(output) if await is_known(output) else UNKNOWN

    return Output.from_input(peek())


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
