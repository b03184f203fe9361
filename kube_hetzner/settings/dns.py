"""How the names in the settings relate to their DNS zone."""

from .model import Settings

APEX = "@"


def is_in_zone(name: str, zone: str) -> bool:
    return f".{name}".endswith(f".{zone}")


def relative_name(name: str, zone: str) -> str:
    """Returns a name relative to its zone, as Hetzner's API and zone files write it."""
    return APEX if name == zone else name.removesuffix(f".{zone}")


def api_record_name(settings: Settings) -> str | None:
    """Returns the API's host name if we keep its records. An output gets none, as it cannot decide what exists."""
    hostname = settings.api.hostname
    return hostname if settings.dns and isinstance(hostname, str) and is_in_zone(hostname, settings.dns.zone) else None
