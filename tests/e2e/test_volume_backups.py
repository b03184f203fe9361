"""Backups of volumes, with the real Velero, real pods and a real S3 server."""

import json

import pytest

from tests.lab import mirror, s3
from tests.lab.waiting import eventually

from . import promises, stateful
from .command import interrupt, kube_hetzner, problem_with, report, shell

pytestmark = pytest.mark.data_loss

BUCKET = "volume-backups"
CLAIM = "shop/data-ledger-0"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    backups = {"s3": s3.new_bucket(BUCKET), "volumes": {"enabled": True}}
    return new_cluster("vault", real_pods=True, backups=backups, addons=mirror.VELERO | {"traefik": {"enabled": False}})


def claims(cluster):
    return {row["claim"]: row for row in json.loads(kube_hetzner(cluster, "volumes list --json"))}


def test_a_missing_bucket_and_keys_that_cannot_write_buy_nothing(cluster):
    assert "backups.s3.bucket: does not exist" in cluster.preview(fails=True, backups={"s3": {"bucket": "absent"}})
    refusal = cluster.change(backups={"s3": s3.READ_ONLY_KEYS}, fails=True)
    assert "backups.s3.access_key: is refused by the bucket" in refusal
    assert cluster.project.inventory() == {}


def test_one_up_installs_velero_with_a_password_of_its_own(cluster):
    cluster.change(backups={"s3": s3.KEYS})
    cluster.password = cluster.outputs()["volume_backup_password"]
    assert cluster.secret("velero-repo-credentials", "velero") == {"repository-password": cluster.password}
    assert len(cluster.password) > 40
    promises.keeps_its_secrets(cluster, cluster.password, s3.KEYS["secretKey"])


def test_a_backup_holds_the_claim_and_no_secret_lies_plain(cluster):
    cluster.apply(*stateful.objects("shop"))
    cluster.data = stateful.write(cluster, "shop")
    assert claims(cluster)[CLAIM]["backup"] is None
    assert "It holds 1 volume, with 3.0 MB." in kube_hetzner(cluster, "volumes take")
    row, folder = claims(cluster)[CLAIM], cluster.outputs()["volume_backup_folder"]
    assert (row["size"], row["bytes"]) == ("10Gi", 3_000_000)
    archive = f"{folder}/backups/{row['backup']}/{row['backup']}.tar.gz"
    assert archive in s3.paths(BUCKET)
    assert s3.read(f"{BUCKET}/{archive}") is None
    assert all(path.startswith(("etcd/", f"{folder}/")) for path in s3.paths(BUCKET))


def test_a_deleted_namespace_comes_back_with_the_same_bytes(cluster):
    cluster.run("kubectl", "delete", "namespace", "shop")
    eventually(lambda: not cluster.project.all("volumes"))
    assert claims(cluster)[CLAIM]["note"] == "not in the cluster"
    assert "Add --yes" in kube_hetzner(cluster, "volumes restore shop", status=1)
    kube_hetzner(cluster, "volumes restore shop --yes")
    assert stateful.read(cluster, "shop") == cluster.data
    assert stateful.run(cluster, "shop", "echo $WORD") == stateful.secret_of("shop")
    [volume] = cluster.get("pv")
    assert volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"


def test_a_restore_in_place_is_killed_twice_and_keeps_the_present_data_until_the_copy_is_whole(cluster):
    newer, [old] = stateful.write(cluster, "shop"), cluster.project.all("volumes")
    interrupt(cluster, "volumes restore shop --yes", at="Copied")
    assert stateful.read(cluster, "shop") == newer
    interrupt(cluster, "volumes restore shop --yes", at="Stopping the pods")
    assert "restore-volumes" in [each["action"] for each in report(cluster)["notices"]]
    said = kube_hetzner(cluster, "volumes restore shop --yes")
    assert "Going on with the restore" in said
    assert stateful.read(cluster, "shop") == cluster.data
    [delete] = (line for line in said.splitlines() if old["name"] in line)
    assert len(cluster.project.all("volumes")) == 2
    shell(cluster, delete)
    eventually(lambda: old["id"] not in [each["id"] for each in cluster.project.all("volumes")])


def test_a_backup_whose_hook_fails_has_failed_and_is_not_the_last_good_copy(cluster):
    good = claims(cluster)[CLAIM]["backup"]
    hook = 'pre.hook.backup.velero.io/command=["sh", "-c", "exit 3"]'
    cluster.kubectl("annotate", "pod", "ledger-0", "--namespace=shop", hook)
    said = kube_hetzner(cluster, "volumes take", status=1)
    assert "has failed: Error executing hook: command terminated with exit code 3" in said
    assert problem_with(cluster, "has failed: a hook has failed").endswith("volumes take")
    assert claims(cluster)[CLAIM]["backup"] == good


def test_the_password_cannot_change_and_neither_turning_off_nor_a_destroy_deletes_a_backup(cluster):
    another = {"volumes": {"password": "another password of some length"}}
    assert "backups.volumes.password: cannot change" in cluster.preview(fails=True, backups=another)
    stored = {path for path in s3.paths(BUCKET) if path.startswith("volumes/")}
    cluster.change(backups={"volumes": {"enabled": False}})
    assert "velero" not in cluster.releases()
    assert cluster.outputs()["volume_backup_password"] == cluster.password
    theirs = "create secret generic velero-repo-credentials --namespace=velero --from-literal=repository-password=x"
    cluster.kubectl(*theirs.split())
    assert "would overwrite the password" in cluster.preview(fails=True, backups={"volumes": {"enabled": True}})
    cluster.destroy("--skip-preview")
    assert stored <= set(s3.paths(BUCKET))
