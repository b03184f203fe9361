"""Restores from a downloaded file, and on machines that Pulumi did not make. The two classes run side by side."""

import dataclasses
import hashlib
import json
import logging
import os
import subprocess

import pytest

from kube_hetzner import KubeHetznerError
from kube_hetzner.k3s.snapshots import snapshot_upload
from kube_hetzner.k3s.snapshots.snapshot_file import SnapshotFile
from kube_hetzner.remote import ssh
from tests.archives import SCRIPTS
from tests.e2e import own_machines, promises
from tests.e2e.cluster import is_ready
from tests.lab import s3

pytestmark = pytest.mark.data_loss

COPIES = "/var/lib/kube-hetzner-restore"


def command(cluster, *words):
    line, env = ["kube-hetzner", *words, "--stack", cluster.name], os.environ | cluster.env
    result = subprocess.run(line, cwd=cluster.folder, env=env, text=True, capture_output=True, timeout=300)
    logging.info("%s\n%s%s", " ".join(line), result.stdout, result.stderr)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def save_an_heirloom(cluster):
    """Returns the downloaded snapshot, which holds an object that the cluster has no more."""
    cluster.kubectl("create", "configmap", "heirloom", "--from-literal=word=kept")
    name = command(cluster, "snapshots", "take")
    assert command(cluster, "snapshots", "download") == name
    cluster.kubectl("delete", "configmap", "heirloom")
    return cluster.folder / name


def sealed_with_another_token(snapshot):
    """Returns a whole snapshot whose CAs no token opens. The stand-in seals them with Fernet, which starts so."""
    database = snapshot[:-32].replace(b"gAAAAAB", b"gAAAAAC")
    return database + hashlib.sha256(database).digest()


def has_the_heirloom(cluster):
    return cluster.get("configmap", "heirloom")["data"] == {"word": "kept"}


def keeps_no_copy(cluster, server):
    return cluster.on(server, f"ls -d {COPIES} || true") == ""


@pytest.fixture(scope="module")
def cluster(new_cluster):
    settings = {"network": {"privateNodes": True}, "k3sConfig": {"etcd-snapshot-compress": True}}
    cluster = new_cluster("file", backups={"s3": s3.new_bucket("beside-a-file")}, **settings)
    cluster.change()
    cluster.snapshot, cluster.token = save_an_heirloom(cluster), cluster.outputs()["k3s_token"]
    return cluster


class TestARebuildBehindAGatewayWithABucket:
    def test_a_download_that_was_cut_short_is_refused_before_a_server_is_ordered(self, cluster):
        assert cluster.snapshot.suffix == ".zip"
        before = cluster.project.inventory()
        (cluster.folder / "half").write_bytes(cluster.snapshot.read_bytes()[:100_000])
        cluster.pulumi("config", "set", "--secret", "--path", "restore.k3sToken", "0" * 64)
        output = cluster.change(generation=1, restore={"file": "half"}, fails=True)
        assert f"restore.file: {cluster.folder}/half is incomplete or damaged" in output
        assert cluster.project.inventory() == before

    def test_a_wrong_token_leaves_no_copy_and_the_next_preview_still_checks_the_file(self, cluster):
        before = cluster.servers()
        output = cluster.change(restore={"file": cluster.snapshot.name}, fails=True)
        assert "Check restore.file and restore.k3s_token" in output
        assert "encrypted with different token" in output
        [new] = (name for name in cluster.servers() - before if "control-plane" in name)
        assert keeps_no_copy(cluster, new)
        assert "gone does not exist" in cluster.preview(restore={"file": "gone"}, fails=True)

    def test_the_right_token_brings_the_object_back(self, cluster):
        cluster.pulumi("config", "set", "--secret", "--path", "restore.k3sToken", cluster.token)
        cluster.up()
        promises.is_complete(cluster, ["control-plane-0"], others=1)
        assert has_the_heirloom(cluster)
        assert keeps_no_copy(cluster, "control-plane-0")
        assert cluster.outputs()["k3s_token"] == cluster.token
        resources = cluster.json("stack", "export")["deployment"]["resources"]
        assert max(len(json.dumps(each)) for each in resources) < cluster.snapshot.stat().st_size / 2
        promises.keeps_its_secrets(cluster)

    def test_a_colleague_without_the_file_changes_nothing_and_can_destroy(self, cluster, tmp_path):
        cluster.snapshot.unlink()
        promises.nothing_changes(cluster, tmp_path)
        cluster.destroy("--skip-preview")
        assert cluster.project.inventory() == {}


