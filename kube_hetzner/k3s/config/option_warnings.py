"""Tells of k3s options that will not do what the user expects."""

from pulumi import log

from ...engine.scope import Scope
from ...settings.checks.kubelet import kubelet_clashes
from ...settings.k3s_options import OptionLayer, option_warnings
from ..blueprint import Blueprint


def warn_of_options(scope: Scope, blueprint: Blueprint) -> None:
    shared, servers = blueprint.settings.k3s_config, blueprint.control_plane
    layers = [OptionLayer("k3s_config", shared), OptionLayer(f"{servers.path}.k3s_config", servers.k3s_config)]
    layers += [OptionLayer(f"{pool.path}.k3s_config", pool.k3s_config, workers_only=True) for pool in blueprint.workers]
    warnings = option_warnings(layers)
    for group in (servers, *blueprint.workers):
        files = blueprint.settings.node_setup.files | group.node_setup.files
        warnings += kubelet_clashes([shared, group.k3s_config], files)
    for warning in dict.fromkeys(warnings):
        log.warn(warning, scope.parent)
