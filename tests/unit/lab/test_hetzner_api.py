"""The stand-in API, against Hetzner's OpenAPI description and its rules."""

import re

import jsonschema
import pytest

from kube_hetzner.common import keys
from tests import references
from tests.lab.hetzner.api import create_app
from tests.lab.hetzner.records import Cloud

SERVER = {"server_type": "cx23", "image": "debian-13", "location": "nbg1"}
# The description allows null here in its text, and loses that beside a reference.
NULLABLE = {"error", "iso", "deprecation", "created_from"}


def as_json_schema(node, name=None):
    if isinstance(node, list):
        return [as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: as_json_schema(value, key) for key, value in node.items() if key != "discriminator"}
    if isinstance(schema.get("required"), list):  # Hetzner has dropped these since.
        schema["required"] = [field for field in schema["required"] if field not in ("datacenter", "deprecated")]
    return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") is True or name in NULLABLE else schema


@pytest.fixture(scope="module")
def description():
    whole = references.hetzner_api()
    return whole["paths"], {"schemas": {k: as_json_schema(v) for k, v in whole["components"]["schemas"].items()}}


@pytest.fixture
def api(description):
    cloud, (paths, components) = Cloud(), description
    client, token = create_app(cloud).test_client(), cloud.new_token()
    headers = {"Authorization": f"Bearer {token}"}

    def call(method, path, **body):
        reply = client.open(f"/v1/{path}", method=method, json=body, headers=headers)
        template = re.sub(r"\d{3,}", "{id}", path.partition("?")[0]).replace("example.com", "{id_or_name}")
        responses = paths["/" + template.replace("www/A", "{rr_name}/{rr_type}")][method.lower()]["responses"]
        if reply.status_code >= 400:
            return reply.json["error"]["code"]
        if content := responses[str(reply.status_code)].get("content"):
            schema = content["application/json"]["schema"] | {"components": components}
            jsonschema.Draft7Validator(schema).validate(reply.json)
        return reply.json

    call.project = cloud.projects[token]
    return call


def network(api):
    number = api("POST", "networks", name="n", ip_range="10.0.0.0/16")["network"]["id"]
    api(
        "POST", f"networks/{number}/actions/add_subnet", type="cloud", ip_range="10.0.0.0/24", network_zone="eu-central"
    )
    return number


def test_every_kind_of_reply_fits_the_description(api):
    net, public_key = network(api), keys.ssh_public_key(keys.new_ssh_key())
    rules = [{"direction": "in", "protocol": "tcp", "port": "22", "source_ips": ["0.0.0.0/0"]}]
    firewall = api("POST", "firewalls", name="f", rules=rules)["firewall"]["id"]
    group = api("POST", "placement_groups", name="g", type="spread")["placement_group"]["id"]
    api("POST", "ssh_keys", name="k", public_key=public_key)
    api("POST", "volumes", name="v", size=10, location="nbg1")
    placed = {"firewalls": [{"firewall": firewall}], "placement_group": group, "labels": {"a": "b"}}
    server = api("POST", "servers", name="s", **SERVER, **placed)["server"]["id"]
    action = api("POST", f"servers/{server}/actions/attach_to_network", network=net)["action"]["id"]
    created = api("POST", "load_balancers", name="b", load_balancer_type="lb11", location="nbg1", network=net)
    actions = f"load_balancers/{created['load_balancer']['id']}/actions"
    api("POST", f"{actions}/add_service", protocol="tcp", listen_port=80, destination_port=80)
    api("POST", f"{actions}/add_target", type="label_selector", label_selector={"selector": "a=b"}, use_private_ip=True)
    api("POST", f"firewalls/{firewall}/actions/set_rules", rules=rules)
    kinds = "servers networks firewalls placement_groups ssh_keys volumes load_balancers"
    for kind in [*kinds.split(), "server_types", "images", "locations", "load_balancer_types"]:
        assert api("GET", f"{kind}/{api('GET', kind)[kind][0]['id']}" if kind in kinds else kind)
    assert api("GET", f"actions?id={action}")["actions"][0]["status"] == "success"
    assert api("DELETE", f"servers/{server}")["action"]["resources"][0]["id"] > 2**31


def test_it_refuses_what_hetzner_refuses(api):
    net, public_key = network(api), keys.ssh_public_key(keys.new_ssh_key())
    group = api("POST", "placement_groups", name="g", type="spread")["placement_group"]["id"]
    for index in range(10):
        api("POST", "servers", name=f"s{index}", placement_group=group, networks=[net], **SERVER)
    api("POST", "ssh_keys", name="a", public_key=public_key)
    abroad = api("POST", "servers", name="abroad", **SERVER | {"server_type": "cpx11", "location": "ash"})["server"][
        "id"
    ]
    assert api("POST", "servers", name="s0", **SERVER) == "uniqueness_error"
    assert api("POST", "ssh_keys", name="b", public_key=f"{public_key} comment") == "uniqueness_error"
    assert api("POST", "servers", name="s10", placement_group=group, **SERVER) == "placement_error"
    assert api("POST", "servers", name="dc", datacenter="nbg1-dc3", **SERVER) == "invalid_input"
    assert api("POST", "servers", name="plus", labels={"k3s": "v1+k3s1"}, **SERVER) == "invalid_input"
    assert api("POST", f"servers/{abroad}/actions/attach_to_network", network=net) == "no_subnet_available"
    assert api("POST", f"networks/{net}/actions/delete_subnet", ip_range="10.0.0.0/24") == "service_error"


