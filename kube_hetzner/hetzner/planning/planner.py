"""Chooses the server type and the image that the settings leave open, and keeps that choice in the state."""

from collections.abc import Sequence

from ...engine.scope import Scope
from ...engine.stashes import remember, remember_once_final
from ...settings.model import INITIAL_DEFAULTS, Settings
from ...settings.pools import Pool
from .inventory import Inventory
from .plan import Plan, servers_of

DEFAULT_IMAGE, DEFAULT_TYPE = "default-image", "default-server-type"


def make_plan(scope: Scope, settings: Settings, pools: Sequence[Pool], inventory: Inventory) -> Plan:
    """Returns the plan, with its default type and image. `scope` is the scope of the cluster's generation."""
    unnamed = [pool for pool in pools if pool.server_type is None]
    locations = {location for pool in unnamed for location in pool.spread(pool.max_servers)} or {settings.location}
    is_bought = any(servers_of(pool, inventory.servers, settings.generation) for pool in unnamed)
    may_change = inventory.is_known and any(pool.count for pool in unnamed) and not is_bought

    server_type = inventory.catalogue.cheapest(locations, for_nodes=True)
    kept = scope.stored.get("Stash", scope.name(DEFAULT_TYPE))
    if kept and not (may_change and kept.trigger):
        server_type, may_change = kept.outputs["output"], False
    image = scope.stored.first_value(scope.name(DEFAULT_IMAGE)) or INITIAL_DEFAULTS["image"]
    return Plan(settings, pools, inventory, server_type, image, may_change)


def keep_defaults(scope: Scope, plan: Plan) -> None:
    remember(scope, DEFAULT_IMAGE, plan.default_image)
    remember_once_final(scope, DEFAULT_TYPE, plan.default_type, may_change=plan.default_type_may_change)
