"""The blueprint of a cluster on hosts that the user's settings name one by one."""

from collections.abc import Mapping
from typing import Any

from ..common.names import CONTROL_PLANE, WORKER
from ..settings.model import BootstrapSettings, DedicatedHost, SshHost, SshLogin
from ..settings.pools import control_plane_taints
from ..state.nodes import Hop, NodeRecord
from .blueprint import Blueprint, Host, HostGroup, HostLogin
from .config.immutable import frozen_on_own_machines


def blueprint_of(settings: BootstrapSettings) -> Blueprint:
    schedulable = settings.schedulable
    if schedulable is None:
        schedulable = all(worker.taints for worker in settings.workers.values())

    def group(name: str, hosts: Mapping[str, SshHost]) -> HostGroup:
        is_worker = name != CONTROL_PLANE
        members = [_host(*each, schedulable=schedulable or is_worker) for each in sorted(hosts.items())]
        return HostGroup(name, members, {}, settings.max_unavailable if is_worker else 1)

    return Blueprint(
        settings=settings,
        control_plane=group(CONTROL_PLANE, settings.control_planes),
        workers=[group(WORKER, settings.workers)],
        external_cloud_provider=settings.cloud_provider == "external",
        frozen=frozen_on_own_machines(settings),
        restore=settings.restore,
        has_own_machines=True,
    )


def _host(name: str, host: SshHost, *, schedulable: bool) -> Host:
    return Host(
        key=name,
        name=name,
        machine_id=host.host_key,  # A machine that is installed afresh has a new key.
        login=login_of(host, host.bastion),
        private_ip=host.private_address,
        labels=host.labels,
        taints=control_plane_taints(host.taints, schedulable=schedulable),
        annotations=host.annotations,
    )


def login_of(login: SshLogin | DedicatedHost, bastion: SshLogin | None = None) -> HostLogin:
    return HostLogin(
        address=login.address,
        port=login.port,
        user=login.user,
        host_key=login.host_key,
        private_key=login.private_key,
        passphrase=login.passphrase,
        bastion=login_of(bastion) if bastion else None,
    )


def describe_host(host: Host, role: str, pool: str = "", *, is_reached_privately: bool = False) -> dict[str, Any]:
    """Returns the entry of the output `nodes` for a machine of the user's. Its pool is its role, unless given."""
    login = host.login
    hops = [Hop(host.private_ip if is_reached_privately else login.address, login.port, login.user)]
    if bastion := login.bastion:
        hops.append(Hop(bastion.address, bastion.port, bastion.user))
    return NodeRecord(host.name, pool or role, role, host.private_ip, login.address, hops).to_output()
