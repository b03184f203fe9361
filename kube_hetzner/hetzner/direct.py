"""Requests to Hetzner that the provider has no function for."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from pulumi import Output

from ..errors import KubeHetznerError, Problem, SettingsError
from ..settings.environment import HOW_TO_GET_A_TOKEN, has_engine
from .sweep import Api, Refused

T = TypeVar("T")


class Direct:
    def __init__(self, token: Output[str], endpoint: Output[str | None] | None) -> None:
        self.access: dict[str, Any] = {"token": token, "endpoint": endpoint}

    async def ask(self, question: Callable[[Api], T]) -> T | None:
        """None under Pulumi's mocks, and in a preview in which the token is unknown."""
        access = await Output.from_input(self.access).future()
        if not (access and has_engine()):
            return None
        try:
            return await asyncio.to_thread(question, Api(**access))
        except OSError as error:
            if isinstance(error, Refused) and error.status == 401:
                message = f"Hetzner does not know this token. {HOW_TO_GET_A_TOKEN}"
                raise SettingsError([Problem("hcloud_token", message)]) from None
            raise KubeHetznerError(f"A request to Hetzner's API failed: {error}") from None