@dataclasses.dataclass
class Site:
    """A bastion with a key in the agent, and behind it one host at a time, whose key has a passphrase."""

    keys: object
    project: object
    bastion: dict
    backups: dict
    head: dict = None

    def reinstall(self):
        if self.head:
            self.project.delete("head")
        self.head = own_machines.make_server(self.project, "head", self.keys / "locked.pub", port=2222)

    def stack(self, name, **settings):
        cluster = own_machines.example(self.keys, self.project, name, **settings)
        cluster.edit(controlPlanes={"head": self.head | {"bastion": self.bastion}})
        return cluster

    def stack_with_a_fresh_first_host(self, name):
        """The bastion is the third control plane, as their number must be odd."""
        cluster = self.stack(name, restore={"file": str(self.snapshot), "k3s_token": self.token})
        fresh = own_machines.make_server(self.project, "fresh", self.keys / "locked.pub")
        gate = self.bastion | {"private_address": self.project.server("gate")["private_net"][0]["ip"]}
        cluster.edit(controlPlanes={"fresh": fresh, "gate": gate})
        return cluster

    def login(self):
        gate = ssh.Login(self.bastion["address"], user="deploy", host_key=self.bastion["host_key"])
        key, passphrase = (self.keys / "locked").read_text(), own_machines.PASSPHRASE
        return ssh.Login(self.head["private_address"], 2222, "deploy", key, passphrase, gate, self.head["host_key"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    keys, project = tmp_path_factory.mktemp("keys"), own_machines.project_with_a_network()
    with own_machines.keys_in(keys):
        bastion = own_machines.make_server(project, "gate", keys / "in-agent.pub")
        del bastion["private_address"]
        site = Site(keys, project, bastion, {"s3": s3.new_bucket("own-machines")})
        try:
            site.reinstall()
            source = site.stack("source", backups=site.backups)
            source.change()
            site.snapshot, site.token = save_an_heirloom(source), source.outputs()["k3s_token"]
            yield site
        finally:
            project.discard()


class TestOwnMachinesBehindABastion:
    def test_the_copy_is_whole_and_private_and_each_hop_must_have_its_host_key(self, site, monkeypatch):
        monkeypatch.setenv("SSH_AUTH_SOCK", str(site.keys / "agent"))
        monkeypatch.setattr(ssh, "TRIES", 1)
        login, file = site.login(), SnapshotFile(site.snapshot)

        def on_head(script):
            return site.project.console("head", script, capture_output=True).stdout.split()

        for wrong in (
            dataclasses.replace(login, host_key=login.bastion.host_key),
            dataclasses.replace(login, bastion=dataclasses.replace(login.bastion, host_key=login.host_key)),
        ):
            with pytest.raises(KubeHetznerError, match="Host key verification failed"):
                snapshot_upload.upload(file, wrong, "head")
        script = (SCRIPTS / "receive-snapshot.sh").read_text()
        with pytest.raises(OSError, match="does not match"):
            ssh.pipe_as_root(login, ["bash", "-c", script, "receive", "snapshot", "0" * 64], file.path, seconds=60)
        assert on_head(f"ls -d {COPIES}") == []

        snapshot_upload.upload(file, login, "head")
        assert on_head(f"stat -c %U:%a {COPIES} {COPIES}/*") == ["root:700", "root:600"]
        assert on_head(f"stat -c %s {COPIES}/*") == [str(site.snapshot.stat().st_size)]

    def test_a_host_that_has_a_cluster_is_not_restored_onto(self, site):
        again = site.stack("again", restore={"file": str(site.snapshot), "k3s_token": site.token})
        assert "this host has a cluster's data already" in again.change(fails=True)
        assert again.on("head", "systemctl is-active k3s") == "active"
        assert keeps_no_copy(again, "head")

    def test_a_fresh_host_does_not_join_the_old_cluster_in_place_of_a_restore(self, site):
        beside = site.stack_with_a_fresh_first_host("beside")
        assert f"a cluster still answers at {site.head['private_address']}" in beside.change(fails=True)
        site.project.delete("fresh")

    def test_with_no_bucket_a_wrong_file_is_corrected_and_then_deleted(self, site):
        site.reinstall()
        copy = site.stack("from-file", restore={"file": "it's $(mine)", "k3s_token": site.token})
        file = copy.folder / "it's $(mine)"
        assert f"restore.file: {file} does not exist" in copy.pulumi("preview", fails=True)
        file.write_bytes(sealed_with_another_token(site.snapshot.read_bytes()))
        assert "encrypted with different token" in copy.change(fails=True)

        file.write_bytes(site.snapshot.read_bytes())
        copy.change()
        assert has_the_heirloom(copy)
        assert keeps_no_copy(copy, "head")
        file.unlink()
        assert copy.changes() == set()
        copy.change(settings={"restore": None})
        assert copy.outputs()["k3s_token"] == site.token

    def test_from_the_bucket(self, site):
        site.reinstall()
        restore = {"snapshot": site.snapshot.name, "k3s_token": site.token}
        copy = site.stack("from-bucket", backups=site.backups, restore=restore)
        copy.change()
        assert has_the_heirloom(copy)
        assert {name: is_ready(node) for name, node in copy.nodes().items()} == {"head": True}
