"""The private network."""

from ipaddress import IPv4Network

import pulumi_hcloud as hcloud

from .project import Project, number


class Network:
    def __init__(self, project: Project, cidr: IPv4Network) -> None:
        scope = project.scope
        self.cidr, self.gateway = str(cidr), str(cidr[1])
        network = hcloud.Network(
            scope.name("network"),
            ip_range=self.cidr,
            labels=project.labels(),
            opts=scope.options(protect=project.protection),
        )
        self.id = network.id
        # A /24 holds all that Hetzner lets a network have, and leaves the rest of the range to the user.
        self.subnet = hcloud.NetworkSubnet(
            scope.name("subnet"),
            network_id=number(network),
            type="cloud",
            network_zone=project.zone,
            ip_range=str(next(cidr.subnets(new_prefix=24))),
            opts=scope.options(hooks=project.leftovers.clear_subnet("subnet")),
        )
        project.sweep_after_all_that_follows(network.id, self.subnet)
