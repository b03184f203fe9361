"""Options of k3s that contradict a setting, or that are only half given."""

from collections.abc import Iterator, Mapping, Sequence
from ipaddress import ip_address
from typing import Any, NamedTuple

from pulumi import Output

from ...common.option_values import disabled_parts, is_on
from ...errors import Problem
from ..model import ClusterNetwork, EtcdBackups, K3sSettings, Settings
from ..pools import Pool
from ..values.reading import as_list

Layers = Mapping[str, Mapping[str, Any]]  # Each `k3s_config`, by its path.

# The flags of Kubernetes' components that k3s derives from a setting of `network`, with that setting.
_NETWORK_FLAGS = {
    ("kube-apiserver-arg", "service-cluster-ip-range"): "service_cidr",
    ("kube-controller-manager-arg", "service-cluster-ip-range"): "service_cidr",
    ("kube-controller-manager-arg", "cluster-cidr"): "pod_cidr",
    ("kube-proxy-arg", "cluster-cidr"): "pod_cidr",
    ("kubelet-arg", "cluster-domain"): "cluster_domain",
}
REGISTRIES_FILE = "/etc/rancher/k3s/registries.yaml"
_OIDC_FLAGS = ("oidc-issuer-url", "oidc-client-id")


class Option(NamedTuple):
    path: str
    value: Any


def server_layers(settings: Settings) -> Layers:
    return {"k3s_config": settings.k3s_config, "control_plane.k3s_config": settings.control_plane.k3s_config}


def all_layers(settings: K3sSettings, pools: Sequence[Pool]) -> Layers:
    return {"k3s_config": settings.k3s_config} | {f"{pool.path}.k3s_config": pool.k3s_config for pool in pools}


def server_options(layers: Layers) -> dict[str, Option]:
    """Returns the value that stands for each option, which is the last layer's."""
    return {name: Option(f"{path}.{name}", value) for path, each in layers.items() for name, value in each.items()}


def _as_text(value: object) -> str | None:
    """Returns a value as k3s reads it, or None for an output, which is not known yet."""
    if isinstance(value, Output) or value is None:
        return None
    return str(value).lower() if isinstance(value, bool) else str(value)


def flags(options: Mapping[str, Any], option: str) -> dict[str, str]:
    """Returns the flags of an option such as `kubelet-arg`, by name. An output is not known yet, and is left out."""
    arguments = (each.lstrip("-").partition("=") for each in as_list(options.get(option, [])) if isinstance(each, str))
    return {name: value for name, _, value in arguments}


def against_network(settings: K3sSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    network, layers = settings.network, all_layers(settings, pools)
    has_coredns = not any("coredns" in disabled_parts(options) for options in layers.values())
    for path, options in layers.items():
        for (option, flag), setting in _NETWORK_FLAGS.items():
            given = flags(options, option).get(flag)
            if given is not None and given.removesuffix(".") != str(getattr(network, setting)):
                message = f"sets {flag} to {given}, but network.{setting} is {getattr(network, setting)}."
                yield Problem(f"{path}.{option}", f"{message} Remove the flag, and set only network.{setting}.")
        if has_coredns and not all(_is_free_address(each, network) for each in flags(options, "cluster-dns")):
            yield Problem(
                f"{path}.cluster-dns",
                f"is no free address in network.service_cidr ({network.service_cidr}), so CoreDNS could not get it. "
                f"Remove it, and k3s takes {network.service_cidr[10]}.",
            )
        if "hostname-override" in flags(options, "kubelet-arg"):
            message = "sets hostname-override, and kube-hetzner finds each node by the name that it gave. Remove it."
            yield Problem(f"{path}.kubelet-arg", message)


def of_control_planes(settings: K3sSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    layers = all_layers(settings, pools[:1])  # The first pool is the control plane.
    options = server_options(layers)
    for name, (setting, value) in _implied_options(settings).items():
        ours, theirs = _as_text(value), _as_text(options[name].value) if name in options else None
        if None not in (ours, theirs) and ours != theirs:
            yield Problem(options[name].path, f"contradicts {setting}, and would override it. Keep one of the two.")
    has_bucket = settings.backups.s3 or options.keys() & {"etcd-s3-bucket", "etcd-s3-config-secret"}
    if (uploads := options.get("etcd-s3")) and is_on(uploads.value) and not has_bucket:
        yield Problem(uploads.path, "is on, and no bucket is named. Remove it, and set backups.s3.")
    yield from _check_oidc(layers)


def _implied_options(settings: K3sSettings) -> dict[str, tuple[str, object]]:
    """Returns the options that follow from settings which the user has given, each with its setting and its value."""
    backups, implied = settings.backups, dict[str, tuple[str, object]]()
    if backups.schedule != EtcdBackups().schedule:
        implied["etcd-snapshot-schedule-cron"] = ("backups.schedule", backups.schedule)
    if backups.retention != EtcdBackups().retention:
        implied["etcd-snapshot-retention"] = ("backups.retention", backups.retention)
    if not backups.enabled:
        implied["etcd-disable-snapshots"] = ("backups.enabled", True)
    if s3 := backups.s3:
        endpoint = s3.endpoint.removeprefix("http://") if isinstance(s3.endpoint, str) else None
        parts = {"endpoint": endpoint, "bucket": s3.bucket, "region": s3.region, "folder": s3.folder}
        implied["etcd-s3"] = ("backups.s3", True)
        implied |= {f"etcd-s3-{part}": (f"backups.s3.{part}", value) for part, value in parts.items()}
    if settings.registries.embedded_mirror:
        implied["embedded-registry"] = ("registries.embedded_mirror", True)
    if settings.registries.mirrors or settings.registries.configs:
        implied["private-registry"] = ("the setting registries", REGISTRIES_FILE)
    return implied


def _check_oidc(layers: Layers) -> Iterator[Problem]:
    option = "kube-apiserver-arg"
    if any(isinstance(each, Output) for options in layers.values() for each in as_list(options.get(option, []))):
        return
    given = {flag: path for path, options in layers.items() for flag in flags(options, option) if flag in _OIDC_FLAGS}
    if len(given) == 1:
        [(flag, path)], [missing] = given.items(), set(_OIDC_FLAGS) - given.keys()
        yield Problem(f"{path}.{option}", f"has {flag} and no {missing}, so the API server would not start. Add it.")


def _is_free_address(addresses: str, network: ClusterNetwork) -> bool:
    """Tells whether a Service can get this address. The API's own Service has the range's first address."""
    try:
        address = ip_address(addresses.partition(",")[0].strip())
    except ValueError:
        return False
    return address in network.service_cidr and address not in (network.service_cidr[0], network.service_cidr[1])
