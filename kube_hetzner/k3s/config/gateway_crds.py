"""Whether k3s installs the CRDs of the Gateway API, with which it overwrites any that the cluster has."""

import yaml

from ...common.names import CONTROL_PLANE
from ...common.option_values import disabled_parts, is_on
from ...engine.scope import Scope
from ...lifecycle.table import FIRST_WITH_GATEWAY_CRDS
from ...lifecycle.versions import minor
from ...settings.checks.options import server_layers
from ...settings.model import K3sSettings, Settings
from ...state.kept import unwrap
from ...state.names import APPLIED, CONFIG, GATEWAY_STEP
from .k3s_files import GATEWAY_CRDS


def disables_gateway_crds(scope: Scope, settings: K3sSettings, version: str) -> bool:
    """Decides that in the `up` which reaches such a version, for good. Disabling the chart later would uninstall it."""
    if minor(version) < FIRST_WITH_GATEWAY_CRDS:
        return False
    if _is_yet_to_reach_them(scope):
        return not hands_over_gateway_crds(scope, settings, version)
    stored = unwrap(scope.stored.last_value(scope.name(f"{CONTROL_PLANE}-{CONFIG}")))
    return bool(stored) and GATEWAY_CRDS in disabled_parts(yaml.safe_load(stored["config.yaml"]))


def hands_over_gateway_crds(scope: Scope, settings: K3sSettings, version: str) -> bool:
    """Tells whether this `up` lets k3s take over the CRDs of our Gateway."""
    if not (isinstance(settings, Settings) and minor(version) >= FIRST_WITH_GATEWAY_CRDS):
        return False
    layers = server_layers(settings).values()
    if any(GATEWAY_CRDS in disabled_parts(each) or is_on(each.get("disable-helm-controller")) for each in layers):
        return False
    # The step counts too, as an `up` that was cut short may have handed them over before the setting was turned off.
    has_gateway = settings.addons.traefik.has_gateway or scope.stored.get("Command", scope.name(GATEWAY_STEP))
    return bool(has_gateway) and _is_yet_to_reach_them(scope)


def _is_yet_to_reach_them(scope: Scope) -> bool:
    running = (scope.stored.last_record(scope.name(APPLIED)) or {}).get("version")
    return running is None or minor(running) < FIRST_WITH_GATEWAY_CRDS
