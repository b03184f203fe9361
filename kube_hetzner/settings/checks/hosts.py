"""The hosts of a `K3sBootstrap`."""

from collections.abc import Iterator, Mapping
from ipaddress import IPv4Address, IPv4Network

from ...errors import Problem
from ..model import BootstrapSettings, MachineLogin
from . import features, hardening, options, registries, setup
from .network import check_ranges


def check_hosts(settings: BootstrapSettings, *, has_ssh_agent: bool) -> Iterator[Problem]:
    if (count := len(settings.control_planes)) % 2 == 0:
        yield Problem("control_planes", f"has {count} hosts, but etcd needs an odd number. Use 1 or 3.")
    for name in settings.workers.keys() & settings.control_planes.keys():
        yield Problem(f"workers.{name}", "is also a control plane. Keep one, or rename one.")
    hosts = {f"control_planes.{name}": host for name, host in settings.control_planes.items()}
    hosts |= {f"workers.{name}": host for name, host in settings.workers.items()}
    yield from check_ranges(settings.network, len(hosts), {}, {"k3s_config": settings.k3s_config})
    yield from options.against_network(settings, pools=[])
    yield from options.of_control_planes(settings, pools=[])
    yield from hardening.contradictions(settings, pools=[])
    if settings.ssh.key_generation:
        message = (
            "has no key to rotate, as a K3sBootstrap logs in with yours. Take it out, and change each private_key."
        )
        yield Problem("ssh.key_generation", message)
    yield from registries.credentials(settings, pools=[])
    yield from setup.paths(settings, pools=[])
    yield from setup.check_size("node_setup", setup.known_bytes(settings.node_setup) * len(hosts))
    yield from features.restore(settings, pools=[])
    owners: dict[object, str] = {}
    for path, host in hosts.items():
        logins = {path: host, f"{path}.bastion": host.bastion}
        yield from [*check_passphrases(logins)] or check_logins(logins, has_ssh_agent=has_ssh_agent)
        way_in = (host.address, host.port, host.bastion and (host.bastion.address, host.bastion.port))
        if isinstance(host.address, str) and owners.setdefault(way_in, path) != path:
            yield Problem(
                f"{path}.address", f"is also that of {owners[way_in]}, with the same port. Give each its own."
            )
        if isinstance(address := host.private_address, str):
            if owners.setdefault(address, path) != path:
                yield Problem(f"{path}.private_address", f"is also that of {owners[address]}. Give each its own.")
            for field, cidr in settings.network:
                if isinstance(cidr, IPv4Network) and IPv4Address(address) in cidr:
                    yield Problem(f"network.{field}", f"holds {address}, the address of {path}. Use another range.")


def check_logins(logins: Mapping[str, MachineLogin | None], *, has_ssh_agent: bool) -> Iterator[Problem]:
    for path, login in logins.items():
        if login and login.private_key is None and not has_ssh_agent:
            yield Problem(f"{path}.private_key", "is not set, and SSH_AUTH_SOCK names no agent. Give one of them.")


def check_passphrases(logins: Mapping[str, MachineLogin | None]) -> Iterator[Problem]:
    for path, login in logins.items():
        if login and login.passphrase and login.private_key is None:
            message = (
                "is required beside passphrase, which does not unlock an SSH agent's keys. Set it, or remove that."
            )
            yield Problem(f"{path}.private_key", message)
