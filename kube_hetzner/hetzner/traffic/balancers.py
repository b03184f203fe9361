"""The load balancers for the API and for ingress. Pulumi owns them, so their addresses are known early and stay."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pulumi
import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource, ResourceOptions

from ...engine.hooks import Hook, bind
from ...engine.outputs import in_background
from ...engine.sdk import value_of
from ...settings.model import Ingress, Settings
from ...settings.values.kubernetes import API_HEALTH_PORT
from ...state.upgrades import may_api_targets_overlap
from ..api.labels import POOL_LABEL, generation_of
from ..network.private_network import PrivateNetwork
from ..project import Project
from .adoption import AdoptedBalancer
from .targets import SECONDS_TO_PASS_THE_CHECKS, Targets

HealthCheck = hcloud.LoadBalancerServiceHealthCheckArgs


class BalancerService(NamedTuple):
    port: int
    target_port: int
    check: HealthCheck
    proxy_protocol: bool = False


class LoadBalancer:
    """Hetzner locks a load balancer during each change, so each of its parts waits for the earlier parts."""

    def __init__(
        self,
        project: Project,
        network: PrivateNetwork,
        name: str,
        *,
        balancer_type: str,
        location: str,
        targets: Mapping[str, Output[str]],
        is_public: bool = True,
        replaces_targets_without_a_gap: bool = False,
        adopted: AdoptedBalancer | None = None,
    ) -> None:
        self._project, self._name, self._network, self._adopted, scope = project, name, network, adopted, project.scope
        self._id: Output[str]
        if adopted:
            self._id, (self.ipv4, self.ipv6) = project.when_ready(adopted.id), adopted.addresses()
        else:
            balancer = hcloud.LoadBalancer(
                scope.name(name),
                load_balancer_type=balancer_type,
                location=location,
                labels=project.labels(),
                delete_protection=project.hetzner_protection,
                # The location is ignored: a load balancer serves its whole network zone, and a move would change its
                # address.
                opts=scope.options(ignore_changes=["location"], protect=project.protection),
            )
            self._id, self.ipv4, self.ipv6 = balancer.id, balancer.ipv4, balancer.ipv6
        attachment = hcloud.LoadBalancerNetwork(
            scope.name(name),
            load_balancer_id=self._id.apply(int),
            subnet_id=network.subnet.id,
            enable_public_interface=None if is_public else False,
            # For a load balancer of the user's, this is what holds the address to the cluster.
            opts=scope.options(hooks=adopted.takeover(), protect=project.protection) if adopted else scope.options(),
        )
        self.private_ip = attachment.ip
        self.attachment, parts = attachment, list[Resource]([attachment])
        # In a rebuild, the old target must go first, or the old cluster would answer beside the new cluster.
        goes_first, protect = (False, False) if replaces_targets_without_a_gap else (True, None)
        for child, selector in targets.items():
            parts.append(
                hcloud.LoadBalancerTarget(
                    scope.name(child),
                    load_balancer_id=self._id.apply(int),
                    type="label_selector",
                    label_selector=selector,
                    use_private_ip=True,
                    opts=scope.options(depends_on=[*parts], delete_before_replace=goes_first, protect=protect),
                )
            )
        self.parts: Sequence[Resource] = tuple(parts)

    def serve(self, services: Mapping[str, BalancerService], after: Input[Sequence[Resource]]) -> Sequence[Resource]:
        """Adds all the load balancer's services, so it is called once."""
        made: list[Resource] = []
        for name, service in services.items():
            # A service is named by its port. Under a new name, the hook would delete the old service as a leftover.
            child = f"{self._name}-{name if name in ('http', 'https') else service.port}"
            scope, hooks = self._project.scope, self._project.cleanup.clear_service(child)
            earlier = [*self.parts, *made]
            if self._adopted:  # The provider would delete whatever service has the port by then, so our step does it.
                earlier += self._adopted.release(service.port, self._network.id, after=earlier)
            options = scope.options(hooks=hooks, depends_on=earlier, retain_on_delete=bool(self._adopted) or None)
            made.append(
                hcloud.LoadBalancerService(
                    scope.name(child),
                    load_balancer_id=self._id,
                    protocol="tcp",
                    listen_port=service.port,
                    destination_port=service.target_port,
                    proxyprotocol=service.proxy_protocol,
                    health_check=service.check,
                    opts=options.merge(ResourceOptions(depends_on=after)),
                )
            )
        return made

    def add_addresses(self, addresses: Mapping[str, Input[str]], after: Sequence[Resource]) -> Output[None]:
        """Makes targets of dedicated servers, which no label selects. Resolves once the load balancer uses them."""
        scope, made, are_new = self._project.scope, list[Resource](), list[str]()
        hooks = bind(Hook(scope.name(f"{self._name}-hosts"), lambda args: are_new.append(args.name), ["after_create"]))
        for host, address in addresses.items():
            options = scope.options(depends_on=[*self.parts, *after, *made], hooks=hooks)
            name, number = scope.name(f"{self._name}-host-{host}"), self._id.apply(int)
            made.append(hcloud.LoadBalancerTarget(name, load_balancer_id=number, type="ip", ip=address, opts=options))

        async def pass_the_checks(_: object) -> None:
            await asyncio.sleep(SECONDS_TO_PASS_THE_CHECKS if are_new else 0)

        return Output.all(None, *(target.urn for target in made)).apply(pass_the_checks)

    async def current_services(self) -> list[dict[str, Any]]:
        """Returns the services as Hetzner has them now."""
        number = await value_of(self._id)
        reply = await self._project.client.request(lambda api: api.call("GET", f"load_balancers/{number}"))
        return list(reply["load_balancer"]["services"]) if reply else []


