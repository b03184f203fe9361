"""Hetzner's price list."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any


def monthly_prices(pricing: Mapping[str, Any], kinds: Iterable[str]) -> dict[tuple[str, str, str], Decimal]:
    """Returns the net monthly prices, keyed by the kind of resource, its type's name and its location."""
    return {
        (kind, entry.get("name") or entry["type"], price["location"]): Decimal(price["price_monthly"]["net"])
        for kind in kinds
        for entry in pricing[kind]
        for price in entry["prices"]
    }
