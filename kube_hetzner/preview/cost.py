"""What the cluster costs, by Hetzner's own price list."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..hetzner.api.prices import monthly_prices
from ..settings.model import Settings
from ..settings.pools import Pool

_ENDS = ("least", "most")


class Item(NamedTuple):
    kind: str  # A key of the price list.
    name: str
    location: str
    least: int = 1
    most: int = 1

    @property
    def label(self) -> str:
        return "Floating IP" if self.kind == "floating_ips" else self.name


def billed(settings: Settings, pools: Sequence[Pool], type_of: Callable[[Pool], str], gateway_type: str) -> list[Item]:
    servers = [
        Item("server_types", type_of(pool), location, least[location], most)
        for pool in pools
        for least in [pool.spread(pool.autoscale.min if pool.autoscale else pool.count)]
        for location, most in pool.spread(pool.max_servers).items()
    ]
    gateway = [Item("server_types", gateway_type, settings.location)] if settings.network.private_nodes else []
    addresses = [server._replace(kind="primary_ips", name="ipv4") for server in gateway or servers]
    fronts = [front for front in (settings.api, settings.ingress) if front.load_balancer]
    balancers = [Item("load_balancer_types", front.load_balancer_type, settings.location) for front in fronts]
    ordered = [front for front in (settings.api, settings.ingress) if front.floating_ip is True]
    floating_ips = [Item("floating_ips", "ipv4", settings.location) for _ in ordered]
    return [*servers, *gateway, *addresses, *balancers, *floating_ips]


def describe_cost(items: Sequence[Item], today: Sequence[Item], pricing: Mapping[str, Any]) -> str:
    """Returns the cost in one line. `today` is what the cluster has before this `up`."""
    prices = monthly_prices(pricing, {item.kind for item in (*items, *today)})

    def cost(some: Sequence[Item]) -> list[Decimal]:
        priced = [item for item in some if item[:3] in prices]
        return [sum((prices[item[:3]] * getattr(item, end) for item in priced), Decimal()) for end in _ENDS]

    def count(some: Sequence[Item], name: str) -> str:
        return _span(sum(getattr(item, end) for item in some if item.label == name) for end in _ENDS)

    line = f"This cluster costs {_span(f'{end:.2f}' for end in cost(items))} {pricing['currency']} a month"
    differences = [new - old for new, old in zip(cost(items), cost(today), strict=True)]
    if today:
        line += (
            f", {_span(f'{end:+.2f}' for end in differences)} on today" if any(differences) else ", as it does today"
        )
    parts = [
        f"{count(items, name)} x {name}" + (f" in place of {count(today, name)}" if today else "")
        for name in dict.fromkeys(item.label for item in (*items, *today))
        if count(items, name) != count(today, name)
    ]
    unlisted = sorted({f"{item.label} in {item.location}" for item in items if item[:3] not in prices})
    line += f": {', '.join(parts)}. VAT, volumes and extra traffic come on top." if parts else "."
    return line + (f" No price is listed for {', '.join(unlisted)}." if unlisted else "")


def _span(ends: Iterable[object]) -> str:
    return " to ".join(dict.fromkeys(map(str, ends)))
