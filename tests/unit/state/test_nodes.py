"""The output `nodes` keeps its keys, and the command reads what the components write."""

import json
from dataclasses import fields, replace

import pytest

from kube_hetzner.state.nodes import Hop, NodeDetails, NodeRecord, SshEndpoint, read_node

COMMON = {"name": "web-0-abc", "pool": "web", "role": "worker", "private_ip": "10.0.0.2", "ipv4": "192.0.2.7"}
CLOUD = {"ipv6": None, "server_id": "7", "server_type": "cx23", "location": "nbg1", "urn": "u"}
HOPS = [Hop("10.0.0.2", 2222, "deploy"), Hop("192.0.2.1")]


def test_the_record_has_the_keys_of_the_public_types():
    assert {each.name for each in fields(NodeRecord)} == NodeDetails.__annotations__.keys()
    assert {*Hop._fields, "bastion"} == SshEndpoint.__annotations__.keys()


def test_a_public_cloud_server_has_no_ssh_and_is_reached_as_root():
    written = NodeRecord(**COMMON, **CLOUD).to_output()
    assert written == COMMON | CLOUD
    assert read_node(written).ssh == [Hop("192.0.2.7", 22, "root")]


def test_a_machine_of_the_users_has_none_of_a_cloud_servers_keys():
    bastion = {"address": "192.0.2.1", "port": 22, "user": "root"}
    ssh = {"address": "10.0.0.2", "port": 2222, "user": "deploy", "bastion": bastion}
    assert NodeRecord(**COMMON, ssh=HOPS).to_output() == COMMON | {"ssh": ssh}


@pytest.mark.parametrize("more", [{}, CLOUD])
def test_what_was_written_is_read_back(more):
    record = replace(NodeRecord(**COMMON, ssh=HOPS), **more)
    found = read_node(json.loads(json.dumps(record.to_output()), parse_int=float))  # Pulumi knows only floats.
    assert (found, type(found.ssh[0].port)) == (record, int)
