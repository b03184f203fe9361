"""Which servers an `up` will keep, resize and order, worked out before any of them is touched."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...k3s.blueprint import HostStatus
from ...settings.model import Settings
from ...settings.pools import Pool
from ...state.stored import StoredResource
from ..api.labels import GENERATION_LABEL, POOL_LABEL, generation_of, with_generation
from .inventory import Inventory, Server


class Order(NamedTuple):
    pool: Pool
    location: str
    servers: int


def index_in(pool: str, server_name: str) -> int | None:
    """Returns the INDEX of POOL-INDEX in a server's name, or None if somebody has renamed the server."""
    indexes = re.findall(rf"(?:^|-){re.escape(pool)}-(\d+)(?=-|$)", server_name)
    return int(indexes[-1]) if indexes else None


def servers_of(pool: Pool, existing: Sequence[Server], generation: int) -> list[Server]:
    """Returns the pool's servers in this generation of the cluster, the oldest first."""
    label = with_generation(pool.name, generation)
    return sorted((server for server in existing if server.labels.get(POOL_LABEL) == label), key=lambda s: int(s.id))


def stays(pool: Pool, server: Server, image: str | None) -> bool:
    """Returns whether a server is as its pool's settings want it. With no `image`, any image will do."""
    index = index_in(pool.name, server.name)
    return (
        server.labels.get(GENERATION_LABEL) == str(pool.generation)
        and (index is None or (index < pool.count and server.location == pool.location(index)))
        and (pool.resizes_in_place or pool.server_type in (None, server.server_type))
        and (not server.image or image is None or server.image == image or image.isdigit())  # An id may show as a name.
    )


@dataclass(frozen=True)
class Plan:
    """Compares the settings with the servers that exist. It cannot know of a `pulumi up --replace`."""

    settings: Settings
    pools: Sequence[Pool]
    inventory: Inventory
    default_type: str
    default_image: str
    default_type_may_change: bool = False  # As it may after a first `up` whose order Hetzner has refused.
    # By their nodes' keys, the servers whose image or type is outdated, and that a later `up` will replace.
    postponed: Mapping[str, StoredResource] = field(default_factory=dict)

    @property
    def existing(self) -> Sequence[Server]:
        return self.inventory.servers

    def servers_of(self, pool: Pool) -> list[Server]:
        return servers_of(pool, self.existing, self.settings.generation)

    def server_type(self, pool: Pool) -> str:
        """Returns the type of the pool's next server. A pool that names no type goes on with its servers' type."""
        return pool.server_type or next((server.server_type for server in self.servers_of(pool)), self.default_type)

    def image(self, pool: Pool) -> str:
        return pool.image or self.default_image

    def staying(self, pool: Pool) -> list[Server]:
        postponed = {server.id for server in self.postponed.values()}
        return [
            each for each in self.servers_of(pool) if str(each.id) in postponed or stays(pool, each, self.image(pool))
        ]

    def status_of(self, server_id: str, pool: Pool, index: int) -> HostStatus:
        """Returns what a node's server was when this run began."""
        servers = self.servers_of(pool)
        own = next((server for server in servers if str(server.id) == server_id), None)
        if own and own.status == "off":
            return "down"
        if not own or any(index_in(pool.name, older.name) == index for older in servers[: servers.index(own)]):
            return "new"
        return "running"

    @cached_property
    def orders(self) -> list[Order]:
        return [
            Order(pool, location, missing)
            for pool in self.pools
            for location, missing in (pool.spread(pool.count) - Counter(s.location for s in self.staying(pool))).items()
        ]

    @property
    def ordering_pools(self) -> list[Pool]:
        """Returns the pools for which this run, or the autoscaler, may order a server."""
        ordering = {order.pool.name for order in self.orders}
        return [pool for pool in self.pools if pool.autoscale or pool.name in ordering]

    @property
    def resizes(self) -> Iterator[tuple[Pool, Server]]:
        for pool in self.pools:
            if pool.resizes_in_place and pool.server_type:
                yield from ((pool, s) for s in self.staying(pool) if s.server_type != pool.server_type)

    @property
    def gateway(self) -> Server | None:
        return next((server for server in self.existing if POOL_LABEL not in server.labels), None)

    @property
    def gateway_location(self) -> str:
        return self.gateway.location if self.gateway else self.settings.location

    @property
    def gateway_type(self) -> str:
        if named := self.settings.network.gateway_server_type:
            return named
        if self.gateway and not self.orders_a_gateway:
            return self.gateway.server_type
        return self.inventory.catalogue.cheapest([self.gateway_location], for_nodes=False)

    @property
    def is_rebuild(self) -> bool:
        return any(POOL_LABEL in server.labels for server in self.existing) and not self.servers_of(self.pools[0])

    @property
    def newest_generation(self) -> int:
        return max((generation_of(server.labels.get(POOL_LABEL, "")) for server in self.existing), default=0)

    @property
    def is_undo(self) -> bool:
        """Returns whether this run undoes a rebuild that has not ended."""
        return self.newest_generation > self.settings.generation and not self.is_rebuild

    @property
    def orders_a_gateway(self) -> bool:
        return self.settings.network.private_nodes and (self.gateway is None or self.is_rebuild)
