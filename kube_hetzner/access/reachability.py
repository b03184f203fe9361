"""Fails an `up` whose Kubernetes API does not answer.

Our providers skip an API that they cannot reach, so that a refresh ends without it. In an `up`, such a provider would
apply nothing and report success. So it gets its kubeconfig only once the API has answered.
"""

import http.client
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Sequence

import pulumi
from pulumi import Output, Resource

from ..engine.outputs import after
from ..engine.scope import Scope
from ..engine.sdk import has_engine
from ..engine.threads import in_thread
from ..errors import KubeHetznerError
from .kubeconfig import Kubeconfig

# Long enough for a load balancer to take back a control plane that has just restarted.
LIMIT_SECONDS = 40
IN_A_ROW = 3  # The provider tries only once, and a load balancer may still count on a dead control plane.


def once_it_answers(scope: Scope, kubeconfig: Output[str], prerequisites: Sequence[Resource] = ()) -> Output[str]:
    """Returns the kubeconfig once the API has answered. It waits for the prerequisites, which may repair the API."""
    # Without a state this is a refresh or a destroy, or a first `up`, in which the provider fails by itself.
    if pulumi.runtime.is_dry_run() or not (scope.stored and has_engine()):
        return kubeconfig

    async def check(text: str) -> str:
        await in_thread(lambda: wait_for_the_api(Kubeconfig.read(text)))
        return text

    prepared: Output[str] = after(kubeconfig, *prerequisites)
    return prepared.apply(check)


def wait_for_the_api(kubeconfig: Kubeconfig, limit: float = LIMIT_SECONDS) -> None:
    deadline = time.monotonic() + limit
    while cause := next(filter(None, (_obstacle(kubeconfig) for _ in range(IN_A_ROW))), None):
        if time.monotonic() > deadline:
            raise KubeHetznerError(
                f"The Kubernetes API at {kubeconfig.cluster['server']} has not answered for {limit} s ({cause}), so "
                "nothing was changed in Kubernetes. Check that the cluster runs, as `kube-hetzner status` does, and "
                "that its firewall admits this machine. Then run `up` again."
            )
        time.sleep(1)


def _obstacle(kubeconfig: Kubeconfig) -> str | None:
    """Returns what would stop the provider, or None. What we cannot judge, such as an `exec` login, passes."""
    cluster, user = kubeconfig.cluster, kubeconfig.user
    proxies = dict.fromkeys(("http", "https"), cluster["proxy-url"]) if cluster.get("proxy-url") else None
    if not all(proxy.startswith("http") for proxy in (proxies or {}).values()):
        return None
    request = urllib.request.Request(f"{cluster['server'].rstrip('/')}/api")
    if user.get("token"):
        request.add_unredirected_header("Authorization", f"Bearer {user['token']}")
    try:
        tls = urllib.request.HTTPSHandler(context=kubeconfig.tls_context())
        opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies), tls)
        opener.open(request, timeout=5).close()
    except urllib.error.HTTPError as error:
        is_logged_in = bool(user.get("token") or user.get("client-key-data")) and not user.get("exec")
        return str(error) if error.code >= 500 or (is_logged_in and error.code in (401, 403)) else None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        is_beyond_us = "tls-server-name" in cluster or not cluster.get("certificate-authority-data") or user.get("exec")
        return None if isinstance(cause, ssl.SSLError) and is_beyond_us else str(cause)
    return None
