"""The Gateway API and the class `nginx`, as the resource graph has them. Real Traefik serves them in the lab."""

import hashlib

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.addons.routing.crds import CHECKSUMS
from tests import references
from tests.unit.graph import build

ISSUER = {"enabled": True, "acme_email": "a@example.com"}
DNS = {"zone": "example.com", "names": ["example.com", "*.example.com"]}
ON = {"gateway_api": True}


def with_traefik(traefik, cert_manager=ISSUER, **settings):
    return build({"addons": {"traefik": traefik, "cert_manager": cert_manager}, **settings})


def values(graph):
    return graph["Release", "c-traefik"].inputs["values"]


def test_the_checksums_are_those_of_the_published_files():
    files = {kind: references.gateway_api() / f"gateway.networking.k8s.io_{kind}.yaml" for kind in CHECKSUMS}
    assert {kind: hashlib.sha256(file.read_bytes()).hexdigest() for kind, file in files.items()} == CHECKSUMS


def test_the_crds_come_before_traefik_and_cert_manager_and_nothing_deletes_them():
    graph = with_traefik(ON)
    assert "delete" not in graph["Command", "c-gateway-crds"].inputs
    assert all("c-gateway-crds" in graph.waits_for(graph["Release", each]) for each in ("c-traefik", "c-cert-manager"))
    assert graph["Release", "c-cert-manager"].inputs["values"]["config"]["gatewayAPI"] == {"enabled": True}
    assert "c-gateway-crds" not in with_traefik({}).of("Command")


@pytest.mark.parametrize(
    ("traefik", "cert_manager", "hosts"),
    [
        (ON, ISSUER, ["example.com"]),
        (ON, ISSUER | {"dns01": True}, ["*.example.com", "example.com"]),
        (ON, {}, []),
        (ON | {"gateway_hosts": ["Shop.example.org", "shop.example.org."]}, ISSUER, ["shop.example.org"]),
        (ON | {"gateway_hosts": []}, ISSUER, []),
    ],
)
def test_each_name_that_the_issuer_can_prove_gets_a_listener(traefik, cert_manager, hosts):
    listeners = values(with_traefik(traefik, cert_manager, dns=DNS))["gateway"]["listeners"].values()
    assert sorted(each["hostname"] for each in listeners if each["protocol"] == "HTTPS") == hosts
    assert {each["namespacePolicy"]["from"] for each in listeners} == {"All"}


def test_a_listener_follows_the_users_port():
    graph = with_traefik(ON | {"values": {"ports": {"web": {"port": 9000}}}})
    assert values(graph)["gateway"]["listeners"]["web"]["port"] == 9000


def test_the_users_extra_objects_do_not_displace_the_class():
    graph = with_traefik({"nginx_compatibility": True, "values": {"extraObjects": [{"kind": "ConfigMap"}]}})
    assert [each["kind"] for each in values(graph)["extraObjects"]] == ["ConfigMap", "IngressClass"]


def test_a_gateway_that_the_redirect_leaves_no_request_draws_a_warning(messages):
    with_traefik(ON | {"redirect_to_https": True}, dns=DNS)
    assert not [each for each in messages if "gateway_hosts" in each]
    with_traefik(ON | {"redirect_to_https": True})
    assert [each for each in messages if each.startswith("addons.traefik.gateway_hosts: names no host")]


NGINX = {"chart": "ingress-nginx", "version": "4.14.0", "repository": "https://example.com"}
CLASS = "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}}"


@pytest.mark.parametrize(
    ("traefik", "others", "message"),
    [
        (ON | {"enabled": False}, {}, "gateway_api: needs Traefik"),
        ({"nginx_compatibility": True, "enabled": False}, {}, "nginx_compatibility: needs Traefik"),
        ({"gateway_hosts": "a.example.com"}, {}, "gateway_hosts: makes no Gateway by itself"),
        (ON | {"gateway_hosts": "a.example.com"}, {"cert_manager": {}}, "gateway_hosts: needs the issuer"),
        (ON | {"gateway_hosts": "*.example.com"}, {}, r"gateway_hosts\[0\]: .* only be proved by DNS-01"),
        (ON | {"gateway_hosts": [f"a{number}.example.com" for number in range(64)]}, {}, "takes up to 63 names"),
        ({"nginx_compatibility": True}, {"charts": {"old": NGINX}}, "charts.old: makes the IngressClass nginx"),
        ({"nginx_compatibility": True}, {"manifests": {"old": CLASS}}, "manifests.old: makes the IngressClass nginx"),
    ],
)
def test_what_cannot_work_is_refused(traefik, others, message):
    with pytest.raises(SettingsError, match=message):
        with_traefik(traefik, **others)
