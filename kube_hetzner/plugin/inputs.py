"""Turns the arguments that Pulumi hands over from another language into settings as a Python program gives them."""

from collections.abc import Mapping
from typing import Any

from pulumi import Inputs, Output, Resource

from ..engine.sdk import block_on, is_known, sources_of, value_of
from ..settings.values.reading import MaybeSecret


def read_inputs(inputs: Inputs) -> tuple[dict[str, Any], list[Resource]]:
    """Returns the settings, and the resources that they come from.

    Any value may arrive as an output, even a count from the stack's configuration, so the known outputs are opened.
    """
    sources: list[Resource] = []

    async def read(value: Any, *, is_secret: bool) -> Any:
        if isinstance(value, Output):
            sources.extend(await sources_of(value))
            if not await is_known(value):
                return value
            return await read(await value_of(value), is_secret=is_secret or await value.is_secret())
        if isinstance(value, Mapping):
            return {key: await read(item, is_secret=is_secret) for key, item in value.items()}
        if isinstance(value, list):
            return [await read(item, is_secret=is_secret) for item in value]
        if isinstance(value, float) and value.is_integer():  # Pulumi has only one kind of number.
            return int(value)
        # One secret can make its whole section secret, so it stays secret in every setting that can be.
        return MaybeSecret(value) if is_secret and isinstance(value, str) else value

    return block_on(read(inputs, is_secret=False)), sources
