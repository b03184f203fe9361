"""A script: waits until the Kubernetes API answers at its address, as seen from where Pulumi runs."""

import http.client
import json
import ssl
import sys
import time
import urllib.error
import urllib.request

LIMIT_SECONDS = 300
IN_A_ROW = 10  # A balancer takes its targets in turn, and is slow to drop one that has left.


def obstacle(endpoint: str, context: ssl.SSLContext) -> str | None:
    try:
        urllib.request.urlopen(f"{endpoint}/readyz", timeout=5, context=context).close()
    except urllib.error.HTTPError as reply:
        # k3s answers 503 until its API is ready, and from then on asks who is calling.
        return None if reply.code in (401, 403) else str(reply)
    except (OSError, http.client.HTTPException) as error:
        return str(error)
    return None


def trusting(ca: str) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=ca)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # As Go, and so every Kubernetes client, verifies.
    return context


def wait(endpoint: str, ip: str, ca: str, limit: float = LIMIT_SECONDS) -> None:
    context = trusting(ca)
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
