"""Checks of the Gateway API and of the compatibility with ingress-nginx."""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..dns import is_in_zone
from ..model import Addons, Settings
from ..pools import Pool
from ..values.manifests import identity_of

# A Gateway has at most 64 listeners, one of which is for HTTP. Their names, of up to 253 characters, hold the hosts'.
MAX_HOSTS, MAX_HOST_LENGTH = 63, 240


def check_routing(addons: Addons, prefix: str, zone: str | None = None) -> Iterator[Problem]:
    """Checks Traefik's settings. `prefix` starts the add-ons' paths, and `zone` is the cluster's DNS zone."""
    traefik, path = addons.traefik, f"{prefix}traefik"
    for switch in ("gateway_api", "nginx_compatibility"):
        if getattr(traefik, switch) and not traefik.enabled:
            yield Problem(f"{path}.{switch}", f"needs Traefik. Set {path}.enabled to true, or remove this.")
    if not (hosts := traefik.gateway_hosts):
        return
    if "gateway_api" not in traefik.model_fields_set:
        yield Problem(f"{path}.gateway_hosts", f"makes no Gateway by itself. Set {path}.gateway_api to true.")
    if not traefik.gateway_api:
        return
    if len(hosts) > MAX_HOSTS or max(map(len, hosts)) > MAX_HOST_LENGTH:
        message = f"takes up to {MAX_HOSTS} names of up to {MAX_HOST_LENGTH} characters. Use a wildcard."
        yield Problem(f"{path}.gateway_hosts", message)
    elif not addons.cert_manager.acme_email:
        fix = f"Set {prefix}cert_manager.enabled and acme_email, or add listeners of your own in {path}.values."
        yield Problem(f"{path}.gateway_hosts", f"needs the issuer letsencrypt for its certificates. {fix}")
    else:
        for index, host in enumerate(hosts):
            if host.startswith("*.") and not (addons.cert_manager.dns01 and zone and is_in_zone(host, zone)):
                fix = f"Set {prefix}cert_manager.dns01 with its zone as dns.zone, or list each name."
                yield Problem(f"{path}.gateway_hosts[{index}]", f"{host} can only be proved by DNS-01. {fix}")


def of_traefik(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    return check_routing(settings.addons, "addons.", settings.dns.zone if settings.dns else None)


def second_nginx(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses another owner of the IngressClass `nginx`."""
    if not settings.addons.traefik.nginx_compatibility:
        return
    message = "makes the IngressClass nginx, as addons.traefik.nginx_compatibility does. Keep one of the two."
    for name, chart in settings.charts.items():
        is_nginx = isinstance(chart.chart, str) and chart.chart.rpartition("/")[2] == "ingress-nginx"
        if is_nginx and chart.values == {}:  # Values of the user's may give it another class.
            yield Problem(f"charts.{name}", message)
    for name, manifest in settings.manifests.items():
        if any((each.kind, each.name) == ("IngressClass", "nginx") for each in map(identity_of, manifest.objects)):
            yield Problem(f"manifests.{name}", message)
