"""Clears what a killed `up` or a snapshot left in Helm's records, which would block every later one."""

import asyncio
import base64
import gzip
import json
import urllib.request
from collections.abc import Mapping

import pulumi
from pulumi import Output, ResourceHook, ResourceHookArgs, ResourceHookBinding

from ..access.run_with import private_files
from ..k3s.installation import Installation
from ..k3s.probe import trusting
from ..scope import Scope
from ..settings.environment import has_engine
from ..settings.kubernetes import OUR_PREFIX


def clear_records(
    scope: Scope, k3s: Installation, name: str = "helm", *, adopt: bool = False
) -> ResourceHookBinding | None:
    """Before an install, any record of ours is one that Pulumi does not know. Helm then adopts the objects.

    Without `adopt`, a release that somebody else has deployed under the same name stays, and the install fails.
    """

    def hook(event: str, selector: str) -> ResourceHook:
        async def clear(args: ResourceHookArgs) -> None:
            access = await Output.all(k3s.endpoint, k3s.admin.files).future()
            assert access and args.new_inputs
            namespace, release = args.new_inputs["namespace"], args.new_inputs["name"]
            secrets = f"{access[0]}/api/v1/namespaces/{namespace}/secrets"
            try:
                await asyncio.to_thread(_clear, secrets, f"owner=helm,name={release}{selector}", access[1], adopt)
            except OSError as error:  # What an outage means is for the provider to say.
                pulumi.log.debug(f"could not read Helm's records: {error}")

        return ResourceHook(scope.name(f"{name}-{event}"), clear)

    if not has_engine():
        return None
    return ResourceHookBinding(
        before_create=[hook("install", "")], before_update=[hook("upgrade", ",status=pending-upgrade")]
    )


def _clear(secrets: str, selector: str, files: Mapping[str, str], adopt: bool) -> None:
    context = trusting(files["ca.crt"])
    with private_files(identity=f"{files['admin.crt']}\n{files['admin.key']}") as folder:
        context.load_cert_chain(folder / "identity")

    def call(method: str, url: str) -> bytes:
        with urllib.request.urlopen(urllib.request.Request(url, method=method), timeout=20, context=context) as reply:
            return bytes(reply.read())

    for record in json.loads(call("GET", f"{secrets}?labelSelector={selector}"))["items"]:
        release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
        # Each add-on's values have a key of ours, which a user's own release of that name has not.
        if adopt or OUR_PREFIX in json.dumps(release.get("config")):
            call("DELETE", f"{secrets}/{record['metadata']['name']}")
