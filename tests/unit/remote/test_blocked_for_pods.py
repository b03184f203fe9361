"""Which nodes are told of the addresses that pods must not reach. The lab shows what the nodes make of them."""

import json
import re

from tests.archives import files_in
from tests.unit.graph import build, run
from tests.unit.releases.programs import DEDICATED_SERVER, own_machines

LIST = "blocked-for-pods"
POOLS = {"web": {}, "burst": {"autoscale": {"min": 0, "max": 1}}}


def lists_of_every_kind_of_node(graph):
    config = json.loads(graph["Secret", "c-cluster-autoscaler-nodes"].inputs["stringData"]["config"])
    [group] = config["nodeConfigs"].values()
    archive = re.search(r"H4sI[\w+/=]+", re.sub(r"\\\n *\\?", "", group["cloudInit"]))[0]
    return [
        *(
            graph["Command", f"c-{step}"].files[LIST]
            for step in ("found", "control-plane-0-join", "control-plane-0-roll")
        ),
        graph["Command", "c-rollout"].files[f"pools/web/{LIST}"],
        graph["Command", "c-burst-follow"].files[f"pools/burst/{LIST}"],
        files_in(archive)[LIST],
    ]


def test_every_cloud_server_blocks_the_metadata_service_by_default():
    assert set(lists_of_every_kind_of_node(build({"node_pools": POOLS}))) == {"169.254.169.254/32\n"}


def test_an_emptied_list_reaches_the_nodes_that_exist_and_restarts_nothing():
    before = build({"node_pools": POOLS})
    after = build({"node_pools": POOLS, "network": {"blocked_for_pods": []}}, state=before.checkpoint)
    assert set(lists_of_every_kind_of_node(after)) == {""}
    assert after["Stash", "c-applied"].inputs == before["Stash", "c-applied"].inputs


def test_the_order_and_repetitions_of_the_list_change_nothing():
    before = build({"network": {"blocked_for_pods": ["192.0.2.1", "198.51.100.0/24"]}})
    again = {"network": {"blocked_for_pods": ["198.51.100.0/24", "192.0.2.1/32", "192.0.2.1"]}}
    after = build(again, state=before.checkpoint)
    assert after["Command", "c-control-plane-0-roll"].inputs == before["Command", "c-control-plane-0-roll"].inputs


def test_machines_that_are_not_cloud_servers_get_no_list():
    vswitch = {"vswitch": {"id": 1, "vlan": 4000, "cidr": "10.0.1.0/24"}}
    graph = build({"network": vswitch, "node_pools": {"big": {"hosts": {"metal": DEDICATED_SERVER}}, "web": {}}})
    assert [name for name in graph["Command", "c-rollout"].files if name.endswith(LIST)] == [f"pools/web/{LIST}"]
    steps = [step.files for step in run(own_machines).of("Command").values() if "connection" in step.inputs]
    assert any("config.yaml" in files for files in steps)
    assert not any(name.endswith(LIST) for files in steps for name in files)
