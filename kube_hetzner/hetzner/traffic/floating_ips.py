"""Floating IPs: addresses that outlive every server, and that an `up` moves from one to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource, ResourceHookArgs

from ...engine.hooks import Hook, bind
from ...engine.outputs import wait_for
from ..api.rest import HetznerApi
from ..project import Project, numeric_id


@dataclass(frozen=True)
class FloatingIp:
    project: Project
    name: str
    id: Output[int]
    address: Output[str]
    is_users: bool = False  # The cluster did not order it.

    def assign(self, server: hcloud.Server, after: Sequence[Resource]) -> Resource:
        """Assigns the address to the server. A move is an update, so the address is never without a server."""
        scope = self.project.scope
        hooks = bind(Hook(scope.name(self.name), self._make_way, ["before_create", "before_update"]))
        return hcloud.FloatingIpAssignment(
            scope.name(self.name),
            floating_ip_id=self.id,
            server_id=numeric_id(server),
            # The provider unassigns an address from whichever server has it by then, so our own step unassigns it.
            opts=scope.options(
                depends_on=[*after, *self._release(server)], retain_on_delete=self.is_users or None, hooks=hooks
            ),
        )

    async def _make_way(self, args: ResourceHookArgs) -> None:
        wanted = args.new_inputs or {}
        address, server = int(wanted["floatingIpId"]), int(wanted["serverId"])
        await self.project.client.request(lambda api: unassign_from(api, address, server))

    def _release(self, server: hcloud.Server) -> list[Resource]:
        """Returns the step that unassigns an address of the user's. There is none while a preview lacks the address."""
        if not (self.is_users and (address := wait_for(self.address))):
            return []
        return [self.project.cleanup.release_floating_ip(self.project.selector(), address, self.id, server=server)]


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
