"""Finds the module in a kube.tf, and resolves its inputs."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from ..converting.old_config import OldConfig, OldFile, Part, is_secret, secrets_in
from .expressions import Evaluator
from .folder import Folder, Unresolved
from .nearest import nearest, why_left_out
from .syntax import Block

_NOT_INPUTS = ("source", "version", "providers", "depends_on")
_POOLS = ("control_plane_nodepools", "agent_nodepools", "autoscaler_nodepools")
_CLOSED_BY_NULL = ("firewall_ssh_source", "firewall_kube_api_source")
# Without one of these, the new cluster would have other servers than the old one, or be more exposed.
_NEEDED = (
    *_POOLS,
    *_CLOSED_BY_NULL,
    "allow_scheduling_on_control_plane",
    "autoscaler_disable_ipv4",
    "autoscaler_enable_public_ipv4",
    "cluster_name",
    "control_plane_lb_enable_public_interface",
    "control_plane_load_balancer_enable_public_network",
    "enable_klipper_metal_lb",
    "extra_firewall_rules",
    "ingress_controller",
    "kubernetes_api_port",
    "load_balancer_disable_public_network",
    "load_balancer_enable_public_network",
    "nat_router",
    "ssh_port",
)
_NEEDED_IN_A_POOL = (
    *("name", "server_type", "location", "count", "nodes", "min_nodes", "max_nodes"),
    *("disable_ipv4", "enable_public_ipv4"),
)


def read_module(file: Path, var_files: Sequence[Path]) -> OldConfig:
    try:
        folder = Folder(file, var_files)
        evaluator = Evaluator(folder)
        inputs = {key: each for key, each in _module_in(folder.file, file).attributes.items() if key not in _NOT_INPUTS}
        # The private key is of no use here, so its file is not even read.
        values = {key: key == "ssh_private_key" or evaluator.value_of(each) for key, each in inputs.items()}
        secrets = {*secrets_in(values), *_secrets_beside_the_module(folder, evaluator)}
        unresolved = _take_out_the_unresolved(file, values)
    except RecursionError:
        raise click.ClickException(f"The values in {file} are nested too deeply to be read.") from None
    values |= {key: [] for key in _CLOSED_BY_NULL if values.get(key, []) is None}

    top = Part(OldFile(file, why_left_out, "Put it in braces."), "", values)
    for path, reason in unresolved.items():
        top.tell(path, reason)
    return OldConfig("Terraform", file, top, top.text("cluster_name", "k3s"), secrets, frozenset(unresolved))


def _module_in(content: Block, file: Path) -> Block:
    """Returns the block of the module. A fork or a local copy has any source, but the same inputs."""
    modules = [block for block in content.of_kind("module") if _POOLS[0] in block.attributes]
    if len(modules) > 1:
        names = " and ".join(block.name for block in modules)
        raise click.ClickException(f"{file} has several clusters, {names}. Keep one in a copy of the file.")
    if not modules:
        raise click.ClickException(f"{file} has no module with {_POOLS[0]}. Name the file that calls kube-hetzner.")
    return modules[0]


def _secrets_beside_the_module(folder: Folder, evaluator: Evaluator) -> Iterator[str]:
    for name in filter(is_secret, folder.locals):
        yield from secrets_in(evaluator.value_of(folder.locals[name]), name)
    for name in folder.variables:
        if folder.is_sensitive(name) or is_secret(name):
            with contextlib.suppress(Unresolved):
                yield from secrets_in(evaluator.value_of(folder.variable(name)), "secret")


def _take_out_the_unresolved(file: Path, values: dict[str, Any]) -> dict[str, str]:
    """Removes each input that is not wholly known, and returns the reasons. Refuses the file if one is needed."""
    places: list[tuple[str, dict[str, Any], Sequence[str]]] = []
    for key in _POOLS:
        pools = values[key] if isinstance(values.get(key), list) else []
        places += [(f"{key}[{n}].", pool, _NEEDED_IN_A_POOL) for n, pool in enumerate(pools) if isinstance(pool, dict)]
    if isinstance(bucket := values.get("etcd_s3_backup"), dict):
        places.append(("etcd_s3_backup.", bucket, ()))
    reasons, refusals = {}, []
    for place, mapping, needed in [*places, ("", values, _NEEDED)]:
        for key in list(mapping):
            if not (cause := next(_unresolved_in(mapping[key]), None)):
                continue
            if is_secret(key):
                mapping[key] = True  # Whatever it holds, it is listed as a secret.
                continue
            del mapping[key]
            if key in needed:
                refusals.append(f"\n  {place}{key}: {cause}.")
            reasons[place + key] = f"It could not be resolved, as {cause}. {nearest(key)}"
    if refusals:
        raise click.ClickException(
            f"{file} has inputs that could not be resolved, and that the cluster needs. Give their variables with "
            f"--var-file, or write them out in a copy of the file:{''.join(refusals)}"
        )
    return reasons


def _unresolved_in(value: Any) -> Iterator[Unresolved]:
    if isinstance(value, Unresolved):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _unresolved_in(item)
