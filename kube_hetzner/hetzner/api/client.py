"""Our own requests to Hetzner: the gate's, and the requests that the provider has no function for."""

import asyncio
from collections.abc import Callable
from typing import Any, Self, TypeVar

import pulumi_hcloud as hcloud
from pulumi import Output, ProviderResource

from ...engine.sdk import has_engine, value_of
from ...engine.threads import in_thread
from ...errors import KubeHetznerError, Problem, SettingsError
from .rest import ApiError, HetznerApi
from .token import HOW_TO_GET_A_TOKEN, HOW_TO_MAKE_A_TOKEN, if_set

T = TypeVar("T")


class HetznerClient:
    def __init__(self, token: Output[str], endpoint: Output[str | None] | None, setting: str = "hcloud_token") -> None:
        """Makes a client. `setting` is where the token comes from, for messages."""
        self._setting = setting
        self.access: dict[str, Any] = {"token": token, "endpoint": endpoint}
        self._first_request: asyncio.Future[Any] | None = None

    @classmethod
    def like(cls, provider: ProviderResource | None, token: Output[str]) -> Self:
        """Returns a client for the endpoint of the user's provider, or else for the default endpoint."""
        return cls(token, if_set(provider.endpoint) if isinstance(provider, hcloud.Provider) else None)

    async def request(self, work: Callable[[HetznerApi], T]) -> T | None:
        """Returns what `work` returns, or None under Pulumi's mocks and in a preview in which the token is unknown.

        Requests wait for the client's first and share its failure, so that a wrong token is tried only once.
        """
        if self._first_request and not self._first_request.done():
            await self._first_request
        request = asyncio.ensure_future(self._run(work))
        self._first_request = self._first_request or request
        return await request

    async def _run(self, work: Callable[[HetznerApi], T]) -> T | None:
        access = await value_of(Output.from_input(self.access))
        if not (access and has_engine()):
            return None
        try:
            return await in_thread(lambda: work(HetznerApi(**access)))
        except OSError as error:
            if isinstance(error, ApiError) and error.code == "unauthorized":
                fix = HOW_TO_GET_A_TOKEN if self._setting == "hcloud_token" else HOW_TO_MAKE_A_TOKEN
                raise SettingsError([Problem(self._setting, f"Hetzner does not know this token. {fix}")]) from None
            raise KubeHetznerError(f"A request to Hetzner's API failed: {error}") from None
