"""Private nodes behind a gateway, with Cilium, in a network that the user already had."""

import pytest

from kube_hetzner.common import keys
from tests.lab import client
from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually
from tests.lab.world.wiring import connect_operator

from . import promises
from .cluster import open_ports, web_server
from .nodes import METADATA_SERVICE, blocked_for_pods

NODES = ["control-plane-0", "web-0"]
USERS_KEY = keys.new_ssh_key()


@pytest.fixture(scope="module")
def cluster(new_cluster):
    pools = {"web": {}, "burst": {"autoscale": {"min": 0, "max": 2}}}
    cluster = new_cluster("private", nodePools=pools, ssh={"authorizedKeys": keys.ssh_public_key(USERS_KEY)})
    call = cluster.project.call
    cluster.network = number = call("POST", "networks", name="office", ip_range="10.77.0.0/23")["network"]["id"]
    call(
        "POST",
        f"networks/{number}/actions/add_subnet",
        type="cloud",
        network_zone="eu-central",
        ip_range="10.77.0.0/24",
    )
    theirs = {"load_balancer_type": "lb11", "location": "nbg1", "labels": {"hcloud-ccm/service-uid": "1"}}
    call("POST", "load_balancers", name="of-another-cluster", network=number, **theirs)
    cluster.edit(network={"privateNodes": True, "cni": "cilium", "encrypt": True})
    return cluster


def test_a_network_that_is_not_there_is_refused_and_can_be_corrected(cluster):
    before = cluster.project.inventory()
    assert "network.existing_id: this project has no network 1." in cluster.change(
        network={"existingId": 1}, fails=True
    )
    assert cluster.project.inventory() == before
    cluster.edit(network={"existingId": str(cluster.network)})


def test_a_first_up_that_fails_takes_the_last_free_range_and_does_not_block_its_retry(cluster):
    client.fault("no-stock", "private-")
    cluster.change(fails=True)
    client.heal("private")
    assert (len(cluster.project.all("networks")[0]["subnets"]), cluster.servers()) == (2, set())


def test_one_up_through_the_gateway_with_nodes_that_wait_for_their_cni(cluster):
    output = cluster.up()
    promises.is_complete(cluster, NODES, others=1, releases=["cilium", "cluster-autoscaler"])
    assert output.rindex("private-cilium created") < output.rindex("private-membership creating")
    assert "flannel-backend: none" in cluster.on("control-plane-0", "cat /etc/rancher/k3s/config.yaml")
    assert cluster.get("configmap", "cilium-config", "--namespace=kube-system")["data"]["mtu"] == "1450"
    assert all(node["private_ip"].startswith("10.77.1.") for node in cluster.outputs()["nodes"].values())


def test_only_the_gateway_is_public_and_traffic_leaves_from_it(cluster):
    outputs = cluster.outputs()
    assert [server["name"] for server in cluster.project.all("servers") if server["public_net"]["ipv4"]] == [
        cluster.project.server("gateway")["name"]
    ]
    assert (outputs["api_ip"], outputs.get("ingress_ip")) == (outputs["egress_ip"], None)
    assert open_ports(outputs["egress_ip"]) == {22, 6443}
    with web_server() as (port, _):
        assert outputs["egress_ip"] in cluster.on("web-0", f"curl -sSi http://{OPERATOR}:{port}")


def test_people_log_in_through_the_gateway_with_both_host_keys_verified(cluster):
    line = ["kube-hetzner", "--cwd", cluster.folder, "--stack", cluster.name, "ssh", "web-0", "hostname"]
    assert cluster.run(*line).strip() == cluster.name_of("web-0")
    assert cluster.ssh(cluster.outputs()["egress_ip"], USERS_KEY).returncode == 0


def test_a_second_up_changes_nothing(cluster):
    cluster.up("--skip-preview", "--refresh", "--expect-no-changes")


def test_the_gateway_is_replaced_at_the_same_address_and_outlasts_a_reboot(cluster):
    address, old, running = (
        cluster.outputs()["egress_ip"],
        cluster.project.server("gateway"),
        cluster.k3s_processes(*NODES),
    )
    cluster.project.delete("gateway")
    cluster.change("--refresh")
    assert cluster.project.server("gateway")["id"] != old["id"]
    assert (cluster.outputs()["egress_ip"], cluster.k3s_processes(*NODES)) == (address, running)
    cluster.project.power("gateway", "reset")
    eventually(lambda: cluster.kubectl("get", "--raw", "/readyz") == "ok")


def test_an_autoscaled_node_joins_through_the_nat(cluster):
    name = cluster.scale_up("burst")
    assert cluster.project.server(name)["public_net"]["ipv4"] is None
    assert blocked_for_pods(cluster, name) == [METADATA_SERVICE]


def test_a_private_api_answers_inside_and_not_outside(cluster):
    connect_operator(cluster.project.all("networks")[0], "10.77.0.200")
    uids = cluster.uids()
    cluster.change(api={"private": True, "loadBalancer": True}, firewall={"apiSources": ["192.0.2.99"]})
    [balancer] = [each for each in cluster.project.all("load_balancers") if "api" in each["name"]]
    assert cluster.outputs()["api_endpoint"] == f"https://{balancer['private_net'][0]['ip']}:6443"
    assert cluster.uids() == uids
    assert open_ports(balancer["public_net"]["ipv4"]["ip"]) == set()
    assert open_ports(cluster.outputs()["egress_ip"]) == {22}


@pytest.mark.parametrize("change", [{"privateNodes": False}, {"cni": "flannel"}])
def test_what_a_live_cluster_cannot_change_is_refused_in_preview(cluster, change):
    cluster.edit(network=change)
    output = cluster.pulumi("preview", fails=True)
    cluster.edit(network={"privateNodes": True, "cni": "cilium"})
    assert "cannot change on a cluster that exists" in output
    assert "raise generation as well" in output


@pytest.mark.data_loss
def test_destroy_leaves_the_network_and_what_is_not_shown_to_be_ours(cluster):
    cluster.kubectl("create", "service", "loadbalancer", "shop", "--tcp=80")
    eventually(lambda: cluster.get("service", "shop")["status"]["loadBalancer"])
    assert "nothing shows them to be this cluster's: of-another-cluster" in cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {"networks": ["office"], "load_balancers": ["of-another-cluster"]}
    [network] = cluster.project.all("networks")
    assert ([subnet["ip_range"] for subnet in network["subnets"]], network["routes"]) == (["10.77.0.0/24"], [])
