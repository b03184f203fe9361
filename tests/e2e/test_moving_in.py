"""The runbook for a cut-over: the same address serves the same data from a new cluster, and there is a way back.

The old cluster is one of ours, whose CCM has made the load balancer for a Service, as in the Terraform module.
"""

import re
import secrets

import pytest
import requests

from tests.lab import mirror, web_app
from tests.lab.places import CHECKOUT
from tests.lab.waiting import eventually

from .cluster import Cluster
from .command import becomes_healthy, kube_hetzner, shell

pytestmark = pytest.mark.data_loss

ORDERS = secrets.token_hex(8)
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "orders", "namespace": "shop", "labels": {"team": "sales"}},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}},
}
RUNBOOK = (CHECKOUT / "docs/moving-in.md").read_text()


def in_shop(thing):
    return thing | {"metadata": thing["metadata"] | {"namespace": "shop"}}


APP = in_shop(
    web_app.deployment(
        "shop",
        mounts=[{"name": "orders", "mountPath": "/www/orders"}],
        volumes=[{"name": "orders", "persistentVolumeClaim": {"claimName": "orders"}}],
    )
)
SERVICE = in_shop(web_app.service("shop"))
OLD_INGRESS = SERVICE | {
    "metadata": {"name": "ingress", "namespace": "shop", "annotations": {"load-balancer.hetzner.cloud/name": "old"}},
    "spec": SERVICE["spec"] | {"type": "LoadBalancer"},
}


def balancer_of(project):
    [balancer] = [each for each in project.all("load_balancers") if each["name"] == "old"]
    return balancer


def serves_the_orders(project, host="shop.test"):
    address = balancer_of(project)["public_net"]["ipv4"]["ip"]
    return requests.get(f"http://{address}/orders/list", headers={"Host": host}, timeout=5).text.strip() == ORDERS


def is_bare(balancer):
    return not any(balancer[part] for part in ("services", "targets", "private_net"))


def scale(cluster, replicas):
    cluster.kubectl("scale", "--namespace=shop", "deployment/shop", f"--replicas={replicas}")


@pytest.fixture(scope="module")
def old(new_cluster):
    old = new_cluster("before", real_pods=True, addons={"traefik": {"enabled": False}})
    old.change()
    old.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}, CLAIM, APP, OLD_INGRESS)
    write = ["exec", "--namespace=shop", "deployment/shop", "--", "sh", "-c", f"echo {ORDERS} >/www/orders/list"]
    eventually(lambda: old.run("kubectl", *write) == "", 180)
    eventually(lambda: serves_the_orders(old.project), 120)
    return old


@pytest.fixture(scope="module")
def new(old):
    new = Cluster.of_checkout("after", like="dev", HCLOUD_TOKEN=old.project.token)
    new.project = old.project
    new.use({"addons": mirror.GATEWAY_API})
    routing = {"gatewayApi": True, "nginxCompatibility": True}
    new.change(ingress={"loadBalancer": True, "proxyProtocol": True}, addons={"traefik": routing})
    (new.folder / "kubeconfig-old").write_text(old.outputs()["kubeconfig"])
    return new


def run_from_the_runbook(new, start, **options):
    [line] = re.findall(rf"(?m)^ *({start}.*)", RUNBOOK)
    return shell(new, line.replace("4711", str(balancer_of(new.project)["id"])), **options)


def test_nothing_is_taken_from_a_cluster_that_still_uses_it(old, new):
    before = balancer_of(old.project)
    assert "old belongs to a Service" in new.preview(fails=True, ingress={"loadBalancerId": before["id"]})
    refusal = kube_hetzner(new, "volumes import --from kubeconfig-old --yes", status=1)
    assert "shop/orders: pods of the old cluster still use it" in refusal
    assert new.get("persistentvolumes") == []
    assert serves_the_orders(old.project)


def test_the_same_address_serves_the_same_data_from_the_new_cluster(old, new):
    project, balancer = old.project, balancer_of(old.project)
    project.call("POST", f"load_balancers/{balancer['id']}/actions/change_protection", delete=True)
    (old.folder / "old-service.yaml").write_text(old.kubectl("get", "--namespace=shop", "service/ingress", "-oyaml"))
    scale(old, 0)
    old.kubectl("delete", "--namespace=shop", "service/ingress")
    project.call("PUT", f"load_balancers/{balancer['id']}", labels={})
    eventually(lambda: not project.all("volumes")[0]["server"], 120)

    assert "The claims have their volumes" in kube_hetzner(new, "volumes import --from kubeconfig-old --yes")
    routes = web_app.nginx_ingress("shop", "shop.test", "shop"), web_app.http_route("shop", "route.test", "shop")
    new.apply(APP, SERVICE, *routes)
    eventually(
        lambda: all(each["health_status"][0]["status"] != "healthy" for each in balancer_of(project)["targets"]), 90
    )
    run_from_the_runbook(new, "pulumi config set --path ingress.loadBalancerId")
    assert "This takes over the load balancer old" in new.change()

    address = balancer["public_net"]["ipv4"]["ip"]
    assert (new.outputs()["ingress_ip"], project.inventory()["load_balancers"]) == (address, ["old"])
    eventually(lambda: serves_the_orders(project) and serves_the_orders(project, "route.test"), 120)
    assert new.get("persistentvolumeclaim", "orders", "--namespace=shop")["metadata"]["labels"] == {"team": "sales"}
    assert "is here already" in kube_hetzner(new, "volumes import shop --from kubeconfig-old --yes")
    assert [each["name"] for each in becomes_healthy(new)["load_balancers"]] == ["old"]
    assert {operation for operation, _ in new.changes("--refresh")} <= {"refresh"}


def test_taking_the_settings_out_leaves_the_balancer_and_the_routes(new):
    new.change(ingress={"loadBalancerId": None}, addons={"traefik": {"gatewayApi": False}})
    assert is_bare(balancer_of(new.project))
    assert new.outputs()["ingress_ip"] != balancer_of(new.project)["public_net"]["ipv4"]["ip"]
    assert new.get("gateways", "--all-namespaces") == []
    assert len(new.get("httproutes", "--all-namespaces")) == 1


def test_a_destroy_leaves_the_balancer_and_the_volume_to_which_the_old_cluster_goes_back(old, new):
    project = old.project
    project.call("POST", f"load_balancers/{balancer_of(project)['id']}/actions/change_protection", delete=False)
    new.change(ingress={"loadBalancerId": balancer_of(project)["id"], "proxyProtocol": False})
    eventually(lambda: serves_the_orders(project))
    new.run("kubectl", "exec", "--namespace=shop", "deployment/shop", "--", "sync")
    assert project.all("volumes")[0]["name"] in new.destroy("--skip-preview")
    assert is_bare(balancer_of(project))
    scale(old, 1)
    old.kubectl("create", f"--filename={old.folder}/old-service.yaml")
    eventually(lambda: serves_the_orders(project), 180)


def test_the_old_cluster_no_longer_deletes_the_volume_with_its_claim(old):
    old.kubectl("delete", "--namespace=shop", "deployment/shop", "persistentvolumeclaim/orders", "--wait=false")
    [volume] = eventually(
        lambda: [each for each in old.get("persistentvolumes") if each["status"]["phase"] == "Released"], 120
    )
    assert volume["spec"]["persistentVolumeReclaimPolicy"] == "Retain"
    assert len(old.project.all("volumes")) == 1
