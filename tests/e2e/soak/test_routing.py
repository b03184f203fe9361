"""The Gateway API and the Ingresses of ingress-nginx, turned on in a cluster that runs, and served by real Traefik."""

import subprocess

import pytest
import requests
import yaml

from tests import references
from tests.lab import client, mirror, web_app
from tests.lab.places import SITE
from tests.lab.waiting import eventually

from ..cluster import web_server

GROUP = "gateway.networking.k8s.io"
VERSION, CHANNEL = f"{GROUP}/bundle-version", f"{GROUP}/channel"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("routing", real_pods=True)
    cluster.use({"addons": mirror.GATEWAY_API})
    cluster.change()
    cluster.apply(web_app.deployment("shop"), web_app.service("shop"))
    cluster.ready_pods("shop")
    for host in ("plain", "secure", "nginx", "closed", "denied", "moved", "proved"):
        client.point(f"{host}.routing.test", cluster.outputs()["ingress_ip"])
    return cluster


def mark(cluster, kind, version, channel="standard"):
    cluster.kubectl("annotate", "--overwrite", f"crd/{kind}.{GROUP}", f"{VERSION}={version}", f"{CHANNEL}={channel}")


def versions(cluster):
    crds = [each for each in cluster.get("crds") if each["spec"]["group"] == GROUP]
    return {each["spec"]["names"]["plural"]: each["metadata"]["annotations"][VERSION] for each in crds}


def status_of(url):
    return requests.get(url, timeout=5, allow_redirects=False).status_code


def test_an_old_experimental_crd_is_not_overwritten_and_a_wrong_file_is_not_installed(cluster):
    for kind in ("httproutes", "grpcroutes"):
        cluster.kubectl("create", f"--filename={references.gateway_api()}/{GROUP}_{kind}.yaml")
    mark(cluster, "httproutes", "v1.2.0", "experimental")
    mark(cluster, "grpcroutes", "v1.6.1")
    assert "httproutes.gateway.networking.k8s.io is older than" in cluster.change(
        fails=True, addons={"traefik": {"gatewayApi": True}}
    )
    mark(cluster, "httproutes", "v1.2.0")
    elsewhere = {"traefik": {"gateway_download_url": f"{SITE}/nowhere"}}
    assert "Check addons.traefik.gateway_download_url" in cluster.change(fails=True, addons=elsewhere)
    with web_server() as (port, _):  # It answers every request, with something else.
        tampered = {"traefik": {"gateway_download_url": f"{SITE}:{port}"}}
        assert "the checksum of the CRD backendtlspolicies is wrong" in cluster.change(fails=True, addons=tampered)
    assert versions(cluster) == {"httproutes": "v1.2.0", "grpcroutes": "v1.6.1"}


def test_one_up_adds_and_updates_the_crds_and_leaves_a_newer_one(cluster):
    cluster.use({"addons": mirror.GATEWAY_API})
    routing = {"gatewayHosts": ["secure.routing.test"], "nginxCompatibility": True}
    cluster.edit(addons={"traefik": routing, "cert_manager": {"enabled": True, "acmeEmail": "a@routing.test"}})
    cluster.up()
    found = versions(cluster)
    assert (len(found), found.pop("grpcroutes"), {*found.values()}) == (8, "v1.6.1", {"v1.5.1"})
    assert cluster.changes() == set()


def test_an_httproute_is_served_before_any_certificate_and_on_https_with_its_own(cluster, tmp_path):
    route = web_app.http_route("shop", "plain.routing.test")
    route["spec"]["hostnames"].append("secure.routing.test")
    cluster.apply(route)
    eventually(lambda: web_app.visit("plain.routing.test"))

    # The lab's cert-manager issues nothing, so this fills the Secret that the listener names.
    gateway = cluster.get("gateway", "traefik", "--namespace=traefik")
    assert gateway["metadata"]["annotations"]["cert-manager.io/cluster-issuer"] == "letsencrypt"
    assert [each["value"] for each in gateway["status"]["addresses"]] == [cluster.outputs()["ingress_ip"]]
    [secret] = [each["tls"]["certificateRefs"][0]["name"] for each in gateway["spec"]["listeners"] if "tls" in each]
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /CN=lab -addext"
    subprocess.run([*request.split(), "subjectAltName=DNS:secure.routing.test"], cwd=tmp_path, check=True)
    files = f"--cert={tmp_path}/crt", f"--key={tmp_path}/key"
    cluster.kubectl("create", "secret", "tls", secret, "--namespace=traefik", *files)
    eventually(lambda: "Hello" in requests.get("https://secure.routing.test", verify=tmp_path / "crt", timeout=5).text)


def test_the_ingress_with_which_cert_manager_proves_a_name_wins_over_a_route(cluster):
    route, solver = web_app.http_route("redirect", "proved.routing.test"), web_app.ingress("shop")
    route["spec"]["rules"] = [{"filters": [{"type": "RequestRedirect", "requestRedirect": {"scheme": "https"}}]}]
    [rule], path = solver["spec"]["rules"], "/.well-known/acme-challenge/token"
    rule["host"] = "proved.routing.test"
    rule["http"]["paths"][0] |= {"path": path, "pathType": "Exact"}
    cluster.apply(route, solver)
    eventually(lambda: status_of("http://proved.routing.test") == 302)
    # The page of the pod's own server for a file that it lacks.
    eventually(lambda: "<H1>404" in requests.get(f"http://proved.routing.test{path}", allow_redirects=False).text)


def test_an_nginx_ingress_is_served_with_the_annotations_that_the_manual_says(cluster):
    cluster.apply(
        web_app.nginx_ingress("shop", "closed.routing.test", whitelist_source_range="192.0.2.200/32"),
        web_app.nginx_ingress("shop", "denied.routing.test", denylist_source_range="0.0.0.0/0"),
        web_app.nginx_ingress("shop", "moved.routing.test", permanent_redirect="https://example.com"),
        web_app.nginx_ingress("shop", "nginx.routing.test"),
    )
    eventually(lambda: web_app.visit("nginx.routing.test"))
    assert [status_of(f"http://{host}.routing.test") for host in ("closed", "moved", "denied")] == [403, 301, 200]
    status = eventually(lambda: cluster.get("ingress", "nginx.routing.test")["status"]["loadBalancer"])
    assert status == {"ingress": [{"ip": cluster.outputs()["ingress_ip"]}]}


def test_k3s_gets_the_crds_at_1_37_unless_it_would_drop_fields(cluster):
    mark(cluster, "httproutes", "v1.5.1", "experimental")
    assert "would overwrite these CRDs" in cluster.preview(fails=True, k3sVersion="v1.37.2+k3s1")
    cluster.preview(k3sVersion="v1.37.2+k3s1", k3sConfig={"disable": ["gateway-api-crd"]})
    mark(cluster, "httproutes", "v1.5.1")
    cluster.change(k3sVersion="v1.37.2+k3s1")
    config = yaml.safe_load(cluster.on("control-plane-0", "cat /etc/rancher/k3s/config.yaml"))
    assert "gateway-api-crd" not in config["disable"]
    eventually(lambda: web_app.visit("plain.routing.test"))
