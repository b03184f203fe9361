"""Checks of the cluster's lasting addresses: Floating IPs and DNS names."""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..dns import api_record_name, is_in_zone
from ..model import Settings
from ..pools import Pool

MAX_NAMES = 50  # Each takes a request in every preview.


def floating_ips(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    api, ingress = settings.api, settings.ingress
    for path, front in (("api", api), ("ingress", ingress)):
        if front.floating_ip is False:
            continue
        if front.load_balancer:
            message = f"cannot be used with {path}.load_balancer, whose address lasts too. Keep one of the two."
            yield Problem(f"{path}.floating_ip", message)
        elif settings.network.private_nodes:
            message = f"needs a node with a public address, and the nodes are private. Use {path}.load_balancer."
            yield Problem(f"{path}.floating_ip", message)
    if api.floating_ip is not False and api.private:
        yield Problem("api.floating_ip", "is a public address, and api.private is on. Keep one of the two.")
    if ingress.floating_ip is not False and not settings.addons.traefik.enabled:
        message = "needs Traefik. Turn addons.traefik on, or use ingress.load_balancer for a controller of your own."
        yield Problem("ingress.floating_ip", message)
    if isinstance(api.floating_ip, str) and api.floating_ip == ingress.floating_ip:
        yield Problem("ingress.floating_ip", "is also api.floating_ip, but can be on one server only. Use two.")


def dns_names(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if not (dns := settings.dns):
        return
    if len(dns.names) > MAX_NAMES:
        yield Problem("dns.names", f"has {len(dns.names)} names, and the limit is {MAX_NAMES}. Use a wildcard.")
        return
    for index, name in enumerate(dns.names):
        if not is_in_zone(name, dns.zone):
            message = f"{name} is not in the zone {dns.zone}. Write the name in full, such as www.{dns.zone}."
            yield Problem(f"dns.names[{index}]", message)
        elif name == api_record_name(settings):
            yield Problem(f"dns.names[{index}]", f"{name} is also api.hostname. Give the API a name of its own.")
    has_node_address = settings.addons.traefik.enabled and not settings.network.private_nodes
    if dns.names and not (settings.ingress.load_balancer or has_node_address):
        yield Problem("dns.names", "have no ingress address to point at. Turn ingress.load_balancer on.")
    if not (dns.names or api_record_name(settings) or settings.addons.cert_manager.dns01):
        yield Problem("dns.names", f"is empty, so nothing uses the zone. List some, such as www.{dns.zone}.")


def dns_challenge(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    certificates, path = settings.addons.cert_manager, "addons.cert_manager"
    if certificates.dns01 and not settings.dns:
        yield Problem(f"{path}.dns01", "needs a DNS zone at Hetzner. Set dns.zone.")
    if certificates.dns01 and not certificates.acme_email:
        yield Problem(f"{path}.dns01", f"is a setting of the issuer, which needs {path}.acme_email. Set that too.")
