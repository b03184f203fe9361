"""Whether k3s is kept from installing the CRDs of the Gateway API, with which it would overwrite the user's own."""

import yaml

from ...common.names import CONTROL_PLANE
from ...common.option_values import disabled_parts
from ...engine.scope import Scope
from ...lifecycle.table import FIRST_WITH_GATEWAY_CRDS
from ...lifecycle.versions import minor
from ...state.kept import unwrap
from ...state.names import APPLIED, CONFIG
from .k3s_files import GATEWAY_CRDS


def disables_gateway_crds(scope: Scope, version: str) -> bool:
    """Disables them from the `up` that reaches such a version on. Any later, and k3s would uninstall CRDs in use."""
    if minor(version) < FIRST_WITH_GATEWAY_CRDS:
        return False
    running = (scope.stored.last_record(scope.name(APPLIED)) or {}).get("version")
    if running is None or minor(running) < FIRST_WITH_GATEWAY_CRDS:
        return True
    stored = unwrap(scope.stored.last_value(scope.name(f"{CONTROL_PLANE}-{CONFIG}")))
    return bool(stored) and GATEWAY_CRDS in disabled_parts(yaml.safe_load(stored["config.yaml"]))
