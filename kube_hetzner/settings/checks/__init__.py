"""Checks that look at several settings together."""

from collections.abc import Callable, Iterator, Sequence

from ...errors import Problem
from ..model import Settings
from ..pools import Pool
from ..section import ParseResult
from . import (
    addons,
    addresses,
    dedicated,
    features,
    firewall,
    hardening,
    network,
    nodes,
    options,
    registries,
    routing,
    setup,
    storage,
    traffic,
    volume_backups,
)

Check = Callable[[Settings, Sequence[Pool]], Iterator[Problem]]

# Each check, with the settings that it relies on. It is skipped if one of them was bad, as its default would mislead.
CHECKS: dict[Check, str] = {
    nodes.pool_names: "",
    nodes.zones: "location locations",
    nodes.options: "",
    nodes.room_for_dns: "node_pools count autoscale taints k3s_config",
    nodes.schedulable: "",
    nodes.placement_groups: "",
    nodes.autoscaling: "autoscale min max enabled",
    network.ranges: "network cidr pod_cidr service_cidr existing_id kube-controller-manager-arg",
    network.blocked_for_pods: "network pod_cidr service_cidr blocked_for_pods",
    network.members: "",
    network.gateway: "private_nodes",
    network.pod_network: "cni encrypt flannel-backend",
    network.private_ssh: "private private_nodes",
    dedicated.vswitch: "network vswitch cidr existing_id location",
    dedicated.pools_of_hosts: "pools taints",
    dedicated.hosts: "",
    dedicated.passphrases: "private_key",
    storage.classes: "",
    storage.local_storage: "enabled",
    options.against_network: "network pod_cidr service_cidr cluster_domain disable",
    options.of_control_planes: "backups s3 endpoint bucket access_key secret_key kube-apiserver-arg",
    hardening.contradictions: "hardening",
    registries.credentials: "auth username password cert_file key_file",
    setup.paths: "",
    setup.size: "",
    firewall.api_behind_balancer: "private",
    firewall.sources_admit_pulumi: "private private_ssh load_balancer hostname ssh_sources api_sources",
    firewall.closed_ports: "protocol ssh_sources api_sources",
    firewall.extra_rules: "port protocol",
    traffic.balancer_types: "load_balancer",
    traffic.ingress_nodes: "node_pools pools count autoscale taints schedulable enabled traefik addons",
    traffic.balancer_size: "load_balancer_type pools taints",
    traffic.ingress_ports: "load_balancer enabled http https pools schedulable",
    traffic.host_ports: "enabled",
    routing.of_traefik: "enabled gateway_api acme_email dns01 dns zone",
    routing.second_nginx: "values values_file",
    addresses.floating_ips: "",
    addresses.dns_names: "dns zone names hostname dns01 load_balancer",
    addresses.dns_challenge: "dns zone acme_email",
    volume_backups.bucket: "backups s3 endpoint bucket access_key secret_key",
    volume_backups.switch: "enabled",
    volume_backups.namespaces: "",
    features.restore: "s3 backups snapshot file",
    features.charts: "charts repository",
    features.issuer: "enabled acme_email",
    features.manifests: "",
    features.protection: "protect",
    features.alerts: "webhook",
    addons.monitoring: "enabled node_pools count autoscale taints schedulable values values_file",
    addons.reboot_window: "enabled start_time end_time",
    addons.duplicates: "enabled namespace",
}


def check_cluster(name: str, reading: ParseResult[Settings], pools: Sequence[Pool]) -> Iterator[Problem]:
    yield from reading.problems
    yield from nodes.host_names(name, reading.settings, pools)
    for check, relies_on in CHECKS.items():
        if reading.dropped.isdisjoint(relies_on.split()):
            yield from check(reading.settings, pools)
