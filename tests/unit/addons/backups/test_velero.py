"""What the settings for backups of volumes become. The lab shows what Velero makes of it."""

import base64

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.settings.model import Settings
from tests.unit.graph import build, stash

S3 = {"endpoint": "fsn1.your-objectstorage.com", "bucket": "b", "access_key": "a", "secret_key": "{{s}}"}
PASSWORD = "the password of the backups"
STORED = [stash("c-owner", "0123456789abcdef"), stash("c-volume-backup-password", PASSWORD)]


def backups(**volumes):
    return {"backups": {"s3": S3, "volumes": {"enabled": True} | volumes}}


def values_of(settings, name="c-velero"):
    return build(settings, state=STORED)["Release", name].inputs["values"]


def test_by_default_every_namespace_but_veleros_is_copied_daily_and_kept_for_14_days():
    [(name, schedule)] = values_of(backups())["schedules"].items()
    template = schedule["template"]
    assert (name, schedule["schedule"], template["ttl"]) == ("01234567", "0 3 * * *", "336h")
    assert (template["includedNamespaces"], template["excludedNamespaces"]) == (["*"], ["velero"])
    assert template["defaultVolumesToFsBackup"]


def test_the_age_and_the_namespaces_are_settings():
    template = values_of(backups(keep_days=2, namespaces="shop"))["schedules"]["01234567"]["template"]
    assert (template["ttl"], template["includedNamespaces"]) == ("48h", ["shop"])


@pytest.mark.parametrize("include_secrets", [True, False])
def test_secrets_are_either_encrypted_or_left_out(include_secrets):
    values = values_of(backups(include_secrets=include_secrets))
    [location] = values["configuration"]["backupStorageLocation"]
    is_left_out = "secrets" in values["schedules"]["01234567"]["template"]["excludedResources"]
    assert ("customerKeyEncryptionFile" in location["config"], is_left_out) == (include_secrets, not include_secrets)


def test_a_generation_writes_its_own_folder_and_only_reads_another():
    settings = backups(restore_from={"folder": "/volumes/c-01234567/"}) | {"generation": 2}
    locations = values_of(settings, "c-g2-velero")["configuration"]["backupStorageLocation"]
    assert [(each["prefix"], each["accessMode"]) for each in locations] == [
        ("volumes/c-01234567-g2", "ReadWrite"),
        ("volumes/c-01234567", "ReadOnly"),
    ]


def test_velero_reaches_the_bucket_as_k3s_does_and_no_key_is_among_its_values():
    options = {"etcd-s3-endpoint-ca": base64.b64encode(b"a CA").decode(), "etcd-s3-bucket-lookup-type": "dns"}
    values = values_of(backups(password=PASSWORD) | {"k3s_config": options})
    [location] = values["configuration"]["backupStorageLocation"]
    assert location["caCert"] == options["etcd-s3-endpoint-ca"]
    assert (location["config"]["region"], location["config"]["s3ForcePathStyle"]) == ("fsn1", "false")
    assert not any(secret in str(values) for secret in (PASSWORD, S3["secret_key"]))


def test_velero_starts_only_after_our_password_is_there():
    dependencies = build(backups())["Release", "c-velero"].request.dependencies
    assert any(urn.endswith("::c-velero-repo-credentials") for urn in dependencies)


def test_the_password_stays_in_the_state_when_backups_are_taken_out():
    assert build({}, state=STORED)["Stash", "c-volume-backup-password"].request.ignoreChanges == ["input"]


@pytest.mark.parametrize(("volumes", "folder"), [({}, None), ({"enabled": True}, "etcd"), ({"enabled": False}, "etcd")])
def test_snapshots_get_a_folder_apart_from_the_backups(volumes, folder):
    assert Settings.parse({"backups": {"s3": S3, "volumes": volumes}}).backups.s3.folder == folder


@pytest.mark.parametrize(
    "settings",
    [backups(restore_from={"folder": "old"}), backups() | {"restore": {"snapshot": "a", "k3s_token": "0" * 64}}],
)
def test_a_new_stack_that_restores_needs_the_old_password(settings):
    with pytest.raises(SettingsError, match=r"backups\.volumes\.password: is required"):
        build(settings)
