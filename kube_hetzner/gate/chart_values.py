"""Refuses values of an add-on's chart that cannot do what they ask for.

These are checked here and not with the settings, as values from a file or with a secret in them are Pulumi outputs.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pulumi import Output

from ..common.option_values import is_on
from ..engine.sdk import value_of
from ..errors import Caution, Problem
from ..settings.checks.options import server_layers, server_options
from ..settings.dns import gateway_hosts
from ..settings.model import Chart, Settings, Traefik
from ..settings.pools import Pool
from ..settings.values.reading import as_list


async def check_chart_values(settings: Settings, pools: Sequence[Pool]) -> list[Problem]:
    ingress_nodes = sum(pool.max_nodes for pool in pools if pool.ingress)
    problems = await check_traefik_values(settings.addons.traefik, ingress_nodes, "addons.")
    if settings.addons.traefik.has_gateway:
        problems += _check_redirect(settings, await _values_of(settings.addons.traefik))
    if settings.network.cni == "cilium":
        problems += _check_cilium(settings, await _values_of(settings.addons.cilium))
    return problems


async def check_traefik_values(traefik: Traefik, nodes: int, prefix: str) -> list[Problem]:
    """Refuses Traefik's own client for Let's Encrypt where it cannot work. `prefix` starts the add-ons' paths."""
    return [*_check_acme_client(await _values_of(traefik), nodes, prefix)] if traefik.enabled else []


async def _values_of(chart: Chart) -> Mapping[str, Any]:
    """Returns no values in a preview that does not know them all."""
    return await value_of(Output.from_input(chart.values)) or {}


def _check_acme_client(values: Mapping[str, Any], nodes: int, prefix: str) -> Iterator[Problem]:
    path = f"{prefix}traefik.values"
    if _value_at(values, "deployment", "kind") not in (None, "DaemonSet"):
        return
    fix = f"Remove it, and set {prefix}cert_manager.enabled and acme_email, which get certificates for all nodes."
    if any(isinstance(each, str) and ".acme." in each for each in as_list(_value_at(values, "additionalArguments"))):
        message = "turns on Traefik's own ACME client, which its chart rejects for a DaemonSet such as ours."
        yield Problem(f"{path}.additionalArguments", f"{message} {fix}")
    resolvers = _value_at(values, "certificatesResolvers")
    for name in resolvers if isinstance(resolvers, Mapping) and nodes > 1 else ():
        if not isinstance(acme := _value_at(resolvers, name, "acme"), Mapping):
            continue
        # With DNS-01 each pod can prove a name alone, but they cannot all attach one volume.
        access = _value_at(values, "persistence", "accessMode") or "ReadWriteOnce"
        has_one_volume = _value_at(values, "persistence", "enabled") is True and access == "ReadWriteOnce"
        if has_one_volume or not any(str(key).lower() == "dnschallenge" for key in acme):
            message = f"cannot work, as Traefik runs on {nodes} nodes, which share neither challenges nor certificates."
            yield Problem(f"{path}.certificatesResolvers.{name}.acme", f"{message} {fix}")


def _check_redirect(settings: Settings, values: Mapping[str, Any]) -> Iterator[Problem]:
    """Warns of a Gateway that nothing reaches. It is not refused, as the user may have Gateways of their own."""
    if settings.addons.traefik.redirect_to_https and not (gateway_hosts(settings) or values.get("gateway")):
        yield Caution(
            "addons.traefik.gateway_hosts",
            "names no host, so the Gateway listens only on HTTP, which redirect_to_https sends away. Name your hosts.",
        )


def _check_cilium(settings: Settings, values: Mapping[str, Any]) -> Iterator[Problem]:
    path = "addons.cilium.values"
    if settings.network.encrypt and _value_at(values, "encryption", "enabled") is False:
        message = "is false, which overrides network.encrypt and leaves the pods' traffic plain. Keep one of the two."
        yield Problem(f"{path}.encryption.enabled", message)
    no_proxy = server_options(server_layers(settings)).get("disable-kube-proxy")
    if _value_at(values, "kubeProxyReplacement") in (False, "false") and (not no_proxy or is_on(no_proxy.value)):
        message = "leaves no Service working, as k3s runs no kube-proxy beside Cilium. Remove it."
        yield Problem(f"{path}.kubeProxyReplacement", message)


def _value_at(values: Any, *keys: str) -> Any:
    """Returns the chart's value under these keys, or None."""
    for key in keys:
        values = values.get(key) if isinstance(values, Mapping) else None
    return values
