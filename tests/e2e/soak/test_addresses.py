"""A lone node with Floating IPs and DNS records, of which one address and the zone are the user's."""

import socket

import pytest

from tests.lab import client, mirror, web_app
from tests.lab.waiting import eventually

from .. import promises

ZONE = "addresses.test"
USERS_RECORDS = {"mail/A": ["192.0.2.25"], "@/TXT": ['"hello"']}


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("addresses", real_pods=True)
    cluster.zones = client.Project(client.new_project())
    cluster.zones.add_zone(ZONE)
    for rrset, [value] in USERS_RECORDS.items():
        name, kind = rrset.split("/")
        cluster.zones.call("POST", f"zones/{ZONE}/rrsets", name=name, type=kind, records=[{"value": value}])
    owned = cluster.project.call("POST", "floating_ips", name="mine", type="ipv4", home_location="fsn1")
    cluster.edit(
        api={"floatingIp": True, "hostname": f"k8s.{ZONE}"},
        ingress={"floatingIp": owned["floating_ip"]["ip"]},
        dns={"zone": ZONE, "names": [ZONE, f"*.{ZONE}"]},
        addons={
            "cert_manager": {"enabled": True, "acmeEmail": "admin@example.com", "dns01": True},
            **mirror.DNS_WEBHOOK,
        },
    )
    return cluster


def holders(cluster):
    return {address["server"] for address in cluster.project.all("floating_ips")}


def test_a_zone_that_the_token_cannot_see_is_refused_before_anything_is_bought(cluster):
    assert f"dns.zone: the token sees no zone {ZONE}" in cluster.change(fails=True)
    assert cluster.project.inventory() == {"floating_ips": ["mine"]}


def test_one_up_brings_the_addresses_their_records_and_an_issuer_for_wildcards(cluster):
    cluster.pulumi("config", "set", "--secret", "--path", "dns.hcloudToken", cluster.zones.token)
    assert "1 x Floating IP" in cluster.up()
    promises.is_complete(cluster, ["control-plane-0"], releases=["cert-manager", "cert-manager-webhook-hetzner"])
    api, ingress = (cluster.outputs()[output] for output in ("api_ip", "ingress_ip"))
    assert {api, ingress} == {address["ip"] for address in cluster.project.all("floating_ips")}
    assert cluster.zones.records(ZONE) == USERS_RECORDS | {"k8s/A": [api], "@/A": [ingress], "*/A": [ingress]}
    assert eventually(lambda: socket.gethostbyname(f"shop.{ZONE}")) == ingress
    promises.serves_an_ingress(cluster)
    _, solver = cluster.get("clusterissuer", "letsencrypt")["spec"]["acme"]["solvers"]
    reference = solver["dns01"]["webhook"]["config"]["tokenSecretKeyRef"]
    assert cluster.secret(reference["name"], "cert-manager")[reference["key"]] == cluster.zones.token
    promises.keeps_its_secrets(cluster, cluster.zones.token)


def test_the_node_is_replaced_and_its_kubeconfig_and_its_page_work_unchanged(cluster):
    before, records = cluster.outputs(), cluster.zones.records(ZONE)
    log = cluster.change(controlPlane={"generation": 1})
    node = cluster.outputs()["nodes"]["control-plane-0"]
    assert cluster.servers() == {node["name"]} != {before["nodes"]["control-plane-0"]["name"]}
    assert holders(cluster) == {int(node["server_id"])}
    assert log.index("Command addresses-ingress updated") < log.index("ingress-address updated") < log.index("draining")
    assert cluster.outputs()["kubeconfig"] == before["kubeconfig"]
    assert node["name"] in cluster.kubectl("get", "nodes", kubeconfig=before["kubeconfig"])
    assert eventually(lambda: web_app.visit(f"shop.{ZONE}"))["node"] == node["name"]
    assert cluster.zones.records(ZONE) == records


def test_the_addresses_are_back_after_a_reboot(cluster):
    cluster.project.power("control-plane-0", "reset")
    eventually(lambda: cluster.nodes() and web_app.visit(ZONE), seconds=120)


def test_destroy_leaves_what_is_the_users(cluster):
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {"floating_ips": ["mine"]}
    assert cluster.zones.records(ZONE) == USERS_RECORDS
