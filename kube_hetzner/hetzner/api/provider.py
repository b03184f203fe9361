"""The hcloud provider: the user's, or our own provider, which polls within Hetzner's rate limit."""

import math
from collections.abc import Mapping

import pulumi
import pulumi_hcloud as hcloud
from pulumi import Output

from ...engine.scope import Scope

# Hetzner allows 3,600 requests an hour. Each poll of a new server counts, and on a slow day a server takes 15 minutes.
REQUESTS_FOR_POLLING, SLOW_DAY_SECONDS = 3000, 900
MAX_STEADY_INTERVAL = 4


def given_provider(opts: pulumi.ResourceOptions | None) -> pulumi.ProviderResource | None:
    """Returns the hcloud provider that a component with these options would hand to its children."""
    opts = opts or pulumi.ResourceOptions()
    providers = opts.providers.values() if isinstance(opts.providers, Mapping) else opts.providers or []
    inherited = opts.parent.get_provider("hcloud:index:Server") if opts.parent else None
    return next((each for each in (opts.provider, *providers, inherited) if each and each.package == "hcloud"), None)


def hetzner_provider(scope: Scope, token: Output[str], servers: int) -> hcloud.Provider:
    """Creates the provider, and chooses how it polls.

    A constant interval notices a server sooner. Many servers need exponential backoff to fit the rate limit.
    """
    interval = math.ceil(servers * SLOW_DAY_SECONDS / REQUESTS_FOR_POLLING)
    is_steady = interval <= MAX_STEADY_INTERVAL
    return hcloud.Provider(
        scope.name("hcloud"),
        token=token,
        poll_function="constant" if is_steady else "exponential",
        poll_interval=f"{interval}s" if is_steady else "500ms",
        opts=scope.options(),
    )
