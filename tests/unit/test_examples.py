"""The example whose DNS provider the lab lacks. The lab runs all the others."""

import json
import runpy

import yaml

from tests.lab.places import CHECKOUT

from .graph import run


def test_another_dns_provider_gets_the_ingress_address_before_the_certificate_is_asked_for(monkeypatch):
    folder = CHECKOUT / "examples/https-cloudflare"
    monkeypatch.syspath_prepend(folder)
    config = {
        key if ":" in key else f"{folder.name}:{key}": value if isinstance(value, str) else json.dumps(value)
        for key, value in yaml.safe_load((folder / "Pulumi.shop.yaml").read_text())["config"].items()
    }
    graph = run(lambda: runpy.run_path(str(folder / "__main__.py")), config=config, project=folder.name)
    ingress = graph["Release", "test-traefik"].inputs["values"]["providers"]["kubernetesIngress"]["ingressEndpoint"]
    assert graph["DnsRecord", "shop"].inputs["content"] == ingress["ip"]
    assert any("DnsRecord" in urn for urn in graph["Ingress", "shop"].request.dependencies)
