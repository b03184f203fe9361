"""The nodes that hold the cluster's addresses, where no load balancer or gateway stands in front."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

from ...settings.model import Settings
from ...settings.pools import Pool
from ...state.upgrades import stays_on_control_plane
from ..api.labels import INGRESS_LABEL
from ..planning.inventory import Inventory
from ..planning.plan import servers_of


class EntryNodes(NamedTuple):
    """The keys of the nodes that hold the API's address and the ingress address. Each is None if no node does."""

    api: str | None
    ingress: str | None

    @classmethod
    def of(cls, settings: Settings, pools: Sequence[Pool]) -> Self:
        api, ingress = None, None
        is_forwarded = settings.network.private_nodes and not settings.api.private
        if not (settings.api.load_balancer or is_forwarded):
            api = pools[0].key(0)
        if settings.addons.traefik.enabled and not settings.ingress.load_balancer:
            cloud = (pool.key(0) for pool in pools if pool.ingress and pool.count)
            ingress = next(itertools.chain(cloud, *(pool.hosts for pool in pools if pool.ingress)))
        return cls(api, ingress)

    def without_floating_ips(self, settings: Settings) -> list[str | None]:
        """Returns the keys of the entry nodes whose address would be lost with their server."""
        fronts = [(self.api, settings.api.floating_ip), (self.ingress, settings.ingress.floating_ip)]
        return [key for key, floating_ip in fronts if floating_ip is False]


def keep_ingress_address(inventory: Inventory, settings: Settings, pools: Sequence[Pool]) -> list[Pool]:
    """Returns the pools, with ingress turned on for a control plane that must keep the ingress address."""
    control_plane, *workers = pools
    is_chosen_by_taints = settings.ingress.pools is None and settings.control_plane.schedulable is None
    servers = servers_of(control_plane, inventory.servers, settings.generation)
    stays = stays_on_control_plane(
        control_plane_has_ingress=any(INGRESS_LABEL in server.labels for server in servers),
        taints_of_workers=[worker.taints for worker in workers if worker.static_nodes],
    )
    if stays and is_chosen_by_taints and not settings.ingress.load_balancer:
        control_plane = dataclasses.replace(control_plane, ingress=True)
    return [control_plane, *workers]