def api_load_balancer(
    project: Project, network: PrivateNetwork, settings: Settings, targets: Targets
) -> LoadBalancer | None:
    if not settings.api.load_balancer:
        return None
    generations = [generation_of(pool) for each in project.inventory.servers if (pool := each.labels.get(POOL_LABEL))]
    return LoadBalancer(
        project,
        network,
        "api",
        balancer_type=settings.api.load_balancer_type,
        location=settings.location,
        targets={"api": targets.selector},
        is_public=not settings.api.private,
        replaces_targets_without_a_gap=may_api_targets_overlap(generations, settings.generation),
    )


def serve_api(balancer: LoadBalancer, after: Sequence[Resource]) -> Sequence[Resource]:
    """Adds the API's service. `after` opens the health port, without which no control plane would pass the check."""
    check = HealthCheck(
        protocol="http",
        port=API_HEALTH_PORT,
        interval=3,
        timeout=3,
        retries=3,
        http=hcloud.LoadBalancerServiceHealthCheckHttpArgs(path="/readyz", tls=False, status_codes=["200"]),
    )
    return balancer.serve({"https": BalancerService(6443, 6443, check)}, after)


def ingress_load_balancer(
    project: Project, network: PrivateNetwork, settings: Settings, targets: Targets, groups: Mapping[str, Output[str]]
) -> LoadBalancer | None:
    """Makes or adopts the load balancer, if the settings want it. `groups` are the selectors of autoscaled servers."""
    if not settings.ingress.load_balancer:
        return None
    number = settings.ingress.load_balancer_id
    return LoadBalancer(
        project,
        network,
        "ingress",
        balancer_type=settings.ingress.load_balancer_type,
        location=settings.location,
        targets={"ingress": targets.selector, **{f"ingress-{name}": selector for name, selector in groups.items()}},
        adopted=None if number is None else AdoptedBalancer(project, Output.from_input(number), settings.ingress.ports),
    )


def serve_ingress(
    balancer: LoadBalancer, ingress: Ingress, health_port: Output[int | None], traefik_updated: Sequence[Resource]
) -> Sequence[Resource]:
    """Adds the services for ingress. Without a `health_port`, each service checks its own port."""

    def service(port: int, target_port: int, proxy_protocol: bool) -> BalancerService:
        checked = health_port.apply(lambda known: known or target_port)
        check = HealthCheck(protocol="tcp", port=checked, interval=3, timeout=2, retries=2)
        return BalancerService(port, target_port, check, proxy_protocol)

    services = {
        "http": service(80, ingress.target_ports.http, ingress.proxy_protocol),
        "https": service(443, ingress.target_ports.https, ingress.proxy_protocol),
        **{name: service(extra.port, extra.port, extra.proxy_protocol) for name, extra in ingress.extra_ports.items()},
    }

    async def prerequisites() -> Sequence[Resource]:
        """Holds a running service back for Traefik, if it would otherwise ask for what the old pods cannot give."""
        if pulumi.runtime.is_dry_run() or (port := await value_of(health_port)) is None:
            return []
        with_proxy_protocol = {each.port for each in services.values() if each.proxy_protocol}
        must_wait = any(
            current["health_check"]["port"] != port
            or (current["listen_port"] in with_proxy_protocol and not current["proxyprotocol"])
            for current in await balancer.current_services()
        )
        return traefik_updated if must_wait else []

    return balancer.serve(services, in_background(prerequisites()))
