"""The hooks around a server's order, called as Pulumi's engine would call them."""

import asyncio
from types import SimpleNamespace

import pulumi

from kube_hetzner.errors import KubeHetznerError
from kube_hetzner.hetzner.api.labels import POOL_LABEL
from kube_hetzner.hetzner.planning.inventory import Inventory, Server
from kube_hetzner.hetzner.servers.hooks import ServerHooks


def hooks(request, servers=()):
    project = SimpleNamespace(
        client=SimpleNamespace(request=request),
        inventory=Inventory(servers=servers),
        scope=SimpleNamespace(parent=None, name=str),
        selector=lambda: pulumi.Output.from_input("owner=us"),
    )
    return ServerHooks(project, review_order=None)


def test_a_refused_placement_gets_advice_and_the_list_of_what_bills(messages):
    async def bought(_):
        return [{"name": "c-web-0"}]

    failure = SimpleNamespace(errors=["failed (placement_error)"], new_inputs={}, failed_operation="create")
    assert asyncio.run(hooks(bought)._after_a_failure(failure)) is False
    [message] = messages
    assert "another server_type or location" in message
    assert message.endswith("bill until `destroy`: c-web-0.")


def test_a_server_that_will_not_leave_its_placement_group_blocks_no_order(messages):
    async def refuse(_):
        raise KubeHetznerError("The server must be off.")

    labels = {POOL_LABEL: "web"}
    servers = [Server(number, f"c-web-0-abcdef{number}", labels, "cx23", "nbg1") for number in (1, 2)]
    asyncio.run(hooks(refuse, servers)._make_room(SimpleNamespace(name="c-web-0", new_inputs={"labels": labels})))
    [message] = messages
    assert message.startswith("A superseded server stays in its placement group")
