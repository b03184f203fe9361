"""Hooks around the creation and the update of a server, for what the provider does not do by itself."""

import contextlib
from collections.abc import Awaitable, Callable

from pulumi import ErrorHookArgs, ResourceHookArgs, log

from ...common.names import CONTROL_PLANE
from ...engine.hooks import Hook, bind
from ...engine.sdk import value_of
from ...errors import KubeHetznerError
from ..api.catalogue import Catalogue
from ..api.labels import POOL_LABEL, TARGET_LABELS
from ..api.rest import names
from ..api.server_actions import leave_placement_groups, power_on, set_labels, shut_down
from ..planning.limits import IN_PARTS, RAISE_LIMITS
from ..planning.plan import index_in
from ..project import Project

# If a deletion fails while the program is not running, Pulumi prints the hook's name in the place of the error.
ERROR_HOOK = "refusals (to see why Hetzner refused, run again with --run-program; if a server is gone, with --refresh)"

# The gate's last look at a server that Pulumi is about to order, by its logical name. It raises to refuse the order.
ReviewOrder = Callable[[str], Awaitable[None]]


class ServerHooks:
    def __init__(self, project: Project, review_order: ReviewOrder) -> None:
        self._project, self._told = project, set[str]()
        self.ordered: set[str] = set()  # The servers of this `up`, by their logical names.
        name = project.scope.name
        self.binding = bind(
            Hook(name("review"), lambda args: review_order(args.name), ["before_create"], in_preview=True),
            Hook(name("placement"), self._make_room, ["before_create"]),
            Hook(name("shutdown"), self._shut_down_for_a_resize, ["before_update"]),
            Hook(name("target-labels"), self._restore_target_labels, ["after_update"]),
            Hook(name(ERROR_HOOK), self._after_a_failure, ["on_error"]),
        )

    async def _make_room(self, args: ResourceHookArgs) -> None:
        """Takes superseded servers out of their placement group.

        A group has room for two servers for each node, and the retry or undoing of a failed replacement orders a third.
        """
        self.ordered.add(args.name)
        label = (args.new_inputs or {}).get("labels", {}).get(POOL_LABEL, "")
        pool = label.partition(".")[0]
        earlier = sorted(
            int(server.id)
            for server in self._project.inventory.servers
            if server.labels.get(POOL_LABEL) == label and index_in(pool, server.name) == index_in(pool, args.name)
        )
        if superseded := earlier[:-1]:
            try:
                await self._project.client.request(lambda api: leave_placement_groups(api, superseded))
            except KubeHetznerError as error:  # Hetzner may want the server off, and the group may have room anyway.
                log.warn(
                    f"A superseded server stays in its placement group. If the group is full, delete that server in "
                    f"the Hetzner Console, and run `pulumi up --refresh`. {error}",
                    self._project.scope.parent,
                )

    async def _shut_down_for_a_resize(self, args: ResourceHookArgs) -> None:
        """Shuts the server down first, as the provider would cut the power with requests open and etcd writing."""
        if _is_resize(args):
            await self._project.client.request(lambda api: shut_down(api, args.id))

    async def _restore_target_labels(self, args: ResourceHookArgs) -> None:
        """Puts back the labels that we set after the order, which a change of any label resets, as by a transform."""
        listed = self._project.inventory.servers
        before = next((server.labels for server in listed if str(server.id) == args.id), None)
        now = (args.new_outputs or {}).get("labels") or {}
        if before and (lost := {key: before.get(key) for key in TARGET_LABELS if before.get(key) != now.get(key)}):
            await self._project.client.request(lambda api: set_labels(api, args.id, lost))

    async def _after_a_failure(self, args: ErrorHookArgs) -> bool:
        """Explains a refusal. It never asks for a retry, and never fails, which would hide Hetzner's own message."""
        project, error, wanted = self._project, args.errors[0], args.new_inputs or {}
        with contextlib.suppress(KubeHetznerError):
            if args.failed_operation == "update" and _is_resize(args):
                await project.client.request(lambda api: power_on(api, args.id))
            if "resource_unavailable" in error:
                kind, location = wanted["serverType"], wanted["location"]
                types = await project.client.request(lambda api: api.all("server_types")) or []
                catalogue = Catalogue.from_api(types, project.inventory.catalogue.pricing)
                fix = "Set server_type, or network.gateway_server_type for the gateway, or try again later."
                await self._tell(f"{catalogue.sold_out_message(kind, location)} {fix}")
            elif "placement_error" in error:
                await self._tell(
                    "Hetzner found no host for this server apart from the others of its pool. Try again later, or "
                    "give the pool another server_type or location."
                )
            elif "resource_limit_exceeded" in error:
                is_replacement = project.scope.stored.get("Server", args.name) is not None
                advice = " ".join([RAISE_LIMITS, *[IN_PARTS] * is_replacement, *self._ways_within_the_limit(args.name)])
                await self._tell(f"Your Hetzner account has reached one of its limits. {advice}")
        return False

    def _ways_within_the_limit(self, ordered: str) -> list[str]:
        """Advises to delete a dead server before its successor is ordered, unless etcd needs its data or its vote."""
        stored, servers = self._project.scope.stored.get("Server", ordered), self._project.inventory.servers
        old = next((server for server in servers if stored and str(server.id) == stored.id), None)
        if not old or POOL_LABEL not in old.labels:
            return []
        peers = [server for server in servers if server.labels.get(POOL_LABEL) == old.labels[POOL_LABEL]]
        is_control_plane = old.labels[POOL_LABEL].partition(".")[0] == CONTROL_PLANE
        if is_control_plane and 2 * sum(each != old and each.status != "off" for each in peers) <= len(peers):
            return []
        return [
            f"A replacement is ordered before its predecessor goes. If {old.name} is dead, delete it in the Hetzner "
            f"Console, which loses its disk, and then run `kube-hetzner replace {old.name}`."
        ]

    async def _tell(self, cause: str) -> None:
        if cause in self._told:
            return
        self._told.add(cause)
        project, kinds = self._project, ("servers", "load_balancers", "primary_ips", "floating_ips")
        selector = str(await value_of(project.selector()))
        bought = await project.client.request(lambda api: [each for kind in kinds for each in api.all(kind, selector)])
        bill = f"These exist so far, and bill until `destroy`: {names(bought)}." if bought else "Nothing is bought yet."
        log.warn(f"{cause} {bill}", project.scope.parent)


def _is_resize(args: ResourceHookArgs | ErrorHookArgs) -> bool:
    return (args.new_inputs or {}).get("serverType") != (args.old_inputs or {}).get("serverType")
