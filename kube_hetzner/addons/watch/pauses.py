"""Pauses alerts and healing for an `up` and for a destroy. Each pause ends by itself, as Pulumi may be killed."""

import asyncio
import contextlib
import functools
import json
import time
from pathlib import Path
from typing import Any

import pulumi
from pulumi import Output, Resource
from pulumi_command import local

from ...access.cluster_api import ClusterApi
from ...access.connection import admin_kubeconfig
from ...common.watch import CONFIG_MAPS, PAUSES
from ...engine.outputs import in_background
from ...engine.scope import Scope
from ...engine.sdk import block_on, has_engine, value_of
from ...engine.threads import in_thread
from ...k3s.installation import StartedCluster

PATH = f"{CONFIG_MAPS}/{PAUSES}"
PAUSE_SECONDS, SECONDS_BETWEEN_RENEWALS = 600, 30
# A run does not wait long for an API that is down, since it may be the repair.
ANSWER_SECONDS = 5


class PauseForUp:
    """It begins before the run changes anything, and is renewed until the cluster is ready or the run has failed."""

    def __init__(self, scope: Scope) -> None:
        self._is_wanted = has_engine() and not (pulumi.runtime.is_dry_run() or scope.stored.is_hidden)
        # These open every generation of the cluster, with the address and the credentials from before this run.
        self._kubeconfigs = {str(each.inputs["kubeconfig"]) for each in scope.stored.of_kind("kubernetes")}
        if self._is_wanted:
            block_on(self._pause(self._kubeconfigs, PAUSE_SECONDS))

    def hold_until(self, ready: Output[Any], k3s: StartedCluster) -> None:
        if self._is_wanted:
            in_background(self._hold(ready, admin_kubeconfig(k3s)))

    async def _hold(self, ready: Output[Any], kubeconfig: Output[str]) -> None:
        end, newest = asyncio.ensure_future(value_of(ready)), asyncio.ensure_future(value_of(kubeconfig))

        def current() -> set[str]:
            return {str(newest.result())} if newest.done() and not newest.exception() and newest.result() else set()

        try:
            while not (await asyncio.wait([end], timeout=SECONDS_BETWEEN_RENEWALS))[0]:
                await self._pause(self._kubeconfigs | current(), PAUSE_SECONDS)
        finally:
            # The cluster that a rebuild leaves behind stays paused, as Pulumi deletes it next.
            await self._pause(current() or self._kubeconfigs, 0)

    async def _pause(self, kubeconfigs: set[str], seconds: int) -> None:
        def pause(kubeconfig: str) -> None:
            with contextlib.suppress(OSError):
                ClusterApi(kubeconfig, ANSWER_SECONDS).patch(PATH, {"data": {"up": json.dumps(time.time() + seconds)}})

        await asyncio.gather(*(in_thread(functools.partial(pause, each)) for each in kubeconfigs))


def pause_on_destroy(scope: Scope, k3s: StartedCluster, *, after: Resource) -> None:
    """Makes a step whose deletion pauses. A destroy runs no program, and comes to this before any server."""
    job = {"url": Output.concat(k3s.endpoint, PATH), "authority": k3s.admin.ca_certificate}
    job["identity"] = Output.concat(k3s.admin.certificate, "\n", k3s.admin.key)
    local.Command(
        scope.name("watch-pause"),
        interpreter=["python3", "-I", "-c", Path(__file__).with_name("on_destroy.py").read_text("utf-8")],
        delete=str(PAUSE_SECONDS),
        stdin=Output.json_dumps(job),  # It is secret, as the key is.
        add_previous_output_in_env=False,
        opts=scope.options(depends_on=[after], protect=False),
    )
