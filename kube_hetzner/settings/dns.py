"""How the names in the settings relate to their DNS zone."""

from .model import AddonsSettings, Settings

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


def gateway_hosts(settings: Settings | AddonsSettings) -> list[str]:
    """Returns the names for which the Gateway listens on HTTPS."""
    addons, dns = (settings.addons, settings.dns) if isinstance(settings, Settings) else (settings, None)
    if addons.traefik.gateway_hosts is not None:
        return list(dict.fromkeys(addons.traefik.gateway_hosts))
    names = dns.names if dns and addons.cert_manager.acme_email else []
    return [name for name in dict.fromkeys(names) if addons.cert_manager.dns01 or not name.startswith("*.")]
