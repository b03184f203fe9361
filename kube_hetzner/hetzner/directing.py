"""Leads traffic to nodes only once they can serve it, and takes it from them only once other nodes do."""

from collections.abc import Sequence

from pulumi import Input, Resource

from ..engine.outputs import after
from ..k3s.installation import StartedCluster
from ..k3s.phases.control_planes import ControlPlaneSteps
from ..k3s.phases.ingress import wait_for_ingress
from ..settings.dns import api_record_name
from .infrastructure import Infrastructure
from .traffic.balancers import serve_api, serve_ingress


def direct_api_traffic(cloud: Infrastructure, api_ip: Input[str], steps: ControlPlaneSteps) -> list[Input[Resource]]:
    """Returns what must be done before the API answers at its address, and before any control plane leaves."""
    api, heals = cloud.api, cloud.settings.healing.enabled
    done: list[Input[Resource]] = []
    if api.balancer:
        added = api.targets.add([*cloud.api_servers.values()], after=steps.joins)
        done += [after(service, added) for service in serve_api(api.balancer, after=[steps.changed])]
    if api.floating_ip:
        holder = api.floating_ip.choose_holder(cloud.api_servers, heals=heals)
        joined = steps.joins[[*cloud.api_servers].index(holder)]
        done.append(api.floating_ip.assign(cloud.servers[holder], after=[joined], heals=heals))
    if cloud.dns and (name := api_record_name(cloud.settings)):
        ipv6 = api.balancer.ipv6 if api.balancer and not cloud.settings.api.private else None
        done += cloud.dns.point([name], api_ip, ipv6, after=steps.joins[:1])
    return done


def direct_ingress_traffic(
    cloud: Infrastructure, k3s: StartedCluster, after_addons: Sequence[Resource]
) -> list[Input[Resource]]:
    """Returns what must be done before any node leaves. `after_addons` are Traefik and the add-ons it needs."""
    ingress, dns = cloud.ingress, cloud.settings.dns
    machines = [machine for machine in cloud.machines if machine.pool.ingress]
    dedicated = [each.host for each in cloud.dedicated if each.pool.ingress]
    serving: list[Resource] = []
    if cloud.settings.addons.traefik.enabled and (ingress.balancer or ingress.floating_ip or (dns and dns.names)):
        serving = [wait_for_ingress(k3s, [*(machine.host for machine in machines), *dedicated], after=after_addons)]

    added = ingress.targets.add([machine.server for machine in machines], after=serving)
    done: list[Input[Resource]] = [after(step, added) for step in serving]
    if ingress.balancer and dedicated:
        in_use = ingress.balancer.add_addresses({host.key: host.private_ip for host in dedicated}, after=serving)
        done.append(after(ingress.balancer.attachment, in_use))
    if ingress.floating_ip and cloud.entry_nodes.ingress:
        heals = cloud.settings.healing.enabled
        holder = ingress.floating_ip.choose_holder(cloud.ingress_servers, heals=heals)
        done.append(ingress.floating_ip.assign(cloud.servers[holder], after=serving, heals=heals))
    if cloud.dns and dns and (address := cloud.ingress_ip) is not None:
        done += cloud.dns.point(dns.names, address, cloud.ingress_ipv6, after=[*serving, k3s.api_reachable])
    return done


def finish_ingress(cloud: Infrastructure, members: Resource, addons: Sequence[Resource]) -> Sequence[Resource]:
    """Returns the load balancer's services. `members` has let Traefik end on the nodes that take no more traffic."""
    cloud.ingress.targets.remove([each.server for each in cloud.machines if not each.pool.ingress], after=[members])
    if not (balancer := cloud.ingress.balancer):
        return []
    return serve_ingress(balancer, cloud.settings.ingress, cloud.ingress_health_port, traefik_updated=addons)
