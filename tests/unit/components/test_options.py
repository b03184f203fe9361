"""Resource options on the component, and the setting `protect`."""

import pulumi
import pulumi_hcloud as hcloud
import pytest
from pulumi import ComponentResource, ResourceOptions

from kube_hetzner import K3sCluster
from tests.unit.graph import build, run


@pytest.mark.parametrize("way", ["providers", "provider", "parent"])
def test_a_users_provider_makes_the_servers_and_gives_the_token(way):
    def program():
        mine = hcloud.Provider("mine", token="m" * 64)
        parent = ComponentResource("my:index:Parent", "parent", None, ResourceOptions(providers=[mine]))
        K3sCluster("c", None, ResourceOptions(**{way: {"providers": [mine], "provider": mine, "parent": parent}[way]}))

    graph = run(program)
    assert set(graph.of("hcloud")) == {"mine"}
    assert "::mine::" in graph["Server", "c-control-plane-0"].request.provider
    assert graph["Secret", "c-hcloud"].inputs["stringData"]["token"] == "m" * 64


def test_everything_is_under_the_component_so_that_its_options_reach_it():
    seen = []

    def program():
        first = pulumi.Stash("first", input=1)
        K3sCluster(
            "c", None, ResourceOptions(depends_on=[first], transformations=[lambda args: seen.append(args.name)])
        )

    graph = run(program)
    ours = [each.request for each in graph.resources.values() if each.request.name.split("-")[0] == "c"]
    assert sorted(seen) == sorted(request.name for request in ours)
    assert all(request.parent in graph.resources for request in ours if not request.type.endswith("K3sCluster"))
    assert graph.waits_for(graph["K3sCluster", "c"]) == {"first"}


def test_two_clusters_share_no_name():
    one, both = build(), run(lambda: [K3sCluster("c"), K3sCluster("d")])
    assert len(both.of("Command")) == 2 * len(one.of("Command"))
    assert len({server.inputs["labels"]["kube-hetzner/owner"] for server in both.of("Server").values()}) == 2


def test_the_option_protect_spares_only_steps_that_edits_replace():
    graph = run(lambda: K3sCluster("c", None, ResourceOptions(protect=True)))
    lifted = [
        each.request
        for each in graph.resources.values()
        if each.request.HasField("protect") and not each.request.protect
    ]
    assert {request.type.rpartition(":")[2] for request in lifted} == {"Command", "Stash"}
    assert not {"c-found", "c-k3s-token"} & {request.name for request in lifted}


@pytest.mark.parametrize(
    ("balancers", "addresses"), [(False, {"c-control-plane-0", "c-web-0"}), (True, {"c-api", "c-ingress"})]
)
def test_the_setting_protect_guards_the_cluster_and_its_addresses(balancers, addresses):
    switch = {"load_balancer": balancers}
    graph = build({"protect": True, "node_pools": {"web": {"count": 2}}, "api": switch, "ingress": switch})
    protected = {each.request.name for each in graph.resources.values() if each.request.protect}
    assert protected == {"c-found", "c-network", "c-lineage", *addresses}
