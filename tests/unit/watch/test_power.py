"""What the stand-in API says about the server of a sick node."""

import pytest

from kube_hetzner.inspection.machines import ClusterMachine
from kube_hetzner.watch.power import Power, power_of

from .samples import watch_settings


@pytest.fixture
def ask(api, hetzner):
    subnet = {"type": "cloud", "network_zone": "eu-central", "ip_range": "10.0.0.0/24"}
    network = api.call("POST", "networks", {"name": "n", "ip_range": "10.0.0.0/16"})["network"]["id"]
    api.act(f"networks/{network}/actions/add_subnet", subnet)
    order = {"name": "s", "server_type": "cx23", "image": "debian-13", "labels": {"hcloud/node-group": "theirs"}}
    server = api.call("POST", "servers", order | {"networks": [network]})["server"]["id"]

    def ask(*, urn="urn", token=hetzner.token, groups=("ours",)):
        access = {"token": token, "endpoint": hetzner.endpoint}
        settings = watch_settings(network_id=network, node_groups=groups, hetzner=access)
        return power_of(ClusterMachine("s", "s", "worker", None, server_id=server, urn=urn), settings)

    ask.server, ask.network = f"servers/{server}", network
    return ask


def test_each_state_of_a_server_is_told(api, ask):
    assert ask() == Power.RUNNING
    api.act(f"{ask.server}/actions/poweroff", None)
    assert ask() == Power.OFF
    api.act(f"{ask.server}/actions/detach_from_network", {"network": ask.network})
    assert ask() == Power.FENCED
    api.await_action(api.call("DELETE", ask.server)["action"])
    assert ask() == Power.DELETED


def test_a_token_of_another_project_does_not_make_a_running_server_a_deleted_one(ask, hetzner):
    assert ask(token=hetzner.cloud.new_token()) == ask(token="x" * 64) == Power.UNKNOWN


def test_an_autoscaled_server_of_the_cluster_that_a_snapshot_came_from_is_not_ours_to_judge(ask):
    assert (ask(urn=None), ask(urn=None, groups=["theirs"])) == (Power.UNKNOWN, Power.RUNNING)
