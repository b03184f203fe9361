"""What of a Hetzner project belongs to a cluster, and what that costs."""

from decimal import Decimal

from kube_hetzner.cli.stack.cluster import StoredCluster
from kube_hetzner.cli.survey.cloud import read_cloud
from kube_hetzner.cli.survey.recording import rule_of
from tests.unit.cli.states import CLUSTER, IDS, NETWORK, NotedApi, NotedStack, resource, server, server_urn

HERE, OURS = {"name": "nbg1"}, {"kube-hetzner/owner": "us"}


def balancer(number, labels):
    given = {"id": number, "name": f"balancer-{number}", "labels": labels, "location": HERE}
    return given | {
        "load_balancer_type": {"name": "lb11"},
        "private_net": [{"network": NETWORK}],
        "services": [],
        "targets": [],
    }


def test_all_that_bills_is_in_the_cost_and_what_the_outputs_lack_is_named():
    stack = NotedStack(IDS | {"web-1": 5})
    stack.awaiting_deletion = [resource(server_urn("web-0"), CLUSTER, "6")]
    address = {"name": "spare", "labels": OURS, "type": "ipv4"}
    others = {
        "load_balancers": [balancer(20, OURS), balancer(21, {}), balancer(22, {"kube-hetzner/owner": "them"})],
        "floating_ips": [address | {"id": 30, "home_location": HERE, "server": None}],
        "primary_ips": [address | {"id": 40 + n, "location": HERE, "assignee_id": n or None} for n in (0, 1)],
        "volumes": [{"id": 50, "name": "pvc", "size": 10, "server": None}],
    }
    cloud = read_cloud(
        StoredCluster(stack), NotedApi([*map(server, range(1, 8)), server(8, owner="them")], others=others)
    )
    assert [(each.kind, each.id, each.monthly_cost, each.is_in_the_state) for each in cloud.extras] == [
        ("server", 5, Decimal("4.5"), True),
        ("server", 6, Decimal("4.5"), True),
        ("server", 7, Decimal("4.5"), False),
        ("load balancer", 20, 6, False),
        ("Floating IP", 30, 3, False),
        ("Primary IP", 40, Decimal("0.5"), False),
    ]
    assert cloud.monthly_cost == Decimal("47.5")


def test_a_rule_is_the_same_however_its_addresses_are_spelt():
    assert rule_of("in", "icmp", None, ["::0/0", "192.0.2.1"]) == rule_of("in", "icmp", "", ["192.0.2.1/32", "::/0"])
