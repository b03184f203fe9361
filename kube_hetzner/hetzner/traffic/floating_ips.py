"""Floating IPs: addresses that outlive every server, and that an `up` or healing moves from one to the next."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pulumi
import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource, ResourceHookArgs

from ...engine import outputs
from ...engine.hooks import Hook, bind
from ...engine.outputs import in_background, wait_for
from ...engine.sdk import has_engine, value_of
from ..api.rest import HetznerApi
from ..project import Project, numeric_id


@dataclass(frozen=True)
class FloatingIp:
    project: Project
    name: str
    id: Output[int]
    address: Output[str]
    is_users: bool = False  # The cluster did not order it.

    def choose_holder(self, servers: Mapping[str, hcloud.Server], *, heals: bool) -> str:
        """Returns the key of the first server. With healing, the address stays with any of them that has it."""
        scope, inventory = self.project.generation_scope, self.project.inventory
        holder, off = self.project.holder_of(self.name), {each.id for each in inventory.servers if each.status == "off"}

        def preference(key: str) -> tuple[bool, bool]:
            number = int(stored.id) if (stored := scope.stored.get("Server", scope.name(key))) and stored.id else 0
            return number != holder, number in off

        return min(servers, key=preference) if heals else next(iter(servers))

    def assign(self, server: hcloud.Server, after: Sequence[Resource], *, heals: bool) -> Input[Resource]:
        """Assigns the address to the server. A move is an update, so the address is never without a server."""
        scope = self.project.scope
        hooks = bind(Hook(scope.name(self.name), self._make_way, ["before_create", "before_update"]))
        is_stored = self._is_stored()
        assignment = hcloud.FloatingIpAssignment(
            scope.name(self.name),
            floating_ip_id=self.id,
            server_id=numeric_id(server),
            opts=scope.options(
                depends_on=[*after, *self._release(server)],
                # The provider unassigns an address from whichever server has it by then, so our own step unassigns it.
                retain_on_delete=self.is_users or None,
                # Healing moves the address behind Pulumi's back, so the state does not know its server.
                ignore_changes=["serverId"] if heals and is_stored else [],
                hooks=hooks,
            ),
        )
        return outputs.after(assignment, in_background(self._bring_to(server, assignment))) if is_stored else assignment

    def _is_stored(self) -> bool:
        """Tells whether the state has the assignment of this very address."""
        scope, name = self.project.scope, self.project.scope.name(self.name)
        assignment, ordered = scope.stored.get("FloatingIpAssignment", name), scope.stored.get("FloatingIp", name)
        if not assignment:
            return False
        number = wait_for(self.id) if self.is_users else ordered and ordered.id
        return bool(number and int(number) == int(assignment.inputs["floatingIpId"]))

    async def _bring_to(self, server: hcloud.Server, assignment: hcloud.FloatingIpAssignment) -> None:
        """Makes a move that Pulumi sees no need for. Only after a refresh does it take the address from a stranger."""
        if pulumi.runtime.is_dry_run() or not has_engine():
            return
        wanted = await value_of(numeric_id(server))
        if wanted and wanted != self.project.holder_of(self.name):
            address, recorded = await value_of(self.id), await value_of(assignment.server_id)
            ours = [None, recorded, *(each.id for each in self.project.inventory.servers)]
            await self.project.client.request(lambda api: move(api, address or 0, wanted, away_from=ours))

    async def _make_way(self, args: ResourceHookArgs) -> None:
        wanted = args.new_inputs or {}
        address, server = int(wanted["floatingIpId"]), int(wanted["serverId"])
        await self.project.client.request(lambda api: unassign_from(api, address, server))

    def _release(self, server: hcloud.Server) -> list[Resource]:
        """Returns the step that unassigns an address of the user's. There is none while a preview lacks the address."""
        if not (self.is_users and (address := wait_for(self.address))):
            return []
        return [self.project.cleanup.release_floating_ip(self.project.selector(), address, self.id, server=server)]


def move(api: HetznerApi, address: int, server: int, *, away_from: Collection[int | None]) -> None:
    found = api.call("GET", f"floating_ips/{address}")
    if found and (holder := found["floating_ip"]["server"]) != server and holder in away_from:
        api.act(f"floating_ips/{address}/actions/assign", {"server": server})


def unassign_from(api: HetznerApi, address: int, server: int) -> None:
    """Takes the address off this server, if it is there after a killed `up` or a move by hand.

    Hetzner may refuse to assign an address to the server that has it, and the provider does not look first.
    """
    found = api.call("GET", f"floating_ips/{address}")
    if found and found["floating_ip"]["server"] == server:
        api.act(f"floating_ips/{address}/actions/unassign", {})


def floating_ip(project: Project, path: str, setting: bool | Input[str], location: str) -> FloatingIp | None:
    name = f"{path}-address"
    if not isinstance(setting, bool):
        ids = {each["ip"]: int(each["id"]) for each in project.inventory.floating_ips}
        address = Output.from_input(setting)
        number: Output[int] = address.apply(lambda known: ids.get(known, 0))  # Hetzner is not asked under mocks.
        return FloatingIp(project, name, number, address, is_users=True)
    if not setting:
        return None
    ordered = hcloud.FloatingIp(
        project.scope.name(name),
        type="ipv4",
        home_location=location,
        labels=project.labels(),
        delete_protection=project.hetzner_protection,
        # It serves its whole network zone, and a move would change the address.
        opts=project.scope.options(ignore_changes=["homeLocation"], protect=project.protection),
    )
    return FloatingIp(project, name, numeric_id(ordered), ordered.ip_address)
