"""The load balancers for the API and for ingress. Pulumi owns them, so their addresses are known early and last."""

from collections.abc import Mapping
from dataclasses import dataclass

import pulumi_hcloud as hcloud
from pulumi import Output, Resource

from ..settings.model import CONTROL_PLANE, Settings
from .labels import INGRESS_LABEL, POOL_LABEL
from .network import Network
from .project import Project, number

HealthCheckHttp = hcloud.LoadBalancerServiceHealthCheckHttpArgs


@dataclass(frozen=True)
class Balancer:
    ipv4: Output[str]
    ipv6: Output[str]
    private_ip: Output[str]
    parts: list[Resource]


def api_balancer(project: Project, network: Network, settings: Settings) -> Balancer | None:
    if not settings.api.load_balancer:
        return None
    # k3s opens the port long before its API is ready, and answers 503 until then.
    ready = HealthCheckHttp(path="/readyz", tls=True, status_codes=["200", "401"])
    return _balancer(
        project,
        network,
        "api",
        balancer_type=settings.api.load_balancer_type,
        location=settings.location,
        targets=f"{POOL_LABEL}={project.mark(CONTROL_PLANE)}",
        ports={"https": 6443},
        http_check=ready,
    )


def ingress_balancer(project: Project, network: Network, settings: Settings) -> Balancer | None:
    if not settings.ingress.load_balancer:
        return None
    return _balancer(
        project,
        network,
        "ingress",
        balancer_type=settings.ingress.load_balancer_type,
        location=settings.location,
        targets=f"{INGRESS_LABEL}={project.mark('true')}",
        ports={"http": 80, "https": 443},
        proxy_protocol=settings.ingress.proxy_protocol,
    )


def _balancer(
    project: Project,
    network: Network,
    name: str,
    *,
    balancer_type: str,
    location: str,
    targets: str,
    ports: Mapping[str, int],
    proxy_protocol: bool = False,
    http_check: HealthCheckHttp | None = None,
) -> Balancer:
    scope = project.scope
    balancer = hcloud.LoadBalancer(
        scope.name(name),
        load_balancer_type=balancer_type,
        location=location,
        labels=project.labels(),
        # It serves its whole network zone, and moving it would move its address.
        opts=scope.options(ignore_changes=["location"], protect=project.protection),
    )
    attachment = hcloud.LoadBalancerNetwork(
        scope.name(name), load_balancer_id=number(balancer), subnet_id=network.subnet.id, opts=scope.options()
    )
    parts: list[Resource] = [
        hcloud.LoadBalancerTarget(
            scope.name(name),
            load_balancer_id=number(balancer),
            type="label_selector",
            label_selector=project.selector(targets),
            use_private_ip=True,
            # In a rebuild, the old cluster must not answer beside the new one.
            opts=scope.options(depends_on=[attachment], delete_before_replace=True),
        )
    ]
    for service, port in ports.items():
        check = hcloud.LoadBalancerServiceHealthCheckArgs(
            protocol="http" if http_check else "tcp", port=port, interval=3, timeout=2, retries=2, http=http_check
        )
        parts.append(
            hcloud.LoadBalancerService(
                scope.name(f"{name}-{service}"),
                load_balancer_id=balancer.id,
                protocol="tcp",
                listen_port=port,
                destination_port=port,
                proxyprotocol=proxy_protocol,
                health_check=check,
                opts=scope.options(hooks=project.leftovers.clear_service(f"{name}-{service}")),
            )
        )
    return Balancer(ipv4=balancer.ipv4, ipv6=balancer.ipv6, private_ip=attachment.ip, parts=parts)
