"""A restore from a file: what is refused, what the step carries, and what is sent."""

import hashlib
import io
import os
import zipfile

import pytest
import yaml

from kube_hetzner import KubeHetznerError, SettingsError
from kube_hetzner.k3s.snapshots import snapshot_upload
from kube_hetzner.k3s.snapshots.snapshot_file import SnapshotFile
from kube_hetzner.remote.ssh import Login
from tests.unit.components.test_own_machines import bootstrap
from tests.unit.graph import build, run

TOKEN = {"k3s_token": "0" * 64}
BUCKET = {"endpoint": "s3.example.com", "bucket": "b", "access_key": "a", "secret_key": "s"}
DATABASE = (bytes(16) + bytes.fromhex("edda0ced")).ljust(4096, b"\0") + b"heirloom" * 300_032
SNAPSHOT = DATABASE + hashlib.sha256(DATABASE).digest()
LOGIN = Login("203.0.113.1", host_key="ssh-ed25519 AAAA")


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for content in contents:
            archive.writestr("snapshot", content)
    return buffer.getvalue()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "saved").write_bytes(SNAPSHOT)
    return tmp_path / "saved"


@pytest.mark.parametrize("content", [SNAPSHOT, zipped(SNAPSHOT)], ids=["plain", "compressed"])
def test_a_whole_snapshot_passes(file, content):
    file.write_bytes(content)
    assert [*SnapshotFile(file).check()] == []


WRONG = {
    "empty": (b"", "is empty"),
    "a kubeconfig": (b"apiVersion: v1\n" * 9, "is not a snapshot of etcd"),
    "cut short": (SNAPSHOT[:-4096], "incomplete or damaged"),
    "one byte off": (SNAPSHOT.replace(b"h", b"H", 1), "incomplete or damaged"),
    "an archive cut short": (zipped(SNAPSHOT)[:-100], "incomplete or damaged"),
    "another archive": (zipped(b"a letter"), "is not a snapshot of etcd"),
    "an empty archive": (zipped(), "not an archive that k3s made"),
}


@pytest.mark.parametrize("kind", WRONG)
def test_a_wrong_file_is_refused(file, kind):
    content, message = WRONG[kind]
    file.write_bytes(content)
    [problem] = SnapshotFile(file).check()
    assert problem.path == "restore.file"
    assert message in problem.message


def test_a_folder_is_refused(tmp_path):
    [problem] = SnapshotFile(tmp_path).check()
    assert "is not a file" in problem.message


def test_a_path_starts_at_the_project_or_the_home_folder(monkeypatch):
    monkeypatch.setattr("pulumi.get_root_directory", lambda: "/project")
    monkeypatch.setenv("HOME", "/home/me")
    paths = [str(SnapshotFile.in_project(path).path) for path in ("a b", "~/a", "/a")]
    assert paths == ["/project/a b", "/home/me/a", "/a"]


def test_a_missing_file_is_refused_before_anything_is_ordered(tmp_path):
    made = []
    with pytest.raises(SettingsError, match=r"restore.file: .*gone does not exist"):
        build(
            {"restore": {"file": str(tmp_path / "gone"), **TOKEN}},
            before_registering=lambda _, request: made.append(request.type),
        )
    assert made
    assert [kind for kind in made if kind.startswith("hcloud:")] == []


def test_a_machine_without_ssh_is_refused(file, monkeypatch):
    monkeypatch.setenv("PATH", str(file.parent))
    with pytest.raises(SettingsError, match="Install OpenSSH's client"):
        build({"restore": {"file": str(file), **TOKEN}})


@pytest.mark.parametrize("make", [build, lambda settings: run(lambda: bootstrap(**settings))], ids=["hetzner", "own"])
@pytest.mark.parametrize(
    ("restore", "message"),
    [
        ({"file": "a", "snapshot": "a"}, "restore.file: cannot be set beside restore.snapshot"),
        ({"file": "a", "s3": BUCKET}, "restore.s3: is not used with restore.file"),
        ({"s3": BUCKET}, "restore.snapshot: is required, unless restore.file"),
        ({"snapshot": "a"}, "restore.s3: is required, .* set restore.file instead"),
        ({"file": " "}, "restore.file: '' is not the path of a file"),
    ],
)
def test_settings_that_do_not_name_one_snapshot_are_refused(make, restore, message):
    with pytest.raises(SettingsError, match=message) as raised:
        make({"restore": restore | TOKEN})
    assert len(raised.value.problems) == 1


def test_the_step_carries_neither_a_bucket_to_restore_from_nor_the_file_nor_its_path(file):
    step = build({"backups": {"s3": BUCKET}, "restore": {"file": str(file), **TOKEN}})["Command", "c-found"]
    assert "restore.yaml" not in step.files
    assert [name for name, text in step.files.items() if "heirloom" in text or str(file) in text] == []
    assert "restore-id" not in step.files


def test_own_machines_restore_from_the_bucket_of_their_backups():
    graph = run(lambda: bootstrap(backups={"s3": BUCKET}, restore={"snapshot": "last", **TOKEN}))
    files = graph["Command", "own-found"].files
    assert (files["snapshot"], files["token"]) == ("last", TOKEN["k3s_token"])
    assert yaml.safe_load(files["restore.yaml"])["etcd-s3-bucket"] == "b"
    assert files["restore-id"]


@pytest.mark.parametrize(("region", "signed_for"), [({}, "hel1"), ({"region": "us-east-1"}, "us-east-1")])
def test_a_restore_asks_for_the_region_of_the_endpoint_unless_one_is_set(region, signed_for):
    bucket = BUCKET | {"endpoint": "https://hel1.your-objectstorage.com"} | region
    files = build({"restore": {"snapshot": "last", "s3": bucket, **TOKEN}})["Command", "c-found"].files
    assert yaml.safe_load(files["restore.yaml"])["etcd-s3-region"] == signed_for


@pytest.mark.parametrize(
    ("content", "name"), [(SNAPSHOT, "snapshot"), (zipped(SNAPSHOT), "snapshot.zip")], ids=["plain", "compressed"]
)
def test_the_file_is_sent_as_it_is_under_a_name_that_tells_its_form(file, monkeypatch, content, name):
    piped = []
    monkeypatch.setattr(
        snapshot_upload, "pipe_as_root", lambda _, command, source, **__: piped.append((command, source.read_bytes()))
    )
    file.write_bytes(content)
    snapshot_upload.upload(SnapshotFile(file), LOGIN, "head")
    [(command, received)] = piped
    assert command[-2:] == [name, hashlib.sha256(content).hexdigest()]
    assert received == content


def test_a_failure_names_the_node_and_gives_its_last_words(file, monkeypatch):
    monkeypatch.setenv("PATH", f"{file.parent}:{os.defpath}")
    file.with_name("ssh").touch(0o700)
    file.with_name("ssh").write_text("#!/bin/sh\necho No space left on device >&2; exit 1\n")
    with pytest.raises(KubeHetznerError, match=r"(?s)head: found: restore.file could not be sent.*No space left"):
        snapshot_upload.upload(SnapshotFile(file), LOGIN, "head")


def test_a_plugin_that_runs_below_the_projects_folder_finds_the_file_there(monkeypatch, tmp_path):
    (tmp_path / "Pulumi.yaml").touch()
    (tmp_path / "program").mkdir()
    monkeypatch.chdir(tmp_path / "program")
    monkeypatch.setattr("pulumi.get_root_directory", lambda: None)
    assert SnapshotFile.in_project("snapshot").path == tmp_path / "snapshot"