def test_it_gives_out_freed_addresses_again(api):
    net = network(api)
    first = api("POST", "servers", name="a", networks=[net], **SERVER)["server"]
    api("DELETE", f"servers/{first['id']}")
    second = api("POST", "servers", name="b", networks=[net], **SERVER)["server"]
    assert second["public_net"]["ipv4"]["ip"] == first["public_net"]["ipv4"]["ip"]
    assert second["private_net"][0]["ip"] == first["private_net"][0]["ip"] == "10.0.0.2"


def test_prices_primary_ips_and_private_servers(api):
    assert api("GET", "pricing")["pricing"]["currency"] == "EUR"
    address = api("POST", "primary_ips", name="a", type="ipv4", location="nbg1")["primary_ip"]
    server = api("POST", "servers", name="a", **SERVER, public_net={"ipv4": address["id"]})["server"]
    assert server["public_net"]["ipv4"]["ip"] == address["ip"]
    assert api("POST", "servers", name="b", **SERVER, public_net={"ipv4": address["id"]}) == "primary_ip_assigned"
    private = {"public_net": {"enable_ipv4": False, "enable_ipv6": False}, **SERVER}
    assert api("POST", "servers", name="c", **private) == "invalid_input"
    assert api("POST", "servers", name="c", networks=[network(api)], **private)["server"]["public_net"]["ipv4"] is None


def test_it_runs_out_of_stock_quota_and_requests(api):
    api.project.set_conditions(sold_out=["cx23@nbg1"], max_servers=1)
    [cx23] = api("GET", "server_types?name=cx23")["server_types"]
    assert [place["name"] for place in cx23["locations"] if not place["available"]] == ["nbg1"]
    assert api("POST", "servers", name="a", **SERVER) == "resource_unavailable"
    assert api("POST", "servers", name="a", **SERVER | {"location": "fsn1"})["server"]
    assert api("POST", "servers", name="b", **SERVER | {"location": "fsn1"}) == "resource_limit_exceeded"
    api.project.set_conditions(requests_left=0, requests_per_hour=1)
    assert api("GET", "servers") == "rate_limit_exceeded"


def test_a_server_is_locked_while_it_is_slowly_deleted(api):
    api.project.set_conditions(action_seconds={"delete_server": 3600})
    server = api("POST", "servers", name="a", **SERVER)["server"]["id"]
    assert api("DELETE", f"servers/{server}")["action"]["status"] == "running"
    assert api("GET", f"servers/{server}")["server"]["name"] == "a"
    assert api("POST", f"servers/{server}/actions/poweroff") == "locked"


def test_floating_ips(api):
    address = api("POST", "floating_ips", name="a", type="ipv4", home_location="fsn1")["floating_ip"]["id"]
    near = api("POST", "servers", name="near", **SERVER)["server"]["id"]
    far = api("POST", "servers", name="far", **SERVER | {"server_type": "cpx11", "location": "ash"})["server"]["id"]
    assert api("POST", f"floating_ips/{address}/actions/assign", server=far) == "invalid_input"
    api("POST", f"floating_ips/{address}/actions/assign", server=near)
    assert api("GET", f"servers/{near}")["server"]["public_net"]["floating_ips"] == [address]
    assert api("DELETE", f"floating_ips/{address}") == "must_be_unassigned"
    api("DELETE", f"servers/{near}")
    assert api("GET", "floating_ips")["floating_ips"][0]["server"] is None


def test_zones_and_their_records(api):
    api("POST", "zones", name="example.com", mode="primary")
    assert api("GET", "zones/example.com")["zone"]["mode"] == "primary"
    rrsets, rrset = "zones/example.com/rrsets", {"name": "www", "type": "A", "records": [{"value": "192.0.2.1"}]}
    assert api("POST", rrsets, **rrset)["rrset"]["id"] == "www/A"
    assert api("POST", rrsets, **rrset) == "uniqueness_error"
    for wrong in (
        {"name": "a.example.com"},
        {"name": "A"},
        {"type": "CNAME"},
        {"type": "AAAA"},
        {"name": "a", "ttl": 1},
    ):
        assert api("POST", rrsets, **rrset | wrong) == "invalid_input"
    api("POST", f"{rrsets}/www/A/actions/set_records", records=[{"value": "192.0.2.2"}])
    api("PUT", f"{rrsets}/www/A", labels={"a": "b"})
    assert api("GET", f"{rrsets}?name=www")["rrsets"] == [api("GET", f"{rrsets}/www/A")["rrset"]]
    api("DELETE", f"{rrsets}/www/A")
    assert api("GET", f"{rrsets}/www/A") == "not_found"


def test_a_volume_is_on_one_server_in_its_location_only_grows_and_stays_while_it_is_attached_or_protected(api):
    def act(volume, action, **body):
        return api("POST", f"volumes/{volume}/actions/{action}", **body)

    near, other, far = (
        api("POST", "servers", **SERVER | {"name": name, "location": location})["server"]["id"]
        for name, location in {"near": "nbg1", "other": "nbg1", "far": "fsn1"}.items()
    )
    first, *more = (api("POST", "volumes", name=f"v{n}", size=10, location="nbg1")["volume"]["id"] for n in range(17))
    assert api("POST", "volumes", name="small", size=9, location="nbg1") == "invalid_input"
    assert act(first, "attach", server=far) == "invalid_input"
    act(first, "attach", server=near)
    assert act(first, "attach", server=other) == "volume_already_attached"
    assert [act(each, "attach", server=near) for each in more][-1] == "limit_exceeded_error"
    assert act(first, "resize", size=20)["action"]["status"] == "success"
    assert act(first, "resize", size=15) == "invalid_input"
    assert api("DELETE", f"volumes/{first}") == "resource_in_use"
    api("DELETE", f"servers/{near}")
    act(first, "change_protection", delete=True)
    assert api("DELETE", f"volumes/{first}") == "protected"
    assert api("GET", f"volumes/{first}")["volume"]["server"] is None
