"""`init --domain`: the sample page, and who keeps its DNS record."""

import pytest

from kube_hetzner.hetzner.api.rest import HetznerApi
from tests.unit.cli.init.test_init import refusal, resources_of, run_init, settings_in


@pytest.mark.parametrize("typed", ["shop.example.com", " https://Shop.Example.com/ ", "shop.example.com."])
def test_each_stack_gets_a_page_with_a_certificate_under_its_own_name(tmp_path, monkeypatch, typed):
    run_init(shop := tmp_path / "shop", "--domain", typed)
    monkeypatch.syspath_prepend(shop)
    for stack, host in {"dev": "dev.shop.example.com", "prod": "shop.example.com"}.items():
        graph = resources_of(shop, stack)
        assert graph["Ingress", "sample-page"].inputs["spec"]["tls"][0]["hosts"] == [host]
        [issuer] = graph.of("ClusterIssuer").values()
        assert issuer.inputs["spec"]["acme"]["email"] == "hostmaster@shop.example.com"


def test_a_zone_at_hetzner_gets_only_the_records_that_it_lacks(tmp_path, hetzner):
    api = HetznerApi(hetzner.token, hetzner.endpoint)
    for zone in ("ample.com", "example.com"):
        api.call("POST", "zones", {"name": zone, "mode": "primary"})
    api.call("POST", "zones/example.com/rrsets", {"name": "@", "type": "A", "records": [{"value": "192.0.2.9"}]})
    run_init(shop := tmp_path / "shop", "--domain", "example.com", hetzner=hetzner)
    assert settings_in(shop, "dev")["dns"] == {"zone": "example.com", "names": ["dev.example.com"]}
    assert "dns" not in settings_in(shop, "prod")


def test_a_page_that_nobody_could_reach_is_refused(tmp_path):
    (settings := tmp_path / "private.yaml").write_text("network: {privateNodes: true}")
    said = refusal(tmp_path / "shop", "--domain", "example.com", "--settings", settings)
    assert "--domain (dev): needs Traefik at a public address" in said
