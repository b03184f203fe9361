from decimal import Decimal

from kube_hetzner.cli.cloud import Cloud
from kube_hetzner.cli.inspection import parse_inspection
from kube_hetzner.cli.status import node_rows

BASICS = "Welcome to this machine!\nservice active\nboot 1\nzone +0000\n"


def test_the_member_list_of_a_control_plane_that_is_not_ready_is_not_believed():
    """k3s lists only itself when etcd does not answer."""
    alone = BASICS + 'members {"members": [{"name": "a-1234", "peerURLs": ["https://10.0.0.2:2380"]}]}\n'
    assert parse_inspection(alone).members is None
    assert [member.node for member in parse_inspection(alone + "ready ok\n").members] == ["a"]


def test_a_part_of_the_workloads_is_not_taken_for_all_of_them():
    assert parse_inspection(BASICS + 'daemonsets {"kind": "DaemonSetList", "items": []}\n').workloads is None


def test_many_healthy_workers_share_a_row_and_a_dead_one_keeps_its_own():
    healthy = {
        "role": "worker",
        "hetzner": "running",
        "ssh": True,
        "k3s": "active",
        "kubernetes": "Ready",
        "version": "v1",
    }
    nodes = [healthy | {"node": f"web-{number}", "ssh": number != 7} for number in range(90)]
    assert [row[0] for row in node_rows(nodes)] == ["web-7", "89 x worker"]


def test_the_cost_is_of_all_that_bills():
    def priced(name, net):
        return [{"name": name, "prices": [{"location": "nbg1", "price_monthly": {"net": net}}]}]

    pricing = {
        "server_types": priced("cx23", "4"),
        "primary_ips": priced("ipv4", "0.5"),
        "floating_ips": priced("ipv4", "3"),
    }
    pricing |= {"load_balancer_types": priced("lb11", "6"), "volume": {"price_per_gb_month": {"net": "0.05"}}}
    here = {"name": "nbg1"}
    servers = {
        n: {"server_type": {"name": "cx23"}, "location": here, "public_net": {"ipv4": ip}}
        for n, ip in enumerate([{"ip": "x"}, None])
    }
    balancer = {"load_balancer_type": {"name": "lb11"}, "location": here}
    cloud = Cloud(servers, [balancer], [{"type": "ipv4", "home_location": here}], [{"size": 10}], pricing)
    assert cloud.monthly_cost == Decimal(18)
