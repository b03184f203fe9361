"""Cleans up what is at Hetzner and not in the state.

It finds the CCM's load balancers, autoscaled servers, and what a killed `up` created. DNS records, the user's
Floating IPs and the services on the user's load balancer are cleaned up here too, because the provider would not ask
whose they have become.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from pulumi import Input, Output, Resource, ResourceHookArgs, ResourceHookBinding
from pulumi_command import local

from ...engine.hooks import Hook, bind
from ...engine.outputs import fingerprint
from ...engine.scope import Options, Scope
from .client import HetznerClient
from .rest import HetznerApi


class Cleanup:
    def __init__(self, scope: Scope, client: HetznerClient) -> None:
        self._scope, self._client = scope, client

    def sweep_on_destroy(
        self, owner: Output[str], network_id: Output[str], subnet: Input[str] | None, *, before: Resource
    ) -> Resource:
        """Makes the step that cleans up on destroy. `subnet` is the cluster's range if the network is the user's."""
        job = {"owner": owner, "network": network_id} | ({} if subnet is None else {"subnet": subnet})
        return self._on_delete("sweep", "sweep", job, depends_on=[before])

    def sweep_groups(self, name: str, selectors: Input[Sequence[Input[str]]]) -> Resource:
        return self._on_delete(f"{name}-sweep", "sweep_groups", {"selectors": selectors}, protect=False)

    def claim_balancers(self, owner: Output[str], network_id: Output[str], *, before: Sequence[Resource]) -> None:
        self._on_delete("claim", "claim", {"owner": owner, "network": network_id}, depends_on=list(before))

    def sweep_record(self, owner: Output[str], path: str, *, after: Sequence[Input[Resource]]) -> Resource:
        """Makes the step that deletes the DNS record at this path of Hetzner's API, if it has the `owner` label."""
        return self._on_delete(f"{path}-sweep", "sweep_record", {"owner": owner, "path": path}, depends_on=list(after))

    def release_floating_ip(
        self, owner: Output[str], address: str, floating_ip: Output[int], *, server: Resource
    ) -> Resource:
        """Makes the step that unassigns a Floating IP, if its server still has the `owner` label.

        It is named after the address, so it does not run when the API and ingress swap their addresses. The name holds
        only a digest, as the address may be a secret.
        """
        name, job = f"address-{fingerprint(address)[:8]}-release", {"owner": owner, "floating_ip": floating_ip}
        return self._on_delete(name, "release_floating_ip", job, depends_on=[server], protect=False)

    def release_service(self, balancer: int, port: int, network: Output[str], *, after: Sequence[Resource]) -> Resource:
        """Makes the step that deletes a service of the user's load balancer, if that is still in the network."""
        name = f"balancer-{fingerprint(balancer)[:8]}-{port}-release"
        job = {"balancer": balancer, "port": port, "network": network}
        return self._on_delete(name, "release_service", job, depends_on=list(after), protect=False)

    def _on_delete(self, name: str, task: str, job: Mapping[str, Any], **options: Unpack[Options]) -> Resource:
        """Makes a step that runs when it is deleted, after all that depends on it. Renaming the step would run it."""
        return local.Command(
            self._scope.name(name),
            interpreter=["python3", "-I", "-c", sweep_program()],
            delete=task,
            stdin=Output.json_dumps({**self._client.access, **job}),
            add_previous_output_in_env=False,
            opts=self._scope.options(**options),
        )

    def clear_route(self, name: str) -> ResourceHookBinding | None:
        def clear(api: HetznerApi, inputs: dict[str, Any]) -> None:
            network, route = f"networks/{int(inputs['networkId'])}", {k: inputs[k] for k in ("destination", "gateway")}
            if route in api.call("GET", network)["network"]["routes"]:
                api.act(f"{network}/actions/delete_route", route)

        return self._before_create(name, clear)

    def clear_subnet(self, name: str) -> ResourceHookBinding | None:
        def clear(api: HetznerApi, inputs: dict[str, Any]) -> None:
            network = f"networks/{int(inputs['networkId'])}"
            if inputs["ipRange"] in [subnet["ip_range"] for subnet in api.call("GET", network)["network"]["subnets"]]:
                api.act(f"{network}/actions/delete_subnet", {"ip_range": inputs["ipRange"]})

        return self._before_create(name, clear)

    def clear_service(self, name: str) -> ResourceHookBinding | None:
        def clear(api: HetznerApi, inputs: dict[str, Any]) -> None:
            balancer, port = f"load_balancers/{inputs['loadBalancerId']}", int(inputs["listenPort"])
            if port in [service["listen_port"] for service in api.call("GET", balancer)["load_balancer"]["services"]]:
                api.act(f"{balancer}/actions/delete_service", {"listen_port": port})

        return self._before_create(name, clear)

    def _before_create(self, name: str, clear: Callable[[HetznerApi, Any], None]) -> ResourceHookBinding | None:
        """Returns a hook that deletes what a killed `up` left, as a subnet, route or service can exist only once."""

        async def hook(args: ResourceHookArgs) -> None:
            await self._client.request(lambda api: clear(api, dict(args.new_inputs or {})))

        return bind(Hook(self._scope.name(name), hook, ["before_create"]))


def sweep_program() -> str:
    """Returns `sweep.py` and its client as one text. A destroy may run where this library is not installed."""
    client, sweep = (Path(__file__).with_name(name).read_text("utf-8") for name in ("rest.py", "sweep.py"))
    return client + re.sub(r"^from (__future__|\.rest) import .*", "", sweep, flags=re.MULTILINE)
