"""DNS records, in a zone of the stand-in API."""

import json

import pytest

from kube_hetzner import SettingsError
from tests.unit.graph import build, stash

NAMES = {"dns": {"zone": "example.com", "names": ["example.com", "*.example.com", "Example.com."]}}
OWNER = [stash("c-owner", "ours")]


@pytest.fixture
def zone(api):
    api.call("POST", "zones", {"name": "example.com", "mode": "primary"})

    def add(name, kind, value, **labels):
        rrset = {"name": name, "type": kind, "records": [{"value": value}], "labels": labels}
        api.call("POST", "zones/example.com/rrsets", rrset)

    return add


def records(graph):
    return {
        (each.inputs["name"], each.inputs["type"]): each.inputs["records"][0]["value"]
        for each in graph.of("ZoneRrset").values()
    }


def test_load_balancers_get_a_and_aaaa_records_and_the_api_has_its_own_before_it_is_asked(zone):
    balanced = {"load_balancer": True}
    graph = build(NAMES | {"ingress": balanced, "api": balanced | {"hostname": "k8s.example.com"}})
    found = records(graph)
    assert set(found) == {(name, kind) for name in ("@", "*", "k8s") for kind in ("A", "AAAA")}
    assert found["@", "A"] == found["*", "A"] != found["k8s", "A"]
    assert found["@", "AAAA"].startswith("2001:db8:")
    assert "c-k8s.example.com-AAAA" in graph.waits_for(graph["Command", "c-probe"])
    assert not graph.of("Zone")


def test_a_host_name_in_another_zone_is_left_to_the_user(zone):
    assert set(records(build(NAMES | {"api": {"hostname": "k8s.example.org"}}))) == {("@", "A"), ("*", "A")}


@pytest.mark.parametrize(("kind", "value"), [("A", "192.0.2.9"), ("AAAA", "2001:db8::9"), ("CNAME", "example.org.")])
def test_a_record_that_is_not_ours_is_refused(zone, kind, value):
    zone("*", kind, value, **{"kube-hetzner/owner": "theirs"})
    with pytest.raises(SettingsError, match=rf"dns.names: \*.example.com has a record of the type {kind} that is not"):
        build(NAMES, state=OWNER)


def test_our_own_records_and_those_of_other_types_are_no_obstacle(zone):
    zone("*", "A", "192.0.2.9", **{"kube-hetzner/owner": "ours"})
    zone("@", "MX", "10 mail.example.com.")
    assert len(records(build(NAMES, state=OWNER))) == 2


def test_a_zone_that_is_missing_or_secondary(api):
    with pytest.raises(SettingsError, match=r"dns.zone: the token sees no zone example.com. .* dns.hcloud_token"):
        build(NAMES)
    api.call("POST", "zones", {"name": "example.com", "mode": "secondary"})
    with pytest.raises(SettingsError, match="is a secondary zone"):
        build(NAMES)


def test_a_wrong_token_for_the_zone_is_named_as_that(zone):
    with pytest.raises(SettingsError, match=r"dns.hcloud_token: Hetzner does not know this token"):
        build({"dns": NAMES["dns"] | {"hcloud_token": "x" * 64}})


def test_a_record_is_deleted_by_a_step_that_looks_at_its_owner_and_never_by_the_provider():
    graph = build({"dns": NAMES["dns"] | {"hcloud_token": "z" * 64}}, state=OWNER)
    record, step = graph["ZoneRrset", "c-*.example.com-A"], graph["Command", "c-zones/example.com/rrsets/*/A-sweep"]
    assert record.request.retainOnDelete
    assert step.request.name in graph.waits_for(record)
    assert (step.inputs["delete"], step.inputs.get("create"), step.is_secret("stdin")) == ("sweep_record", None, True)
    job = json.loads(step.inputs["stdin"])
    assert (job["token"], job["owner"]) == ("z" * 64, "kube-hetzner/owner=ours")
