"""Which local volumes keep a node in the cluster, and which claims go with it."""

import pytest

from kube_hetzner.common.mappings import merged
from kube_hetzner.remote.controller.local_volumes import claims_that_would_be_lost, claims_to_delete
from tests.e2e.claims import volume

BY_FIELD = {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["web-1"]}]}]}
CASES = {
    "a bound volume": ({}, [], ["shop/cache"], []),
    "its node is named by a field": ({"spec": {"nodeAffinity": {"required": BY_FIELD}}}, [], ["shop/cache"], []),
    "it is disposable": ({}, ["shop/cache"], [], ["shop/cache"]),
    "it matches a pattern": ({}, ["other/*", "shop/ca*"], [], ["shop/cache"]),
    "a pattern is only a part of its name": ({}, ["shop/c", "cache"], ["shop/cache"], []),
    "its claim is gone, and so may the data": ({"status": {"phase": "Released"}}, [], [], []),
    "its claim is gone, and the data is to stay": (
        {"status": {"phase": "Released"}, "spec": {"persistentVolumeReclaimPolicy": "Retain"}},
        [],
        ["shop/cache"],
        [],
    ),
    "a later claim of its name is not deleted": (
        {"status": {"phase": "Released"}, "spec": {"persistentVolumeReclaimPolicy": "Retain"}},
        ["shop/cache"],
        [],
        [],
    ),
    "it has no claim": ({"spec": {"claimRef": None}, "status": {"phase": "Available"}}, [], ["unclaimed/cache"], []),
    "it is not k3s's": (
        {"metadata": {"annotations": {"pv.kubernetes.io/provisioned-by": "a"}}},
        [],
        [],
        [],
    ),
}


def bound_on(node):
    return volume("cache", "shop", node=node) | {"status": {"phase": "Bound"}}


@pytest.mark.parametrize(("change", "disposable", "lost", "deleted"), CASES.values(), ids=CASES)
def test_a_volume_on_a_node_that_leaves(change, disposable, lost, deleted):
    facts = [merged(bound_on("web-1"), change)], ["web-1"], disposable
    assert [claim.name for claim in claims_that_would_be_lost(*facts)] == lost
    assert [claim.name for claim in claims_to_delete(*facts)] == deleted


def test_volumes_of_nodes_that_stay_and_of_hetzner_are_left_alone():
    volumes = [bound_on("web-10"), bound_on(None)]
    assert claims_that_would_be_lost(volumes, ["web-1"], []) == claims_to_delete(volumes, ["web-1"], ["*"]) == []
