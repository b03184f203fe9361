"""Recovers a Helm release from what a killed `up` or a snapshot left in Helm's records."""

import base64
import gzip
import json
import secrets
from typing import Any

from pulumi import Output, Resource, ResourceHook, ResourceHookArgs, ResourceHookBinding

from ..common.names import OUR_PREFIX
from ..engine.outputs import resolved
from ..engine.scope import Scope
from ..engine.sdk import has_engine
from ..engine.stashes import keep
from ..k3s.installation import StartedCluster
from .cluster_api import ClusterApi, with_cluster_api


def describe_edit(scope: Scope, child: str, k3s: StartedCluster, wanted: Any, after: Resource) -> Output[str | None]:
    """A description for a release that is new with every change of `wanted`, even a change back.

    Pulumi does not record an upgrade in which it is killed. If the edit is then undone, this is the only difference
    that it sees, and for which it upgrades the release again. A release that was never edited has no description.
    """
    # The token keeps a short secret among the values from being guessed by the trigger's hash.
    trigger = resolved([wanted, k3s.token]).apply(lambda known: json.dumps(known, sort_keys=True, default=vars))
    edit = keep(scope, f"{child}-edit", secrets.token_hex(4), replacement_trigger=trigger, depends_on=[after]).output
    first = keep(scope, f"{child}-edit-first", edit, protect=False).output
    return Output.all(edit, first).apply(lambda known: None if known[0] == known[1] else f"Edit {known[0]}")


def clear_records(
    scope: Scope, k3s: StartedCluster, name: str = "helm", *, adopt: bool = False
) -> ResourceHookBinding | None:
    """Deletes the release's records before an install, since Pulumi knows none of them. Helm then adopts its objects.

    Without `adopt`, a release that somebody else has deployed under the same name stays, and the install fails.
    """

    def hook(event: str, selector: str) -> ResourceHook:
        async def clear(args: ResourceHookArgs) -> None:
            assert args.new_inputs
            namespace, release = args.new_inputs["namespace"], args.new_inputs["name"]
            await with_cluster_api(k3s, lambda api: _clear(api, namespace, f"name={release}{selector}", adopt))

        return ResourceHook(scope.name(f"{name}-{event}"), clear)

    if not has_engine():
        return None
    return ResourceHookBinding(
        before_create=[hook("install", "")], before_update=[hook("upgrade", ",status=pending-upgrade")]
    )


def _clear(api: ClusterApi, namespace: str, selector: str, adopt: bool) -> None:
    records = f"/api/v1/namespaces/{namespace}/secrets"
    for record in api.call("GET", f"{records}?labelSelector=owner=helm,{selector}")["items"]:
        release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
        # The values of each add-on have a key that only we set. It tells our release from a user's of the same name.
        if adopt or OUR_PREFIX in json.dumps(release.get("config")):
            api.call("DELETE", f"{records}/{record['metadata']['name']}")
