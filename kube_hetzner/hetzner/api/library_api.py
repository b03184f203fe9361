"""The Hetzner Cloud API through Hetzner's own library, for all that is not stored in the state."""

from typing import Any

import hcloud
import requests

from .rest import TIMEOUT_SECONDS, TRIES, ApiError, ConnectionFailure, HetznerApi


class HcloudApi(HetznerApi):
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
            raise ConnectionFailure(f"{self._endpoint} did not answer {method} {path}: {error}") from None
