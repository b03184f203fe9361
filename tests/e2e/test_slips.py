"""Slips of the hand in a project of one's own, none of which may lose the cluster or what is in it."""

import re

import pytest
import yaml

from tests.lab import client
from tests.lab.stack import Stack

from . import promises
from .cluster import PROGRAMS

pytestmark = pytest.mark.data_loss

VERSION = "v1.35.0+k3s1"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """It has our stack file, and a key `image` of its own."""
    program = PROGRAMS / "own_project.py"
    cluster = new_cluster("slips", program=program, project="infra", image="nginx", k3sVersion=VERSION, generation=1)
    cluster.change()
    cluster.kubectl("create", "configmap", "precious", "--namespace=app")
    cluster.born = cluster.servers(), cluster.uids()
    return cluster


def with_env(cluster, **env):
    return Stack(cluster.folder, cluster.name, **cluster.env | env)


def is_untouched(cluster):
    assert (cluster.servers(), cluster.uids()) == cluster.born
    assert cluster.get("configmap", "precious", "--namespace=app")


def test_a_generation_that_is_dropped_or_misspelt(cluster):
    assert "generation: is not set, but the cluster is at generation 1" in cluster.change(generation=None, fails=True)
    output = cluster.preview(**{"kube_hetzner:generation": 1}, fails=True)
    assert "Write it as kube-hetzner:generation" in output
    assert "deletes that cluster" not in output
    cluster.edit(generation=1)
    is_untouched(cluster)


def test_a_stack_file_that_is_emptied(cluster):
    whole = cluster.file.read_text()
    cluster.file.write_text(yaml.safe_dump({"encryptionsalt": yaml.safe_load(whole)["encryptionsalt"]}))
    output = cluster.change(fails=True)
    cluster.file.write_text(whole)
    assert "the stack file: had settings, and now has none" in output
    cluster.change()
    is_untouched(cluster)


def test_another_projects_token_is_refused_before_it_is_stored(cluster):
    output = with_env(cluster, HCLOUD_TOKEN=client.new_project()).up("--skip-preview", fails=True)
    assert "hcloud_token: belongs to another Hetzner project" in output
    assert "Traceback" not in output
    cluster.up("--skip-preview", "--refresh", "--expect-no-changes")


def test_a_version_that_is_dropped_upgrades_nothing(cluster):
    running = cluster.k3s_processes()
    cluster.edit(k3sVersion=None)
    assert f"k3s_version changes from {VERSION} to not set: the cluster keeps the version" in cluster.up()
    assert (cluster.versions(), cluster.k3s_processes()) == ({"control-plane-0": VERSION}, running)


def test_another_name_is_refused(cluster):
    output = with_env(cluster, CLUSTER_NAME="renamed").up("--skip-preview", fails=True)
    assert "Pulumi would delete it, with all that is in Kubernetes" in output
    assert "To keep it, name it slips again" in output
    assert "Traceback" not in output
    is_untouched(cluster)


def test_another_parent_is_refused_and_the_way_to_keep_the_cluster_replaces_nothing(cluster):
    output = with_env(cluster, HAS_PARENT="1").up(fails=True)
    cluster.env |= {"HAS_PARENT": "1", "ALIASES": re.search(r"aliases=\['(.*?)'\]", output)[1]}
    assert [name for op, name in cluster.changes() if "replace" in op] == []
    cluster.change()
    is_untouched(cluster)


def test_a_rebuild_is_undone_before_the_users_resources_have_moved(cluster):
    cluster.edit(generation=2)
    assert cluster.kill_up(at="slips-g2-csi creating")
    cluster.edit(generation=1)
    preview = cluster.up().partition("Updating")[0]
    assert "This undoes the rebuild: the servers of generation 2 are deleted" in preview
    assert "This rebuilds" not in preview
    is_untouched(cluster)


def test_once_they_have_moved_the_undo_is_refused_and_the_rebuild_can_end(cluster):
    old = cluster.outputs()["kubeconfig"]
    cluster.edit(generation=2)
    assert "a later resource" in with_env(cluster, FAILS_LATE="1").up("--skip-preview", fails=True)
    output = cluster.change(generation=1, fails=True)
    assert "generation: cannot go back to 1" in output
    # The killed `up` can leave pending operations, which Pulumi lists by URN. A step has a space after its type.
    assert ":Command " not in output
    assert cluster.kubectl("get", "configmap", "precious", "--namespace=app", kubeconfig=old)
    cluster.change(generation=2)
    promises.is_complete(cluster, ["control-plane-0"])


def test_a_cluster_that_was_really_deleted_can_be_rebuilt_or_destroyed(cluster):
    cluster.project.delete("control-plane-0")
    assert "If they have been deleted, raise generation" in cluster.preview(fails=True)
    cluster.edit(generation=3)
    assert ("create", "slips-g3-control-plane-0") in cluster.changes("--refresh")
    cluster.destroy("--refresh", "--skip-preview")
    assert cluster.project.inventory() == {}
