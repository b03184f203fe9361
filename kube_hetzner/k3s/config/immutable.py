"""The settings that k3s cannot change on a cluster that exists."""

from collections.abc import Mapping
from typing import Any

from ...engine.frozen import DESTROY, REBUILD, Frozen
from ...settings.k3s_options import MUST_MATCH
from ...settings.model import BootstrapSettings, K3sSettings, Settings


def frozen_in_a_cluster(settings: Settings) -> list[Frozen]:
    options, network = settings.k3s_config | settings.control_plane.k3s_config, settings.network
    founding = _founding(settings, options, {"addons.ccm.enabled": settings.addons.ccm.enabled}, REBUILD)
    return [founding, _pod_network(settings, REBUILD, cni=network.cni, encrypt=network.encrypt)]


def frozen_on_own_machines(settings: BootstrapSettings) -> list[Frozen]:
    cloud_controller = {"cloud_provider is external": settings.cloud_provider == "external"}
    founding = _founding(settings, settings.k3s_config, cloud_controller, DESTROY)
    return [founding, _pod_network(settings, DESTROY, cni="flannel", encrypt=False)]


def _founding(settings: K3sSettings, options: Mapping[str, Any], cloud_controller: dict[str, bool], fix: str) -> Frozen:
    network = settings.network
    founding = {
        "network.pod_cidr": str(network.pod_cidr),
        "network.service_cidr": str(network.service_cidr),
        "network.cluster_domain": network.cluster_domain,
        # A cloud controller looks only at nodes that were told to wait for one when they registered.
        **cloud_controller,
        **{f"k3s_config.{option}": options.get(option) for option in MUST_MATCH},
    }
    return Frozen("founding-settings", founding, fix)


def _pod_network(settings: K3sSettings, fix: str, *, cni: str, encrypt: bool) -> Frozen:
    pod_network = {
        "network.cni": cni,
        "registries.embedded_mirror": settings.registries.embedded_mirror,
        **({"network.encrypt": encrypt} if cni == "flannel" else {}),
    }
    return Frozen("pod-network", pod_network, fix)
