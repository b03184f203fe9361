"""A load balancer of the user's, which serves ingress. It is no resource of Pulumi's, so nothing can delete it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Output, Resource, ResourceHookArgs, ResourceHookBinding

from ...engine.hooks import Hook, bind
from ...engine.outputs import wait_for
from ...engine.sdk import value_of
from ..api.client import HetznerClient
from ..api.rest import HetznerApi
from ..project import Project

Record = Mapping[str, Any]


async def read_balancer(client: HetznerClient, number: str) -> Record | None:
    """Returns None if Hetzner cannot be asked. A load balancer that does not exist has only an id."""
    return await client.request(
        lambda api: (api.call("GET", f"load_balancers/{number}") or {}).get("load_balancer", {"id": number})
    )


@dataclass(frozen=True)
class AdoptedBalancer:
    project: Project
    id: Output[str]
    ports: Collection[int]  # The ports on which the cluster serves.

    def addresses(self) -> tuple[Output[str], Output[str]]:
        """Returns its IPv4 and its IPv6 address. They are empty under Pulumi's mocks."""

        async def read(number: str) -> dict[str, str]:
            public = (await read_balancer(self.project.client, number) or {}).get("public_net", {})
            return {family: (public.get(family) or {}).get("ip") or "" for family in ("ipv4", "ipv6")}

        found: Output[dict[str, str]] = Output.unsecret(self.id.apply(read))
        return found["ipv4"], found["ipv6"]

    def takeover(self) -> ResourceHookBinding | None:
        """Returns the hook that clears the load balancer, just before it joins the cluster's network."""
        return bind(Hook(self.project.scope.name("ingress-takeover"), self._clear, ["before_create"]))

    def release(self, port: int, network: Output[str], *, after: Sequence[Resource]) -> list[Resource]:
        """Returns the step that deletes our service on a port. There is none while a preview lacks the id."""
        number = wait_for(self.id)
        return [self.project.cleanup.release_service(int(number), port, network, after=after)] if number else []

    async def _clear(self, args: ResourceHookArgs) -> None:
        number, owner = int((args.new_inputs or {})["loadBalancerId"]), str(await value_of(self.project.selector()))
        await self.project.client.request(lambda api: clear(api, number, owner, self.ports))


def foreign_targets(balancer: Record, owner: str) -> list[Record]:
    """Returns the targets that do not select the cluster's servers. `owner` is their label, with its value."""
    selectors = ((each, (each.get("label_selector") or {}).get("selector", "")) for each in balancer["targets"])
    return [target for target, selector in selectors if owner not in selector.split(",")]


def clear(api: HetznerApi, number: int, owner: str, ports: Collection[int]) -> None:
    """Takes away what the former user has left. A service on another port would lead to the cluster's nodes."""
    path = f"load_balancers/{number}"
    if not (balancer := (api.call("GET", path) or {}).get("load_balancer")):
        return
    for target in foreign_targets(balancer, owner):
        kind = target["type"]
        key = {"server": "id", "label_selector": "selector", "ip": "ip"}[kind]
        api.act(f"{path}/actions/remove_target", {"type": kind, kind: {key: target[kind][key]}})
    for service in balancer["services"]:
        if service["listen_port"] not in ports:
            api.act(f"{path}/actions/delete_service", {"listen_port": service["listen_port"]})
    for attachment in balancer["private_net"]:  # It can be in one network only.
        api.act(f"{path}/actions/detach_from_network", {"network": attachment["network"]})
