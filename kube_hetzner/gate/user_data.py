"""Keeps secrets out of the user data of autoscaled nodes, which a pod on the host's network can read."""

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Output

from ..engine.sdk import value_of
from ..errors import Problem
from ..k3s.config.node_setup import setup_data
from ..settings.k3s_options import AGENT_OPTIONS
from ..settings.model import Settings
from ..settings.pools import Pool

# User data holds 32 KiB, in base64, and our scripts take the rest.
MAX_PACKED_SETUP = 8 * 1024


async def check_user_data(settings: Settings, pools: Sequence[Pool]) -> list[Problem]:
    problems = []
    for pool in (pool for pool in pools if pool.autoscale):
        reach = f"would be in the user data of the autoscaled pool {pool.name}, which privileged pods can read."
        for host, registry in settings.registries.configs.items():
            if registry.auth:
                problems.append(Problem(f"registries.configs.{host}.auth", f"{reach} Use imagePullSecrets instead."))
        addresses = {f"registries.mirrors.{host}": each.endpoint for host, each in settings.registries.mirrors.items()}
        for path, urls in {"k3s_download_url": [settings.k3s_download_url], **addresses}.items():
            if await Output.from_input(urls).is_secret():
                problems.append(Problem(path, f"holds a secret, which {reach} Use an address that needs none."))
        layers: Mapping[str, Any] = {"": settings, f"{pool.path}.": pool}
        for prefix, layer in layers.items():
            options = {option: value for option, value in layer.k3s_config.items() if option in AGENT_OPTIONS}
            for path, value in {"k3s_config": options, "node_setup": setup_data([layer.node_setup])}.items():
                if await Output.from_input(value).is_secret():
                    message = f"holds a secret, which {reach} Give it to static pools only."
                    problems.append(Problem(prefix + path, message))
        known = await value_of(Output.from_input(setup_data([settings.node_setup, pool.node_setup])))
        packed = zlib.compress(json.dumps([known, settings.network.blocked_for_pods]).encode())
        if (size := len(packed)) > MAX_PACKED_SETUP:
            message = f"packs to {size} bytes, and an autoscaled node's user data has room for {MAX_PACKED_SETUP}."
            problems.append(Problem(f"{pool.path}.node_setup", f"{message} Download large files in a command."))
    return problems
