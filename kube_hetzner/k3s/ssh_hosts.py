"""The blueprint of a cluster on hosts that the user's settings name one by one."""

from collections.abc import Mapping
from typing import Any

from ..settings.model import CONTROL_PLANE, BootstrapSettings, DedicatedHost, SshHost, SshLogin
from ..settings.pools import control_plane_taints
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
        workers=[group("worker", settings.workers)],
        external_cloud_provider=settings.cloud_provider == "external",
        frozen=frozen_on_own_machines(settings),
        restore=settings.restore,
        has_own_machines=True,
    )


def _host(name: str, host: SshHost, *, schedulable: bool) -> Host:
    return Host(
        key=name,
        name=name,
        machine_id=host.host_key,  # A machine that is installed afresh has a new one.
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


def describe_host(host: Host, role: str) -> dict[str, Any]:
    def hop(login: HostLogin) -> dict[str, Any]:
        return {"address": login.address, "port": login.port, "user": login.user}

    return {
        "name": host.name,
        "pool": role,
        "role": role,
        "ipv4": host.login.address,
        "private_ip": host.private_ip,
        "ssh": hop(host.login) | ({"bastion": hop(host.login.bastion)} if host.login.bastion else {}),
    }
