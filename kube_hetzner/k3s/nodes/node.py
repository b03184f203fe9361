"""The steps on one node: prepare it, create the cluster on it, roll a change out to it, and join it."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from pulumi import Input, Output, Resource
from pulumi_command import remote

from ...common.names import OUR_PREFIX
from ...common.yaml_text import to_yaml
from ...engine.outputs import resolved
from ...engine.scope import Scope
from ...errors import KubeHetznerError
from ...state.names import FOUND, JOIN, PREPARE, ROLL
from .. import steps
from ..blueprint import Host, HostLogin
from ..config.group_config import GroupConfig
from ..config.k3s_files import dedicated_config, node_config, node_fields
from ..key_ring import KeyRing
from .new_key import with_new_key


class Node:
    """A host on its way into the cluster. Making a `Node` prepares the host, which needs no other node."""

    def __init__(
        self, scope: Scope, host: Host, group: GroupConfig, bastion: HostLogin | None, ring: KeyRing | None
    ) -> None:
        self.host, self.group, self._scope = host, group, scope
        bastion = None if host.vlan else bastion  # The way over the VLAN is there only once the host is prepared.
        self.login = dataclasses.replace(host.login, bastion=bastion) if bastion else host.login
        network = {"private-network": self._network} if group.is_reached_by_coordinator or bastion else {}
        data = {"name": host.name, **group.for_prepare, **self._particulars, **network}
        step = steps.Step(scope, f"{host.key}-{PREPARE}", "prepare", self.login, is_always_secret=False)
        self.prepared = step.run_once(data, machine_id=host.machine_id)
        if host.exposed_host_key:
            self.login = dataclasses.replace(self.login, host_key=last_line_of(self.prepared, "host key"))
        if group.is_server:  # After `prepare`, only the coordinator dials a worker.
            self.login = with_new_key(scope, host.key, self.login, ring)

    @property
    def known_hosts(self) -> list[Output[str]]:
        on_the_vlan = (
            dataclasses.replace(self.login, address=self.host.private_ip).known_hosts if self.host.vlan else []
        )
        return [*self.login.known_hosts, *on_the_vlan]

    def initialize_cluster(self, scope: Scope, data: steps.Data, *, protect: bool | None) -> remote.Command:
        """Creates the cluster. This step has a scope of its own, whose hooks may bring a snapshot."""
        step = dataclasses.replace(self._step(FOUND, "found"), scope=scope)
        return step.run_once(self._with_files(data), after=[self.prepared], protect=protect)

    def roll(self, after: steps.Prerequisites) -> remote.Command:
        step = self._step(f"{self.host.key}-{ROLL}", "roll")
        return step.run_on_change(
            self.group.roll_archive, machine_id=self.host.machine_id, after=[self.prepared, *after]
        )

    def join(self, data: steps.Data, after: steps.Prerequisites) -> remote.Command:
        step = self._step(f"{self.host.key}-{JOIN}", "join")
        return step.run_once(self._with_files(data), machine_id=self.host.machine_id, after=[self.prepared, *after])

    def _with_files(self, data: steps.Data) -> steps.Data:
        return {**self.own_files, **self.group.files, **data}

    def _step(self, name: str, script: str) -> steps.Step:
        return steps.Step(self._scope, name, script, self.login, with_controller=self.group.is_server)

    @property
    def _particulars(self) -> steps.Data:
        """Returns what `prepare` and the later steps must know of this kind of host."""
        host = self.host
        if host.vlan:
            return {
                "dedicated/vlan": host.vlan.line(host.private_ip),
                "dedicated/k3s.yaml": to_yaml(dedicated_config(host.key)),
            }
        return {"exposed-host-key": ""} if host.exposed_host_key else {}

    @property
    def _network(self) -> Output[str]:
        host = self.host
        return host.link.line(host.private_ip) if host.link else Output.concat(host.private_ip, "\n")

    @cached_property
    def own_files(self) -> steps.Data:
        """Returns what a step needs to put k3s on this node, beside its group's files and the tokens."""
        host = self.host

        def render(known: Mapping[str, Any]) -> str:
            return to_yaml(
                node_config(
                    key=host.key, pool=self.group.name, taints=host.taints, server=self.group.is_server, **known
                )
            )

        config = resolved({"name": host.name, "address": host.login.address, "private_ip": host.private_ip}).apply(
            render
        )
        return {
            "name": host.name,
            "node.yaml": config,
            # Ahead of `membership`, so that the pods which select by our labels can start.
            "fields.yaml": node_fields(
                {key: value for key, value in host.labels.items() if key.startswith(OUR_PREFIX)}, {}
            ),
            "ssh": Output.format(
                "{} {} {} {}\n", host.private_ip, host.login.port, host.login.user, self.login.host_key
            ),
            "private-network": self._network,
            **self._particulars,
        }


def roll_in_turn(nodes: Sequence[Node], after: steps.Prerequisites) -> list[Resource]:
    """Rolls a change out to the nodes, in as many chains as nodes may be unavailable."""
    rolls: list[Resource] = []
    for index, node in enumerate(nodes):
        before = index - node.group.max_unavailable
        rolls.append(node.roll(after=[rolls[before]] if before >= 0 else after))
    return rolls


def data_for_peers(nodes: Sequence[Node], *, as_server: steps.Data, as_agent: steps.Data) -> steps.Data:
    """Returns what the coordinator needs to run `join` or `roll` on these nodes. A pool's files are there once."""
    data: dict[str, Input[str]] = {}
    for group in dict.fromkeys(node.group for node in nodes):
        shared = {**group.files, **(as_server if group.is_server else as_agent), "revision": group.revision}
        data |= steps.in_folder(f"pools/{group.name}", {**group.context, **shared})
    for node in nodes:
        data |= steps.in_folder(f"hosts/{node.host.key}", {**node.own_files, "pool": node.group.name})
    return data


def last_line_of(command: remote.Command, what: str) -> Output[str]:
    """Returns a step's last line, as a login shell may print other lines first. An empty value must go no further."""

    def last_line(known: Sequence[str]) -> str:
        stdout, urn = known
        if not stdout or not stdout.strip():
            raise KubeHetznerError(
                f"The node sent back no {what}. Run the step again with: pulumi up --replace '{urn}'"
            )
        return stdout.strip().splitlines()[-1]

    # A step's secret inputs make all its outputs secret, but what it prints is no secret.
    return Output.unsecret(Output.all(command.stdout, command.urn).apply(last_line))
