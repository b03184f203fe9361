"""Backups, a restore and shared state, through a real S3 server."""

import base64
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.lab import s3
from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack
from tests.lab.waiting import eventually

from . import promises
from .command import kube_hetzner

pytestmark = pytest.mark.data_loss

SHARED_STATE = {
    "PULUMI_BACKEND_URL": f"s3://state?endpoint={s3.ENDPOINT}&use_path_style=true&region=us-east-1",
    "AWS_ACCESS_KEY_ID": s3.KEYS["accessKey"],
    "AWS_SECRET_ACCESS_KEY": s3.KEYS["secretKey"],
    "AWS_EC2_METADATA_DISABLED": "true",
}
EVERY_MINUTE = "* * * * *"
CANNOT_UNPACK = "v1.36.4+k3s1"  # It downloads a compressed snapshot, and then fails to restore it.
K3S = "/var/lib/rancher/k3s"
# The API server exits without its audit policy.
OWN_FILES = {
    f"{K3S}/server/audit.yaml": "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None}]",
    f"{K3S}/server/manifests/own.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: from-a-manifest}}",
    f"{K3S}/server/tls/oidc-ca.crt": "among the keys of k3s",
    f"{K3S}/agent/etc/containerd/own.toml": "for containerd",
}
HARDENED = {
    "k3sConfig": {"kube-apiserver-arg": [f"audit-policy-file={K3S}/server/audit.yaml", "audit-log-path=-"]},
    "nodeSetup": {"files": {path: {"content": content} for path, content in OWN_FILES.items()}},
}


@pytest.fixture(scope="module")
def bucket():
    s3.new_bucket("state")
    return s3.new_bucket("backups") | {"folder": "prod"}


def set_secrets(cluster, **secrets):
    for path, value in secrets.items():
        cluster.pulumi("config", "set", "--secret", "--path", path, value)


def scheduled_snapshots(cluster):
    names = s3.objects("backups", cluster.name_of("control-plane-0"))
    return {name for name in names if name.startswith("snapshot-") and "new-bucket" not in name}


@pytest.fixture(scope="module")
def source(new_cluster, bucket):
    backups = {"schedule": EVERY_MINUTE, "retention": 50, "s3": bucket | s3.READ_ONLY_KEYS}
    compressed = {"k3sVersion": CANNOT_UNPACK, "k3sConfig": {"etcd-snapshot-compress": True}}
    return new_cluster("source", env=SHARED_STATE, backups=backups, nodePools={"web": {}}, **compressed)


@pytest.fixture(scope="module")
def copy(new_cluster, source):
    addons = {"localStorage": {"enabled": True}}
    copy = new_cluster("copy", k3sVersion=CANNOT_UNPACK, controlPlane=HARDENED, addons=addons)
    copy.project, copy.env["HCLOUD_TOKEN"] = source.project, source.project.token
    return copy


def test_keys_that_cannot_write_to_the_bucket_fail_the_up(source):
    assert "the snapshot did not reach the bucket" in source.change(fails=True)
    source.edit(backups={"s3": {"accessKey": s3.KEYS["accessKey"]}})
    set_secrets(source, **{"backups.s3.secretKey": s3.KEYS["secretKey"]})
    source.change()
    assert len(s3.objects("backups", "new-bucket")) == 1
    promises.keeps_its_secrets(source, s3.KEYS["secretKey"])
    assert s3.KEYS["secretKey"] not in source.on("web-0", "cat /etc/rancher/k3s/config.yaml")


def test_a_colleague_shares_the_state_and_clears_a_stale_lock(source, tmp_path):
    source.kubectl("create", "secret", "generic", "heirloom", "--from-literal=word=kept")
    source.earlier = scheduled_snapshots(source)
    folder = shutil.copytree(source.folder, tmp_path / "checkout", symlinks=True)
    colleague = Stack(folder, source.name, **source.env, HOME=str(tmp_path))
    assert source.kill_up(at="pulumi:pulumi:Stack", cancel=False)
    assert "currently locked" in colleague.up("--skip-preview", fails=True)
    colleague.pulumi("cancel", "--yes")
    colleague.up("--skip-preview", "--expect-no-changes")


def test_no_restore_beside_its_source(source, copy, bucket):
    before = source.project.inventory()
    copy.edit(restore={"snapshot": "any", "s3": bucket})
    set_secrets(copy, **{"restore.k3sToken": source.outputs()["k3s_token"]})
    output = copy.up("--skip-preview", fails=True)
    assert "restore: the snapshot's cluster still runs in this project" in output
    assert source.name_of("web-0") in output
    assert source.project.inventory() == before


def test_a_scheduled_snapshot_brings_an_object_back_after_every_server_is_lost(source, copy):
    snapshot = max(eventually(lambda: scheduled_snapshots(source) - source.earlier, seconds=90))
    lost = source.outputs()
    source.on("control-plane-0", "k3s etcd-snapshot save")  # Another save under this name would delete it.
    for name in source.servers():
        source.project.delete(name)

    assert "the snapshot was not restored" in copy.change(fails=True)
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


def test_the_restore_has_kept_the_files_in_the_folders_of_k3s(copy):
    assert {path: copy.on("control-plane-0", f"cat {path}") for path in OWN_FILES} == OWN_FILES
    eventually(lambda: copy.get("configmap", "from-a-manifest"))
    local_path = eventually(lambda: copy.get("storageclass", "local-path"))
    assert local_path["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"] == "false"


def test_the_restored_cluster_grows_and_thins_out_only_its_own_scheduled_snapshots(source, copy, bucket):
    theirs = set(s3.objects("backups"))
    copy.change(restore=None, nodePools={"web": {}}, backups={"schedule": EVERY_MINUTE, "retention": 1, "s3": bucket})
    promises.is_complete(copy, ["control-plane-0", "web-0"])
    assert copy.outputs()["k3s_token"] == source.outputs()["k3s_token"]

    taken = {kube_hetzner(copy, "snapshots take").split()[-1] for _ in range(2)}
    [by_hand] = set(re.findall("`(k3s etcd-snapshot save --name .*?)`", (CHECKOUT / "docs/operations.md").read_text()))
    taken |= set(re.findall(r"Snapshot (\S+) saved", copy.on("control-plane-0", f"{by_hand} 2>&1")))
    assert len(taken) == 3

    first = eventually(lambda: scheduled_snapshots(copy), seconds=90)
    eventually(lambda: not first & scheduled_snapshots(copy), seconds=90)
    assert theirs | taken <= set(s3.objects("backups"))
    assert taken <= set(copy.on("control-plane-0", f"ls {K3S}/server/db/snapshots").split())


def test_destroy_leaves_nothing(source, copy):
    copy.destroy("--skip-preview")
    source.destroy("--skip-preview", "--refresh")
    assert copy.project.inventory() == {}


def test_the_s3_server_keeps_its_sockets_from_other_labs(bucket):
    started = Path(os.environ["LAB_SETTINGS"]).stat().st_mtime
    assert "/tmp/seaweedfs" in Path("/proc/net/unix").read_text()
    assert [path for path in Path("/tmp").glob("seaweedfs*") if path.stat().st_mtime > started] == []
