"""A client for the Hetzner Cloud API.

The state holds this file's text with `sweep.py`'s text, and destroy runs it with any `python3`: use the standard
library only.
"""

from __future__ import annotations

import functools
import http.client
import importlib.util
import json
import os
import ssl
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

TRIES = 6
TIMEOUT_SECONDS = 30
ACTION_SECONDS = 900
RETRYABLE_ERRORS = (
    *("conflict", "locked", "rate_limit_exceeded", "server_error", "service_error"),
    *("unavailable", "bad_gateway", "timeout", 429, 500, 502, 503, 504),
)


class ApiError(OSError):
    """`code` is the API's own, such as `locked`, or the HTTP status if the answer came from a proxy."""

    def __init__(self, request: str, code: str | int, message: str) -> None:
        super().__init__(f"Hetzner answered {request} with: {message} ({code})")
        self.code = code


class ConnectionFailure(OSError):
    """The connection failed, before or after Hetzner carried the request out."""


class HetznerApi:
    """A request may be sent twice, so make none that orders something."""

    def __init__(self, token: str, endpoint: str | None, tries: int = TRIES) -> None:
        self._token, self._tries = token, tries
        self._endpoint = endpoint or os.environ.get("HCLOUD_ENDPOINT") or "https://api.hetzner.cloud/v1"

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Returns Hetzner's answer, or None if there is no such thing. Every failure is an OSError."""
        failures = 0
        while True:
            try:
                return self._send(method, path, body)
            except ApiError as refusal:
                if refusal.code == "not_found":
                    return None
                if refusal.code not in RETRYABLE_ERRORS or failures + 1 >= self._tries:
                    raise
            except ConnectionFailure:
                if failures + 1 >= self._tries:
                    raise
            time.sleep(2**failures)
            failures += 1

    def _send(self, method: str, path: str, body: object) -> Any:
        headers = {"Content-Type": "application/json", "User-Agent": "kube-hetzner"}
        data = None if body is None else json.dumps(body).encode()
        try:
            request = urllib.request.Request(f"{self._endpoint}/{path}", data, headers, method=method)
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS, context=tls_context()) as reply:
                return json.loads(reply.read() or "{}")
        except urllib.error.HTTPError as reply:
            try:
                error = json.load(reply)["error"]
                refusal = ApiError(f"{method} {path}", error["code"], error["message"])
            except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError):
                refusal = ApiError(f"{method} {path}", reply.code, reply.reason)
            raise refusal from None
        except (OSError, http.client.HTTPException, json.JSONDecodeError) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise OSError(
                    f"{sys.executable} does not trust the certificate of {self._endpoint}: {cause.verify_message}. "
                    "If this Python is from python.org, run its `Install Certificates.command`. Otherwise install "
                    "your system's CA certificates, or set SSL_CERT_FILE to a file that holds them."
                ) from None
            raise ConnectionFailure(f"{self._endpoint} did not answer {method} {path}: {cause}") from None
        except ValueError:  # Its message may quote the token.
            raise OSError(f"{method} {path} cannot be sent. Check the token, and the URL {self._endpoint}.") from None

    def all(self, kind: str, selector: str = "", **filters: str) -> list[dict[str, Any]]:
        if selector:
            filters["label_selector"] = selector
        found, page = [], 1
        while page:
            reply = self.call("GET", f"{kind}?{urllib.parse.urlencode({'per_page': 50, 'page': page, **filters})}")
            found += reply[kind]
            page = reply["meta"]["pagination"]["next_page"]
        return found

    def act(self, path: str, body: object) -> None:
        """Runs an action to its end. There is nothing to do if what it would change is gone."""
        if reply := self.call("POST", path, body):
            self.await_action(reply["action"])

    def await_action(self, action: dict[str, Any]) -> None:
        pause, waited = 0.5, 0.0
        while action["status"] == "running":
            if waited >= ACTION_SECONDS:
                raise OSError(
                    f"Hetzner's action {action['command']} has not ended after {ACTION_SECONDS // 60} minutes"
                )
            time.sleep(pause)
            pause, waited = min(pause * 1.5, 10), waited + pause  # Each look counts against the hourly allowance.
            action = self.call("GET", f"actions/{action['id']}")["action"]
        if error := action["error"]:
            raise OSError(f"Hetzner's action {action['command']} failed: {error['message']} ({error['code']})")


@functools.lru_cache(maxsize=1)
def tls_context() -> ssl.SSLContext:
    """Returns a context that trusts the system's authorities and, where certifi is installed, certifi's too."""
    context = ssl.create_default_context()
    if importlib.util.find_spec("certifi"):
        context.load_verify_locations(importlib.import_module("certifi").where())
    return context


def names(things: list[dict[str, Any]]) -> str:
    return ", ".join(thing["name"] for thing in things)
