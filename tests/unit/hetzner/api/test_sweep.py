"""The clean-up, against the stand-in API on a local port."""

import json
import re
import subprocess
import sys

import pytest

from kube_hetzner.hetzner.api.cleanup import sweep_program
from kube_hetzner.hetzner.api.rest import HetznerApi
from kube_hetzner.hetzner.api.sweep import release_floating_ip, sweep, sweep_record
from tests.lab.hetzner.records import KINDS

OURS, CCMS = {"owner": "us"}, {"hcloud-ccm/service-uid": "1"}


@pytest.fixture
def api(hetzner):
    api = HetznerApi(hetzner.token, hetzner.endpoint)
    api.network = api.call("POST", "networks", {"name": "net", "ip_range": "10.0.0.0/16", "labels": OURS})["network"][
        "id"
    ]
    api.act(
        f"networks/{api.network}/actions/add_subnet",
        {"type": "cloud", "ip_range": "10.0.0.0/24", "network_zone": "eu-central"},
    )
    return api


def balancer(api, name, labels, *, attached=True):
    body = {"name": name, "labels": labels, "load_balancer_type": "lb11", "location": "nbg1"}
    return api.call("POST", "load_balancers", body | ({"network": api.network} if attached else {}))["load_balancer"]


def names(api):
    return {thing["name"] for kind in KINDS for thing in api.all(kind)}


def test_it_deletes_what_is_shown_to_be_ours_and_nothing_else(api):
    balancer(api, "our-ccms", CCMS)
    balancer(api, "our-stray", OURS, attached=False)
    balancer(api, "another-ccms", CCMS, attached=False)
    api.call("POST", "firewalls", {"name": "stray-firewall", "labels": OURS})
    api.call("POST", "firewalls", {"name": "theirs", "labels": {"owner": "them"}})
    sweep(api, "owner=us", api.network)
    assert names(api) == {"net", "another-ccms", "theirs"}


@pytest.mark.parametrize("obstacle", ["foreign", "protected", "stray"])
def test_it_stops_by_name_and_deletes_nothing(api, obstacle):
    balancer(api, "ccms", CCMS)
    if obstacle == "stray":
        api.call("POST", "servers", {"name": obstacle, "labels": OURS, "server_type": "cx23", "image": "debian-13"})
    else:
        made = balancer(api, obstacle, CCMS if obstacle == "protected" else {})
        api.act(f"load_balancers/{made['id']}/actions/change_protection", {"delete": obstacle == "protected"})
    with pytest.raises(SystemExit, match=f": {obstacle}\\."):
        sweep(api, "owner=us", api.network)
    assert names(api) == {"net", "ccms", obstacle}


def test_on_a_shared_network_a_balancer_in_our_subnet_is_named_and_spared(api):
    balancer(api, "unproven", CCMS)
    with pytest.raises(SystemExit, match="subnet stays, because these use it: unproven"):
        sweep(api, "owner=us", api.network, "10.0.0.0/24")
    sweep(api, "owner=us", api.network, "10.0.1.0/24")
    assert names(api) == {"net", "unproven"}


def test_a_refusal_by_hetzner_ends_the_script_with_its_message(api):
    job = {"token": "revoked", "endpoint": api._endpoint, "owner": "owner=us", "network": api.network}
    script = [sys.executable, "-I", "-c", sweep_program(), "sweep"]
    result = subprocess.run(script, input=json.dumps(job), text=True, capture_output=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Hetzner answered GET servers")


@pytest.mark.parametrize(("labels", "stays"), [(OURS, False), ({"owner": "them"}, True), ({}, True)])
def test_a_record_is_deleted_only_if_it_has_our_label(api, labels, stays):
    api.call("POST", "zones", {"name": "example.com", "mode": "primary"})
    record = {"name": "*", "type": "A", "records": [{"value": "192.0.2.9"}], "labels": labels}
    api.call("POST", "zones/example.com/rrsets", record)
    sweep_record(api, "owner=us", "zones/example.com/rrsets/*/A")
    assert bool(api.call("GET", "zones/example.com/rrsets/*/A")) == stays


@pytest.mark.parametrize(("labels", "stays"), [(OURS, False), ({"owner": "them"}, True), ({}, True)])
def test_a_floating_ip_is_taken_only_from_a_server_with_our_label(api, labels, stays):
    address = api.call("POST", "floating_ips", {"name": "a", "type": "ipv4", "home_location": "nbg1"})["floating_ip"]
    server = {"name": "holder", "labels": labels, "server_type": "cx23", "image": "debian-13"}
    holder = api.call("POST", "servers", server)["server"]["id"]
    api.act(f"floating_ips/{address['id']}/actions/assign", {"server": holder})
    release_floating_ip(api, "owner=us", address["id"])
    assert [each["server"] for each in api.all("floating_ips")] == [holder if stays else None]


def test_a_zone_or_an_address_that_is_gone_or_unassigned_stops_no_destroy(api):
    address = api.call("POST", "floating_ips", {"name": "a", "type": "ipv4", "home_location": "nbg1"})["floating_ip"]
    for task, job in [
        ("sweep_record", {"path": "zones/example.com/rrsets/www/A"}),
        ("release_floating_ip", {"floating_ip": address["id"]}),
        ("release_floating_ip", {"floating_ip": address["id"] + 1000}),
    ]:
        job |= {"token": api._token, "endpoint": api._endpoint, "owner": "owner=us"}
        script = [sys.executable, "-I", "-c", sweep_program(), task]
        subprocess.run(script, input=json.dumps(job), text=True, check=True)


def test_it_names_our_volumes_and_those_of_a_cluster_that_is_gone(api, capsys):
    server = {"name": "theirs", "server_type": "cx23", "image": "debian-13", "location": "nbg1"}
    api.call("POST", "servers", server | {"labels": {"owner": "living"}})
    for owner in ("us", "former", "living"):
        api.call("POST", "volumes", {"name": f"of-{owner}", "size": 10, "location": "nbg1", "labels": {"owner": owner}})
    sweep(api, "owner=us", api.network)
    assert re.findall(r"of-\w+", capsys.readouterr().out) == ["of-us", "of-former"]
