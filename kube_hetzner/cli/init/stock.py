"""What Hetzner has in stock, and what the new stacks would cost. `init` also works without knowing either."""

from collections.abc import Iterator

import click
from rich.console import Console
from rich.table import Column, Table

from ...errors import Problem
from ...hetzner.api.catalogue import Catalogue
from ...hetzner.api.prices import monthly_prices
from ...preview.cost import billed, describe_cost
from ...settings.model import Settings
from ...settings.pools import Pool, plan_pools
from .telling import tell


def show_types(catalogue: Catalogue, location: str) -> None:
    """Shows the server types that are in stock, from the cheapest up."""
    pricing = catalogue.pricing or {"server_types": [], "currency": ""}
    prices = monthly_prices(pricing, ["server_types"])
    numbers = (Column(title, justify="right") for title in ("Cores", "Memory", "Disk"))
    table = Table("Type", "CPU", *numbers, Column(f"{pricing['currency']} a month", justify="right"), box=None)
    for (_, name, place), price in sorted(prices.items(), key=lambda item: item[1]):
        if place == location and catalogue.is_in_stock(name, location):
            offer = catalogue.offers[name]
            sizes = str(offer.cores), f"{offer.memory:g} GB", f"{offer.disk} GB"
            table.add_row(name, offer.architecture, *sizes, f"{price:.2f}")
    if table.rows:
        tell(f"In stock in {location}, without VAT and the IPv4 address:")
        Console(markup=False).print(table)
    else:
        tell(f"Hetzner has no server type in stock in {location} at the moment.")
    click.echo()


def not_sold(settings: Settings, catalogue: Catalogue) -> Iterator[Problem]:
    for pool, wanted, location in _orders(settings):
        if not catalogue.is_sold(wanted, location):
            yield Problem(f"{pool.path}.server_type", catalogue.not_sold_message(wanted, location))


def sold_out(settings: Settings, catalogue: Catalogue | None) -> list[str]:
    """Warns of server types that are sold out. It refuses nothing, as the stock may change before the order."""
    return [
        catalogue.sold_out_message(wanted, location)
        for wanted, location in dict.fromkeys(order[1:] for order in _orders(settings))
        if catalogue and not catalogue.is_in_stock(wanted, location)
    ]


def _orders(settings: Settings) -> Iterator[tuple[Pool, str, str]]:
    for pool in plan_pools(settings):
        if pool.server_type:
            yield from ((pool, pool.server_type, location) for location in pool.spread(max(pool.max_nodes, 1)))


def cost_of(settings: Settings, catalogue: Catalogue | None) -> str:
    pools = plan_pools(settings)
    if not (catalogue and catalogue.pricing):
        servers = sum(pool.max_nodes for pool in pools) + settings.network.private_nodes
        limit = "up to " if any(pool.autoscale for pool in pools) else ""
        return f"This cluster has {limit}{servers} server{'s' * (servers != 1)}. `pulumi up` shows the cost first."

    def type_of(pool: Pool) -> str:
        return pool.server_type or catalogue.cheapest(pool.locations, for_nodes=True)

    gateway = settings.network.gateway_server_type or catalogue.cheapest([settings.location], for_nodes=False)
    return describe_cost(billed(settings, pools, type_of, gateway), [], catalogue.pricing)
