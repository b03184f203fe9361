"""The settings that k3s cannot change on a cluster that exists."""

from typing import Any

from pulumi import Output, Resource

from ..engine.scope import Scope
from ..engine.stashes import forbid_change
from ..settings.k3s_options import MUST_MATCH
from .blueprint import Blueprint


def check_immutable_settings(scope: Scope, blueprint: Blueprint, init_step: Resource) -> Output[Resource]:
    """Returns the step that initialized the cluster, once the settings are known to be those that it had."""
    checks = [
        forbid_change(scope, child, settings, once=init_step, remedy=blueprint.remedy)
        for child, settings in _immutable(blueprint).items()
    ]
    return Output.all(*checks).apply(lambda _: init_step)


def _immutable(blueprint: Blueprint) -> dict[str, dict[str, Any]]:
    """The immutable settings, by the Stash that stores them.

    A Stash never gains a key, so a new setting needs a new one.
    """
    settings, network = blueprint.settings, blueprint.settings.network
    options = settings.k3s_config | dict(blueprint.control_plane.k3s_config)
    return {
        "founding-settings": {
            "network.pod_cidr": str(network.pod_cidr),
            "network.service_cidr": str(network.service_cidr),
            "network.cluster_domain": network.cluster_domain,
            # A cloud controller looks only at nodes that were told to wait for one when they registered.
            blueprint.cloud_provider_path: blueprint.external_cloud_provider,
            **{f"k3s_config.{option}": options.get(option) for option in MUST_MATCH},
        },
        "pod-network": {
            "network.cni": blueprint.cni,
            "registries.embedded_mirror": settings.registries.embedded_mirror,
            **({"network.encrypt": blueprint.encrypt} if blueprint.cni == "flannel" else {}),
        },
    }
