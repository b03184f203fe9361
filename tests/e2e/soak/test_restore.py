"""Backups, a restore and shared state, through a real S3 server."""

import base64
import re
import shutil

import pytest

from tests.lab import s3
from tests.lab.places import OPERATOR
from tests.lab.stack import Stack

from .. import promises
from ..cluster import eventually

BUCKET = {"endpoint": f"http://{OPERATOR}:{s3.PORT}", "bucket": "backups", "folder": "prod", **s3.KEYS}
SHARED_STATE = {
    "PULUMI_BACKEND_URL": f"s3://state?endpoint=http://{OPERATOR}:{s3.PORT}&use_path_style=true&region=us-east-1",
    "AWS_ACCESS_KEY_ID": s3.KEYS["accessKey"],
    "AWS_SECRET_ACCESS_KEY": s3.KEYS["secretKey"],
    "AWS_EC2_METADATA_DISABLED": "true",
}


@pytest.fixture(scope="module", autouse=True)
def buckets():
    with s3.serving("backups", "state"):
        yield


def set_secrets(cluster, **secrets):
    for path, value in secrets.items():
        cluster.pulumi("config", "set", "--secret", "--path", path, value)


def snapshots(kind):
    return re.findall(rf"<Key>prod/({kind}-.*?)</Key>", s3.request("backups").stdout)


@pytest.fixture(scope="module")
def source(new_cluster):
    backups = {"schedule": "* * * * *", "retention": 50, "s3": BUCKET | {"secretKey": "wrong"}}
    return new_cluster("source", env=SHARED_STATE, backups=backups, nodePools={"web": {}})


@pytest.fixture(scope="module")
def copy(new_cluster, source):
    copy = new_cluster("copy")
    copy.project, copy.env["HCLOUD_TOKEN"] = source.project, source.project.token
    return copy


def test_a_bucket_that_refuses_snapshots_fails_the_up(source):
    assert "the snapshot failed. Check backups.s3" in source.change(fails=True)
    set_secrets(source, **{"backups.s3.secretKey": s3.KEYS["secretKey"]})
    source.change()
    assert len(snapshots("new-bucket")) == 1
    promises.keeps_its_secrets(source, s3.KEYS["secretKey"])
    assert s3.KEYS["secretKey"] not in source.on("web-0", "cat /etc/rancher/k3s/config.yaml")


def test_a_colleague_shares_the_state_and_clears_a_stale_lock(source, tmp_path):
    source.kubectl("create", "secret", "generic", "heirloom", "--from-literal=word=kept")
    source.earlier = snapshots("etcd-snapshot")
    folder = shutil.copytree(source.folder, tmp_path / "checkout", symlinks=True)
    colleague = Stack(folder, source.name, **source.env, HOME=str(tmp_path))
    assert source.kill_up(at="pulumi:pulumi:Stack", cancel=False)
    assert "currently locked" in colleague.up("--skip-preview", fails=True)
    colleague.pulumi("cancel", "--yes")
    colleague.up("--skip-preview", "--expect-no-changes")


def test_d23_no_restore_beside_its_source(source, copy):
    before = source.project.inventory()
    copy.edit(restore={"snapshot": "any", "s3": BUCKET})
    set_secrets(copy, **{"restore.k3sToken": source.outputs()["k3s_token"]})
    output = copy.up("--skip-preview", fails=True)
    assert "restore: the snapshot's cluster still runs in this project" in output
    assert source.name_of("web-0") in output
    assert source.project.inventory() == before


def test_a_scheduled_snapshot_brings_an_object_back_after_every_server_is_lost(source, copy):
    copy.snapshot = snapshot = eventually(
        lambda: sorted({*snapshots("etcd-snapshot")} - {*source.earlier}), seconds=90
    )[-1]
    lost = source.outputs()
    for name in source.servers():
        source.project.delete(name)

    set_secrets(copy, **{"restore.k3sToken": "0" * 64})
    assert "encrypted with different token" in copy.change(restore={"snapshot": snapshot}, fails=True)
    set_secrets(copy, **{"restore.k3sToken": lost["k3s_token"]})
    copy.up()
    promises.is_complete(copy, ["control-plane-0"])
    assert base64.b64decode(copy.get("secret", "heirloom")["data"]["word"]) == b"kept"
    with pytest.raises(AssertionError, match="Forbidden"):
        copy.kubectl("get", "nodes", kubeconfig=lost["kubeconfig"].replace(lost["api_ip"], copy.outputs()["api_ip"]))
    network = copy.get("secret", "hcloud", "--namespace=kube-system")["data"]["network"]
    assert base64.b64decode(network).decode() == copy.outputs()["network_id"] != lost["network_id"]


def test_the_restored_cluster_grows_without_the_restore_setting(source, copy):
    copy.change(restore=None, nodePools={"web": {}})
    promises.is_complete(copy, ["control-plane-0", "web-0"])
    assert copy.outputs()["k3s_token"] == source.outputs()["k3s_token"]


def test_a_stack_goes_back_to_a_snapshot_by_a_rebuild(source, copy):
    copy.kubectl("delete", "secret", "heirloom")
    copy.edit(restore={"snapshot": copy.snapshot, "s3": BUCKET}, generation=1, nodePools=None)
    set_secrets(copy, **{"restore.k3sToken": copy.outputs()["k3s_token"]})
    assert "This rebuilds the cluster" in copy.up()
    promises.is_complete(copy, ["control-plane-0"])
    assert copy.get("secret", "heirloom")
    copy.destroy("--skip-preview")
    source.destroy("--skip-preview", "--refresh")
    assert copy.project.inventory() == {}
