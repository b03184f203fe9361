"""Requests to Hetzner that the provider has no function for."""

from collections.abc import Callable
from typing import Any, TypeVar

import hcloud
import requests
from pulumi import Output

from ..engine.sdk import has_engine, value_of
from ..engine.threads import in_thread
from ..errors import KubeHetznerError, Problem, SettingsError
from .api import TIMEOUT_SECONDS, TRIES, Api, ApiError, NoAnswer
from .token import HOW_TO_GET_A_TOKEN, HOW_TO_MAKE_A_TOKEN

T = TypeVar("T")


class HcloudApi(Api):
    """Sends its requests through Hetzner's own library, which also brings CA certificates."""

    # The library itself retries conflicts, the rate limit, bad gateways and timeouts.
    retryable_errors = ("locked", "server_error", "service_error", "unavailable", 429, 500, 503)

    def __init__(self, token: str, endpoint: str | None, tries: int = TRIES) -> None:
        super().__init__(token, endpoint, tries)
        self._client = hcloud.Client(token, self._endpoint, application_name="kube-hetzner", timeout=TIMEOUT_SECONDS)

    def _send(self, method: str, path: str, body: object) -> Any:
        try:
            return self._client.request(method, f"/{path}", json=body)
        except hcloud.APIException as error:
            raise ApiError(f"{method} {path}", error.code, error.message) from None
        except requests.exceptions.SSLError:
            return super()._send(method, path, body)  # A company's proxy has its CA in the system's store alone.
        except requests.Timeout as error:
            raise OSError(f"{self._endpoint} did not answer {method} {path}: {error}") from None
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
            raise NoAnswer(f"{self._endpoint} did not answer {method} {path}: {error}") from None


class HetznerClient:
    def __init__(self, token: Output[str], endpoint: Output[str | None] | None, setting: str = "hcloud_token") -> None:
        """`setting` is where the token comes from, for messages."""
        self._setting = setting
        self.access: dict[str, Any] = {"token": token, "endpoint": endpoint}

    async def request(self, work: Callable[[Api], T]) -> T | None:
        """Runs `work` with the API.

        It returns None under Pulumi's mocks, and in a preview in which the token is unknown.
        """
        access = await value_of(Output.from_input(self.access))
        if not (access and has_engine()):
            return None
        try:
            return await in_thread(lambda: work(HcloudApi(**access)))
        except OSError as error:
            if isinstance(error, ApiError) and error.code == "unauthorized":
                fix = HOW_TO_GET_A_TOKEN if self._setting == "hcloud_token" else HOW_TO_MAKE_A_TOKEN
                raise SettingsError([Problem(self._setting, f"Hetzner does not know this token. {fix}")]) from None
            raise KubeHetznerError(f"A request to Hetzner's API failed: {error}") from None
