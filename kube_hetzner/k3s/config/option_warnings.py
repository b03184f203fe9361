"""Tells of k3s options that will not do what the user expects."""

from pulumi import log

from ...engine.scope import Scope
from ...settings.checks.kubelet import kubelet_clashes
from ...settings.k3s_options import option_warnings
from ..blueprint import Blueprint


def warn_of_options(scope: Scope, blueprint: Blueprint) -> None:
    shared, servers = blueprint.settings.k3s_config, blueprint.control_plane
    groups = (servers, *blueprint.workers)
    warnings = list(option_warnings("k3s_config", shared))
    for group in groups:
        warnings += option_warnings(f"{group.path}.k3s_config", group.k3s_config, workers_only=group is not servers)
    for group in groups:
        files = blueprint.settings.node_setup.files | group.node_setup.files
        warnings += kubelet_clashes([shared, group.k3s_config], files)
    for warning in dict.fromkeys(warnings):
        log.warn(warning, scope.parent)
