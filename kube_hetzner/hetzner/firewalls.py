"""What the internet may reach. Hetzner's firewalls leave the private network alone, and balancers arrive over it."""

from collections.abc import Sequence

import pulumi_hcloud as hcloud
from pulumi import Output

from ..settings.model import EVERYONE, Settings
from ..settings.pools import Pool
from .project import Project, number


class Firewalls:
    def __init__(self, project: Project, settings: Settings) -> None:
        def firewall(name: str, *rules: hcloud.FirewallRuleArgs) -> list[Output[int]]:
            scope = project.scope
            return [
                number(hcloud.Firewall(scope.name(name), rules=rules, labels=project.labels(), opts=scope.options()))
            ]

        ping = hcloud.FirewallRuleArgs(description="Ping", direction="in", protocol="icmp", source_ips=EVERYONE)
        self._nodes = firewall("nodes", _tcp("SSH", 22, settings.firewall.ssh_sources), ping)
        self._api, self._ingress = [], []
        if not settings.api.load_balancer:
            self._api = firewall("api", _tcp("Kubernetes API", 6443, settings.firewall.api_sources))
        if settings.addons.traefik.enabled and not settings.ingress.load_balancer:
            self._ingress = firewall("ingress", _tcp("HTTP", 80, EVERYONE), _tcp("HTTPS", 443, EVERYONE))

    def of(self, pool: Pool) -> list[Output[int]]:
        return [*self._nodes, *(self._api if pool.is_control_plane else []), *(self._ingress if pool.ingress else [])]


def _tcp(description: str, port: int, sources: Sequence[str]) -> hcloud.FirewallRuleArgs:
    return hcloud.FirewallRuleArgs(
        description=description, direction="in", protocol="tcp", port=str(port), source_ips=sources
    )
