"""A script: waits until the Kubernetes API answers at its address, as seen from where Pulumi runs."""

import http.client
import json
import ssl
import sys
import tempfile
import time
import urllib.request
from collections.abc import Mapping

LIMIT_SECONDS = 300
IN_A_ROW = 10  # A load balancer uses its targets in turn, and is slow to drop a target that has left.


def obstacle(endpoint: str, context: ssl.SSLContext) -> str | None:
    try:
        urllib.request.urlopen(f"{endpoint}/readyz", timeout=5, context=context).close()
    except (OSError, http.client.HTTPException) as error:
        return str(error)
    return None


def as_administrator(files: Mapping[str, str]) -> ssl.SSLContext:
    """Returns a context that logs in. An anonymous caller is answered 401, whether the API is ready or not."""
    context = ssl.create_default_context(cadata=files["ca.crt"])
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # As Go, and so every Kubernetes client, verifies.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as identity:  # Python takes a key only from a file.
        print(files["admin.crt"], files["admin.key"], sep="\n", file=identity, flush=True)
        context.load_cert_chain(identity.name)
    return context


def wait(endpoint: str, ip: str, files: Mapping[str, str], limit: float = LIMIT_SECONDS) -> None:
    context = as_administrator(files)
    deadline = time.monotonic() + limit
    while last := next(filter(None, (obstacle(endpoint, context) for _ in range(IN_A_ROW))), None):
        if time.monotonic() > deadline:
            sys.exit(
                f"probe: the API did not answer at {endpoint} within {limit} s: {last}\n"
                f"Check that firewall.api_sources has this machine's address, that api.hostname points at {ip}, "
                "and with api.private that this machine is inside the network."
            )
        time.sleep(0.5)


if __name__ == "__main__":
    wait(**json.load(sys.stdin))
