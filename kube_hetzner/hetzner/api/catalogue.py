"""What Hetzner sells today, where it is in stock, and at what price."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple, Self

from ...settings.model import INITIAL_DEFAULTS
from .prices import monthly_prices

# What a control plane needs, to have room for the add-ons too.
FIT_CORES, FIT_MEMORY_GB = 2, 4
MAX_SUGGESTED = 6


class Offer(NamedTuple):
    architecture: str
    cores: int
    disk: int
    memory: float
    locations: list[str]  # Where it is sold.
    in_stock: list[str]  # Only a hint: an order may still be refused, or succeed elsewhere.


def is_still_offered(record: Mapping[str, Any]) -> bool:
    end = (record.get("deprecation") or {}).get("unavailable_after")
    return not end or datetime.fromisoformat(end) > datetime.now(UTC)


@dataclass(frozen=True)
class Catalogue:
    offers: Mapping[str, Offer]
    pricing: Mapping[str, Any] | None

    @classmethod
    def from_api(cls, types: Sequence[Mapping[str, Any]], pricing: Mapping[str, Any] | None) -> Self:
        def offer(kind: Mapping[str, Any]) -> Offer:
            sold = {place["name"]: place["available"] for place in kind["locations"] if is_still_offered(place)}
            sizes = kind["cores"], kind["disk"], kind["memory"]
            return Offer(kind["architecture"], *sizes, [*sold], [*filter(sold.get, sold)])

        return cls({kind["name"]: offer(kind) for kind in types}, pricing)

    def is_sold(self, name: str, location: str) -> bool:
        return name in self.offers and location in self.offers[name].locations

    def is_in_stock(self, name: str, location: str) -> bool:
        return name in self.offers and location in self.offers[name].in_stock

    def cheapest(self, locations: Collection[str], *, for_nodes: bool) -> str:
        """Returns the cheapest type in stock in all these locations, or else the cheapest type that is sold there.

        It is never Arm, which not every container image runs on.
        """

        def is_fit(offer: Offer) -> bool:
            is_large_enough = offer.cores >= FIT_CORES and offer.memory >= FIT_MEMORY_GB
            return offer.architecture == "x86" and (is_large_enough or not for_nodes)

        fit = [name for name in self._by_price(locations) if is_fit(self.offers[name])]
        in_stock = (name for name in fit if all(self.is_in_stock(name, location) for location in locations))
        sold = (name for name in fit if all(self.is_sold(name, location) for location in locations))
        return next(in_stock, None) or next(sold, INITIAL_DEFAULTS["server_type"])

    def not_sold_message(self, name: str, location: str) -> str:
        return f"Hetzner sells no {name} in {location}. {self.alternatives(name, location)}"

    def sold_out_message(self, name: str, location: str) -> str:
        return f"{name} is sold out in {location}. {self.alternatives(name, location)}"

    def alternatives(self, name: str, location: str) -> str:
        """Returns a sentence that names the cheapest types in stock which are no smaller than the type `name`."""
        others = [other for other in self._by_price([location]) if other != name and self.is_in_stock(other, location)]
        memory = self.offers[name].memory if name in self.offers else 0
        if not (others := [other for other in others if self.offers[other].memory >= memory] or others):
            return f"No other type is in stock in {location}. Use another location, or try again later."

        def describe(other: str) -> str:
            offer, price = self.offers[other], self._prices.get(("server_types", other, location))
            cost = f", {price:.2f} {self.pricing['currency']} a month" if price and self.pricing else ""
            return f"{other} ({offer.cores} {offer.architecture} cores, {offer.memory:g} GB{cost})"

        return f"In stock in {location}: {', '.join(map(describe, others[:MAX_SUGGESTED]))}."

    @property
    def _prices(self) -> Mapping[tuple[str, str, str], Decimal]:
        return monthly_prices(self.pricing, ["server_types"]) if self.pricing else {}

    def _by_price(self, locations: Collection[str]) -> list[str]:
        prices, unlisted = self._prices, Decimal("Infinity")

        def rank(name: str) -> tuple[object, ...]:
            price = sum(prices.get(("server_types", name, location), unlisted) for location in locations)
            return price, name != INITIAL_DEFAULTS["server_type"], self.offers[name].memory

        return sorted(self.offers, key=rank)
