"""A k3s cluster on Hetzner Cloud: settings, then machines, k3s, access and add-ons."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pulumi
from pulumi import Output, ResourceOptions

from .addons.chart import warn_if_unsupported
from .addons.install import Site, install_addons
from .bootstrap import BOOTSTRAP_TYPE, Bootstrap, Cluster
from .errors import refuse
from .hetzner.infrastructure import Infrastructure
from .hetzner.labels import INGRESS_LABEL
from .hetzner.lineage import record_lineage
from .hetzner.project import given_provider, hetzner_provider
from .scope import Scope
from .settings.args import K3sClusterArgs
from .settings.checks import check_cluster
from .settings.environment import check_pulumi, check_ssh_agent, find_token
from .settings.model import Settings
from .settings.pools import plan_pools


class K3sCluster(Cluster):
    """Servers, k3s, and the Hetzner CCM, CSI driver and Traefik.

    With no arguments: one server that also runs workloads, and no load balancer.
    """

    def __init__(
        self, name: str, args: K3sClusterArgs | Mapping[str, Any] | None = None, opts: ResourceOptions | None = None
    ) -> None:
        settings = Settings.parse(args or {})
        pools = plan_pools(settings)
        refuse([*check_cluster(name, settings, pools), *check_ssh_agent()])
        provider = given_provider(opts)
        token = find_token(settings.hcloud_token, provider)
        check_pulumi()
        warn_if_unsupported(settings.k3s_version)

        super().__init__("kube-hetzner:index:K3sCluster", name, None, opts)
        scope = Scope(name, self).with_commands()
        provider = provider or hetzner_provider(scope, token, servers=sum(pool.count for pool in pools))
        cloud = Infrastructure(scope, provider, token, settings, pools)

        scope = scope.of_generation(settings.generation)
        k3s = pulumi.ComponentResource(BOOTSTRAP_TYPE, name, None, ResourceOptions(parent=self))
        bootstrap = Bootstrap(dataclasses.replace(scope, parent=k3s), cloud.blueprint)
        k3s.register_outputs({})
        record_lineage(cloud.project, bootstrap.k3s.token)

        site = Site(
            token=token if settings.addons.hcloud_token is None else Output.secret(settings.addons.hcloud_token),
            network_id=cloud.network.id,
            location=settings.location,
            volume_labels=cloud.project.ownership,
            ingress_ip=cloud.ingress_ip or "",
            ingress_labels={INGRESS_LABEL: "true"},
            ingress_hosts=[machine.host for machine in cloud.servers.machines if machine.pool.ingress],
            proxies=[cloud.ingress.private_ip] if cloud.ingress and settings.ingress.proxy_protocol else [],
        )
        self._publish(scope, bootstrap, once=install_addons(scope, bootstrap, settings.addons, site))

        self.ingress_ip = Output.from_input(cloud.ingress_ip)
        self.ingress_ipv6 = Output.from_input(cloud.ingress_ipv6)
        self.network_id = cloud.network.id
        self.ssh_private_key = cloud.servers.ssh_private_key
        self.nodes = Output.from_input({machine.host.key: machine.description for machine in cloud.servers.machines})
        self.register_outputs({})
