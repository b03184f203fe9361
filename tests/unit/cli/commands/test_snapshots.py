import pytest

from kube_hetzner.cli.commands.snapshots import save
from kube_hetzner.cli.messages import CommandError
from kube_hetzner.cli.survey.bucket import SnapshotBucket

S3 = {"endpoint": "https://s3.test/", "bucket": "b", "accessKey": "a", "secret_key": "s", "folder": "/etcd/"}


def test_a_download_that_is_cut_short_leaves_no_file(tmp_path):
    with pytest.raises(CommandError, match="3 bytes arrived of a snapshot of 5"):
        save(iter([b"abc"]), 5, tmp_path / "snapshot")
    assert [*tmp_path.iterdir()] == []


def test_a_stack_files_bucket_is_read_however_it_is_spelt_and_that_of_a_restore_comes_first():
    assert SnapshotBucket.of_configuration({"shop:backups": {"s3": S3}}) == SnapshotBucket(
        "s3.test", "b", "etcd", "us-east-1", "a", "s"
    )
    both = {"kube-hetzner:backups": {"s3": S3}, "shop:restore": {"s3": S3 | {"bucket": "old"}}}
    assert SnapshotBucket.of_configuration(both).name == "old"
    assert SnapshotBucket.of_configuration({"shop:backups": {"retention": 3}, "shop:location": "nbg1"}) is None
