"""The load balancers for the API and for ingress. Pulumi owns them, so their addresses are known early and stay."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pulumi_hcloud as hcloud
from pulumi import Output, Resource

from ..settings.kubernetes import API_HEALTH_PORT
from ..settings.model import CONTROL_PLANE, Settings
from .labels import INGRESS_LABEL, POOL_LABEL
from .network import Network
from .project import Project, numeric_id

HealthCheck = hcloud.LoadBalancerServiceHealthCheckArgs


class Service(NamedTuple):
    port: int
    target_port: int
    proxy_protocol: bool = False


class LoadBalancer:
    """Hetzner locks a load balancer during each change, so each of its parts waits for those before it."""

    def __init__(
        self,
        project: Project,
        network: Network,
        name: str,
        *,
        balancer_type: str,
        location: str,
        targets: Mapping[str, Output[str]],
        is_public: bool = True,
    ) -> None:
        self._project, self._name, scope = project, name, project.scope
        self._balancer = balancer = hcloud.LoadBalancer(
            scope.name(name),
            load_balancer_type=balancer_type,
            location=location,
            labels=project.labels(),
            # The location is ignored: a load balancer serves its whole network zone, and a move would change its
            # address.
            opts=scope.options(ignore_changes=["location"], protect=project.protection),
        )
        attachment = hcloud.LoadBalancerNetwork(
            scope.name(name),
            load_balancer_id=numeric_id(balancer),
            subnet_id=network.subnet.id,
            enable_public_interface=None if is_public else False,
            opts=scope.options(),
        )
        self.ipv4, self.ipv6, self.private_ip = balancer.ipv4, balancer.ipv6, attachment.ip
        self.parts: list[Resource] = [attachment]
        for target, selector in targets.items():
            self.parts.append(
                hcloud.LoadBalancerTarget(
                    scope.name(target),
                    load_balancer_id=numeric_id(balancer),
                    type="label_selector",
                    label_selector=selector,
                    use_private_ip=True,
                    # In a rebuild, the old cluster must not answer beside the new one.
                    opts=scope.options(depends_on=[*self.parts], delete_before_replace=True),
                )
            )

    def serve(self, name: str, service: Service, check: HealthCheck, after: Sequence[Resource] = ()) -> Resource:
        # A service is named by its port. Under a new name, the hook would mistake the old one for a leftover and delete
        # it.
        child = f"{self._name}-{name if name in ('http', 'https') else service.port}"
        scope, hooks = self._project.scope, self._project.cleanup.clear_service(child)
        self.parts.append(
            hcloud.LoadBalancerService(
                scope.name(child),
                load_balancer_id=self._balancer.id,
                protocol="tcp",
                listen_port=service.port,
                destination_port=service.target_port,
                proxyprotocol=service.proxy_protocol,
                health_check=check,
                opts=scope.options(hooks=hooks, depends_on=[*self.parts, *after]),
            )
        )
        return self.parts[-1]


def api_load_balancer(project: Project, network: Network, settings: Settings) -> LoadBalancer | None:
    if not settings.api.load_balancer:
        return None
    return LoadBalancer(
        project,
        network,
        "api",
        balancer_type=settings.api.load_balancer_type,
        location=settings.location,
        targets={"api": project.selector(f"{POOL_LABEL}={project.with_generation(CONTROL_PLANE)}")},
        is_public=not settings.api.private,
    )


def serve_api(balancer: LoadBalancer, after: Sequence[Resource]) -> Sequence[Resource]:
    """Adds the API's service.

    It waits for `after`, which opens the health port, or no control plane would pass the check.
    """
    check = HealthCheck(
        protocol="http",
        port=API_HEALTH_PORT,
        interval=3,
        timeout=3,
        retries=3,
        http=hcloud.LoadBalancerServiceHealthCheckHttpArgs(path="/readyz", tls=False, status_codes=["200"]),
    )
    return [balancer.serve("https", Service(6443, 6443), check, after)]


def ingress_load_balancer(
    project: Project, network: Network, settings: Settings, groups: Mapping[str, Output[str]]
) -> LoadBalancer | None:
    """`groups` are the selectors of autoscaled servers."""
    if not (ingress := settings.ingress).load_balancer:
        return None
    services = {
        "http": Service(80, ingress.target_ports.http, ingress.proxy_protocol),
        "https": Service(443, ingress.target_ports.https, ingress.proxy_protocol),
        **{name: Service(extra.port, extra.port, extra.proxy_protocol) for name, extra in ingress.extra_ports.items()},
    }
    static = project.selector(f"{INGRESS_LABEL}={project.with_generation('true')}")
    balancer = LoadBalancer(
        project,
        network,
        "ingress",
        balancer_type=settings.ingress.load_balancer_type,
        location=settings.location,
        targets={"ingress": static, **{f"ingress-{name}": selector for name, selector in groups.items()}},
    )
    for name, service in services.items():
        balancer.serve(
            name, service, HealthCheck(protocol="tcp", port=service.target_port, interval=3, timeout=2, retries=2)
        )
    return balancer
