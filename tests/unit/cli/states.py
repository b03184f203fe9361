"""The state of a stack that was renamed from `old` to `new`, with a Pulumi and a Hetzner that only take notes."""

from dataclasses import dataclass, field

from kube_hetzner.cli.stack.pulumi_cli import Resource, Stack

CLUSTER_TYPE, SERVER_TYPE = "kube-hetzner:index:K3sCluster", "hcloud:index/server:Server"
BOOTSTRAP_TYPE = "kube-hetzner:index:K3sBootstrap"
IDS = {"control-plane-0": 1, "control-plane-1": 2, "control-plane-2": 3, "web-0": 4}
NETWORK = 70


def urn(name, *types, stack="new"):
    return f"urn:pulumi:{stack}::shop::{'$'.join(types)}::{name}"


def server_urn(key, stack="new"):
    return urn(f"prod-{key}", CLUSTER_TYPE, SERVER_TYPE, stack=stack)


ROOT, CLUSTER = urn("shop-new", "pulumi:pulumi:Stack"), urn("prod", CLUSTER_TYPE)


def resource(address, parent, id="", inputs=None, **outputs):
    return Resource(address, address.split("::")[2].split("$")[-1], parent, "", id, inputs or {}, outputs)


def resources_with(servers, found="prod-found"):
    """`servers` are the ids in the state, by the node's key. The outputs are those of the last `up` that ended."""
    nodes = {
        key: {"name": f"prod-{key}-abc", "role": key[:-2].replace("web", "worker"), "server_id": str(number)}
        | {"ipv4": f"192.0.2.{number}", "private_ip": f"10.0.0.{number}", "urn": server_urn(key, stack="old")}
        for key, number in IDS.items()
    }
    bootstrap, labels = urn("prod", CLUSTER_TYPE, BOOTSTRAP_TYPE), {"labels": {"kube-hetzner/owner": "us"}}
    return [
        resource(ROOT, "", nodes=nodes, cluster_id="the-id", network_id=str(NETWORK), known_hosts="a key"),
        resource(CLUSTER, ROOT),
        resource(bootstrap, CLUSTER),
        resource(urn(found, CLUSTER_TYPE, BOOTSTRAP_TYPE, "command:remote:Command"), bootstrap, stdout="the-id"),
        *(resource(server_urn(key), CLUSTER, str(n), labels, name=f"prod-{key}-abc") for key, n in servers.items()),
    ]


class NotedStack(Stack):
    def __init__(self, servers=IDS, *, after_up=None, previewed=None, **options):
        super().__init__()
        self.resources, self.awaiting_deletion, self.calls = resources_with(servers, **options), [], []
        self._after_up, self._previewed = after_up or servers, previewed or {}

    def read_again(self):
        return NotedStack(self._after_up)

    def preview(self, variables):
        self.calls.append(("preview", variables))
        return self._previewed

    def pulumi(self, *arguments):
        self.calls.append(arguments)

    def up(self, flags, variables):
        self.calls.append(("up", *flags, variables))
        return 0

    def pulumi_command(self, *arguments):
        return " ".join(["pulumi", *arguments])


def server(number, pool="control-plane", owner="us", status="running"):
    labels = {"kube-hetzner/owner": owner, "kube-hetzner/pool": pool}
    attachment = {"network": NETWORK, "ip": f"10.0.0.{number}"}
    order = {"server_type": {"name": "cx23"}, "location": {"name": "nbg1"}, "public_net": {"ipv4": {"ip": "192.0.2.9"}}}
    return order | {
        "id": number,
        "name": f"server-{number}",
        "status": status,
        "labels": labels,
        "private_net": [attachment],
    }


def _priced(name, net):
    return [{"name": name, "prices": [{"location": "nbg1", "price_monthly": {"net": net}}]}]


PRICING = {
    "currency": "EUR",
    "server_types": _priced("cx23", "4"),
    "primary_ips": _priced("ipv4", "0.5"),
    "floating_ips": _priced("ipv4", "3"),
    "load_balancer_types": _priced("lb11", "6"),
    "volume": {"price_per_gb_month": {"net": "0.05"}},
}


@dataclass
class NotedApi:
    servers: list
    actions: list = field(default_factory=list)
    others: dict = field(default_factory=dict)  # The other collections, by their names.

    def all(self, kind, selector=""):
        return self.servers if kind == "servers" else self.others.get(kind, [])

    def call(self, method, path):
        return {"pricing": PRICING}

    def act(self, path, body):
        self.actions.append(path)
