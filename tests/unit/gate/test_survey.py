"""What the gate asks, how often, and which questions wait for each other."""

import threading
from unittest.mock import Mock

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.addons.helm.records import ReleaseName
from kube_hetzner.addons.wanted import Wanted
from kube_hetzner.gate.contents import survey
from kube_hetzner.gate.contents.edits import Edits
from kube_hetzner.hetzner.api.rest import HetznerApi
from kube_hetzner.settings.values.manifests import Identity
from tests.unit.graph import build

DNS = {"dns": {"zone": "example.com", "names": ["a.example.com", "b.example.com"]}}
SHOP, BLOG = (Identity("", "Namespace", "", name) for name in ("shop", "blog"))
ORDERS = Identity("", survey.CLAIM, "shop", "orders")


def kind(name, scope):
    return {"responseKind": {"kind": name}, "resource": f"{name.lower()}s", "scope": scope, "verbs": ["list", "delete"]}


def test_the_kinds_are_asked_for_once_in_a_run_that_adds_and_deletes():
    kinds = [kind("Namespace", "Cluster"), kind("PersistentVolume", "Cluster"), kind(survey.CLAIM, "Namespaced")]
    claim = {"metadata": {"name": "orders", "namespace": "shop"}, "spec": {"volumeName": "pv"}}
    objects = {
        "/api": {"items": [{"metadata": {}, "versions": [{"version": "v1", "resources": kinds}]}]},
        "/apis": {"items": []},
        "/api/v1/namespaces/shop": {"metadata": {}},
        "/api/v1/namespaces/shop/persistentvolumeclaims/orders": claim,
    }

    def items(path, **_):
        return [claim] if path.endswith("claims") else [{"metadata": {"name": "blog"}}] * path.endswith("namespaces")

    api = Mock(get=Mock(side_effect=lambda path, **_: objects[path]), items=items)
    found = survey._ask(api, Edits(Wanted({}, {}), {}, {}, {SHOP: None}, {ORDERS: {}}, new_objects=[BLOG]))
    assert [each.args[0] for each in api.get.mock_calls].count("/apis") == 1
    assert (list(found.existing), found.specs) == ([BLOG], {ORDERS: claim["spec"]})
    assert found.volumes == found.inhabitants[SHOP] == [survey.LiveObject(ORDERS, [])]


def test_the_cluster_is_asked_for_nodes_volumes_and_releases_at_once():
    together = threading.Barrier(3, timeout=10)

    def items(*_, **__):
        together.wait()
        return []

    assert survey._ask(Mock(items=items), Edits(Wanted({}, {}), {"a": ReleaseName("a", "a")}, {}, {}, {})).is_known


def test_hetzner_is_asked_for_the_zone_and_the_catalogue_at_once(api, monkeypatch):
    api.call("POST", "zones", {"name": "example.com", "mode": "primary"})
    together, send = threading.Barrier(3, timeout=10), HetznerApi._send

    def send_together(self, method, path, body):
        if path.partition("?")[0] in ("server_types", "pricing", "zones/example.com"):
            together.wait()
        return send(self, method, path, body)

    monkeypatch.setattr(HetznerApi, "_send", send_together)
    assert build(DNS).of("ZoneRrset")


def test_a_wrong_token_is_tried_once(api, monkeypatch):
    sent, send = [], HetznerApi._send
    monkeypatch.setattr(HetznerApi, "_send", lambda *request: sent.append(request) or send(*request))
    monkeypatch.setenv("HCLOUD_TOKEN", "w" * 64)
    with pytest.raises(SettingsError, match="hcloud_token: Hetzner does not know this token"):
        build(DNS)
    assert len(sent) == 1
