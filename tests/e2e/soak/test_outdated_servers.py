"""A new image and server type go through a pool in a project that has room for only two more servers."""

import pytest

from .. import promises
from ..command import kube_hetzner

KEYS = promises.keys_of(control_plane=1, web=4)


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("renewed", nodePools={"web": {"count": 4}})
    cluster.project.set_conditions(max_servers=7)
    cluster.change()
    return cluster


def workers(cluster):
    servers = (cluster.project.server(key) for key in KEYS[1:])
    return {(server["image"]["name"], server["server_type"]["name"]) for server in servers}


def test_the_preview_names_the_command_which_replaces_two_at_a_time(cluster):
    cluster.edit(nodePools={"web": {"image": "debian-13"}})
    assert "kube-hetzner replace --outdated" in cluster.preview()
    said = kube_hetzner(cluster, "replace --outdated --yes")
    batches = [line for line in said.splitlines() if line.startswith("Replacing")]
    assert batches == ["Replacing web-0, web-1.", "Replacing web-2, web-3."]
    assert "This leaves web-2, web-3 with the old image or type" in said
    assert workers(cluster) == {("debian-13", "cx23")}
    promises.is_complete(cluster, KEYS)
    assert cluster.changes() == set()


def test_it_finishes_an_up_that_has_run_into_the_limit(cluster):
    assert "kube-hetzner replace --outdated" in cluster.change(nodePools={"web": {"serverType": "cx33"}}, fails=True)
    assert "Finishing the `up` that was interrupted" in kube_hetzner(cluster, "replace --outdated --yes")
    assert workers(cluster) == {("debian-13", "cx33")}
    promises.is_complete(cluster, KEYS)
    assert cluster.changes() == set()
