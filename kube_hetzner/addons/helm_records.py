"""Clears what a killed `up` or a snapshot left in Helm's records, which would block every later one."""

import base64
import gzip
import json

from pulumi import ResourceHook, ResourceHookArgs, ResourceHookBinding

from ..engine.scope import Scope
from ..engine.sdk import has_engine
from ..k3s.installation import StartedCluster
from ..settings.kubernetes import OUR_PREFIX
from .cluster_api import ClusterApi, with_cluster_api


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
    secrets = f"/api/v1/namespaces/{namespace}/secrets"
    for record in api.call("GET", f"{secrets}?labelSelector=owner=helm,{selector}")["items"]:
        release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
        # The values of each add-on have a key that only we set. It tells our release from a user's of the same name.
        if adopt or OUR_PREFIX in json.dumps(release.get("config")):
            api.call("DELETE", f"{secrets}/{record['metadata']['name']}")
