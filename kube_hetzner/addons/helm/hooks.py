"""What Helm needs before it installs or upgrades a release, so that it neither stops at its records nor loses data."""

from collections.abc import Awaitable, Callable

from pulumi import ErrorHookArgs, ResourceHookArgs, ResourceHookBinding

from ...access.cluster_api import ClusterApi
from ...access.in_hooks import with_cluster_api
from ...engine.hooks import Hook, bind
from ...engine.scope import Scope
from ...k3s.installation import StartedCluster
from .pod_security import admit_pods
from .records import KEEP, HelmRecord, ReleaseName, read_records, set_status

# Where the API has the kinds of object whose deletion takes data with it.
_HOLDERS_OF_DATA = {
    "PersistentVolumeClaim": "/api/v1/namespaces/{0.namespace}/persistentvolumeclaims/{0.name}",
    "PersistentVolume": "/api/v1/persistentvolumes/{0.name}",
    "Namespace": "/api/v1/namespaces/{0.name}",
    "CustomResourceDefinition": "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{0.name}",
}
Work = Callable[[ClusterApi, list[HelmRecord]], None]


def addon_hooks(scope: Scope, k3s: StartedCluster) -> ResourceHookBinding | None:
    """Returns hooks that delete the records of a killed `up` or a snapshot, so that Helm adopts the objects."""

    def clear(api: ClusterApi, records: list[HelmRecord]) -> None:
        for record in (record for record in records if record.is_of_an_addon):
            api.delete(record.path)

    async def admit(args: ResourceHookArgs) -> None:
        await with_cluster_api(k3s, lambda api: admit_pods(api, (args.new_inputs or {})["namespace"]))

    return bind(
        Hook(scope.name("pod-security"), admit, ["before_create", "before_update"]),
        Hook(scope.name("helm-install"), _on_records(k3s, clear), ["before_create"]),
        Hook(scope.name("helm-upgrade"), _on_records(k3s, _prepare_an_upgrade), ["before_update"]),
    )


def make_namespace(scope: Scope, k3s: StartedCluster, namespace: str) -> ResourceHookBinding | None:
    """Returns a hook for a Secret that must exist before its release. The namespace then stays, as Helm's would."""

    async def make(_: ResourceHookArgs) -> None:
        await with_cluster_api(k3s, lambda api: admit_pods(api, namespace))

    return bind(Hook(scope.name(f"{namespace}-namespace"), make, ["before_create"]))


def chart_hooks(scope: Scope, k3s: StartedCluster) -> ResourceHookBinding | None:
    """Returns the hooks that take over an existing release with its history.

    Helm installs a further revision, with `replace`, only over a revision marked as uninstalled or failed. If it does
    not get as far as to record that revision, the mark is taken back.
    """
    statuses: dict[str, str] = {}  # What each record that we have marked said before.

    def mark(api: ClusterApi, records: list[HelmRecord]) -> None:
        if records and (last := records[-1]).status not in ("uninstalled", "failed"):
            statuses[last.path] = last.status
            set_status(api, last, "uninstalled")

    def take_back(api: ClusterApi, records: list[HelmRecord]) -> None:
        if records and (last := records[-1]).path in statuses:
            set_status(api, last, statuses[last.path])

    async def after_a_failure(args: ErrorHookArgs) -> bool:
        if args.failed_operation == "create":
            await _on_records(k3s, take_back)(args)
        return False

    return bind(
        Hook(scope.name("charts-install"), _on_records(k3s, mark), ["before_create"]),
        Hook(scope.name("charts-upgrade"), _on_records(k3s, _prepare_an_upgrade), ["before_update"]),
        Hook(scope.name("charts-failure"), after_a_failure, ["on_error"]),
    )


def _prepare_an_upgrade(api: ClusterApi, records: list[HelmRecord]) -> None:
    """Has Helm keep what holds data, should the new values drop it. Also clears the way after a killed upgrade."""
    for thing in {thing for record in records[-2:] for thing in record.objects if thing.kind in _HOLDERS_OF_DATA}:
        api.patch(_HOLDERS_OF_DATA[thing.kind].format(thing), {"metadata": {"annotations": KEEP}})
    for record in (record for record in records if record.status == "pending-upgrade"):
        api.delete(record.path)


def _on_records(k3s: StartedCluster, work: Work) -> Callable[[ResourceHookArgs | ErrorHookArgs], Awaitable[None]]:
    """Returns a hook's function, which calls `work` with Helm's records of the hooked release."""

    async def run(args: ResourceHookArgs | ErrorHookArgs) -> None:
        assert args.new_inputs
        release = ReleaseName(args.new_inputs["namespace"], args.new_inputs["name"])
        await with_cluster_api(k3s, lambda api: work(api, read_records(api, release)))

    return run
