"""A cluster among what people already have: a stale Helm cache, a Pod Security default and a further subnet."""

import json
from ipaddress import ip_address, ip_network

import pytest
import yaml

from kube_hetzner.addons.helm.pod_security import ENFORCE
from tests.lab import web_app
from tests.lab.places import SITE
from tests.lab.waiting import eventually

from .. import promises

POLICY = "/etc/kubernetes/admission.yaml"
BASELINE_EVERYWHERE = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [
        {
            "name": "PodSecurity",
            "configuration": {
                "apiVersion": "pod-security.admission.config.k8s.io/v1",
                "kind": "PodSecurityConfiguration",
                "defaults": {"enforce": "baseline"},
            },
        }
    ],
}
OUR_SUBNET = ip_network("10.0.0.0/24")


@pytest.fixture(scope="module")
def cluster(new_cluster, tmp_path_factory):
    cluster = new_cluster(
        "surroundings",
        ingress={"floatingIp": True, "pools": ["control-plane"]},
        nodePools={"burst": {"autoscale": {"min": 0, "max": 1}}},
        controlPlane={
            "schedulable": True,
            "k3sConfig": {"kube-apiserver-arg": [f"admission-control-config-file={POLICY}"]},
            "nodeSetup": {"files": {POLICY: {"content": json.dumps(BASELINE_EVERYWHERE)}}},
        },
    )
    # Somebody has once run `helm repo add`, and has since lost the cache.
    helm = tmp_path_factory.mktemp("helm")
    (helm / "repositories.yaml").write_text(yaml.safe_dump({"repositories": [{"name": "old", "url": f"{SITE}/old"}]}))
    cluster.env |= {"HELM_CONFIG_HOME": str(helm), "HELM_CACHE_HOME": str(helm)}
    return cluster


def test_the_add_ons_start_with_a_stale_helm_cache_and_under_a_pod_security_default(cluster):
    cluster.up("--skip-preview")
    promises.is_complete(cluster, ["control-plane-0"], releases=["cluster-autoscaler"])
    [traefik] = cluster.get("pods", "--namespace=traefik")
    assert traefik["status"]["phase"] == "Running"
    assert cluster.get("namespace", "traefik")["metadata"]["labels"][ENFORCE] == "privileged"
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        cluster.kubectl("run", "own", "--image=lab/idle:lab", '--overrides={"spec": {"hostNetwork": true}}')


def test_a_run_with_no_edit_tells_of_no_upgrade(cluster):
    assert "Helm upgrades" not in cluster.pulumi("preview", "--expect-no-changes")


def test_what_the_cluster_orders_by_itself_lands_in_its_own_subnet(cluster):
    [network] = cluster.project.all("networks")
    theirs = {"type": "cloud", "ip_range": "10.0.9.0/24", "network_zone": "eu-central"}
    cluster.project.call("POST", f"networks/{network['id']}/actions/add_subnet", **theirs)
    service = web_app.service("page")
    service["spec"]["type"] = "LoadBalancer"
    cluster.apply(service)
    balancer = eventually(lambda: [each for each in cluster.project.all("load_balancers") if each["private_net"]])[0]
    server = cluster.project.server(cluster.scale_up("burst"))
    assert [ip_address(each["private_net"][0]["ip"]) in OUR_SUBNET for each in (balancer, server)] == [True, True]


def test_a_floating_ip_that_is_already_on_its_server_does_not_block_its_assignment(cluster):
    """A killed `up` leaves it so."""
    state = cluster.json("stack", "export")
    resources = state["deployment"]["resources"]
    [urn] = [each["urn"] for each in resources if each["type"].endswith(":FloatingIpAssignment")]
    state["deployment"]["resources"] = _without(resources, urn)
    (cluster.folder / "state.json").write_text(json.dumps(state))
    cluster.pulumi("stack", "import", "--file", "state.json")
    cluster.up("--skip-preview")
    [address] = cluster.project.all("floating_ips")
    assert address["server"] == cluster.project.server("control-plane-0")["id"]


def _without(resources, urn):
    """The resources as they would be if Pulumi had never recorded this one."""
    kept = [each for each in resources if each["urn"] != urn]
    for each in kept:
        for dependencies in (each.get("dependencies", []), *each.get("propertyDependencies", {}).values()):
            if dependencies and urn in dependencies:
                dependencies.remove(urn)
    return kept
