"""The steps on the gateway, which make it NAT router, SSH bastion and the API's forwarder."""

import dataclasses
from collections.abc import Sequence

from pulumi import Input, Resource

from ...engine.outputs import after
from ...engine.scope import Scope
from ...state.names import PREPARE
from .. import steps
from ..blueprint import Blueprint, GatewayHost
from ..config.group_config import sorted_keys
from .new_key import with_new_key
from .node import last_line_of


class Gateway:
    def __init__(self, scope: Scope, host: GatewayHost, blueprint: Blueprint) -> None:
        self._scope, self._host, self._blueprint = scope, host, blueprint
        self._data: steps.Data = {
            "name": "gateway",
            "private-network": host.link.line(host.private_ip),
            "os-updates": str(int(bool(blueprint.os_updates))),
            "exposed-host-key": "",
        }
        self._keys = steps.lines(sorted_keys(blueprint.settings.ssh.authorized_keys))
        prepare = steps.Step(scope, f"gateway-{PREPARE}", "gateway", host.login).run_once(
            self._data, machine_id=host.machine_id
        )
        login = dataclasses.replace(host.login, host_key=after(last_line_of(prepare, "host key"), host.route))
        self.login = with_new_key(scope, "gateway", login, blueprint.key_ring)

    def authorize(self) -> Resource:
        """Brings people's keys sooner than `forward`, which waits for nodes that may be dead."""
        data: steps.Data = {"name": "gateway", "authorized-keys": self._keys}
        return steps.Step(self._scope, "gateway-keys", "authorize", self.login).run(data)

    def forward(self, control_plane: Input[str], after: Sequence[Resource]) -> Resource:
        """Forwards the API, and brings the settings that can change: people's keys, and updates."""
        data = {
            **self._data,
            "api": control_plane if self._host.forwards_api else "",
            "authorized-keys": self._keys,
            "machine-id": self._host.machine_id,
        }
        return steps.Step(self._scope, "gateway-forward", "forward", self.login).run(data, after=after)
