"""Real etcd, with k3s's rules for founding, joining and leaving."""

import base64
import contextlib
import json
import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

from .base import BIN, SERVER, embed, fatal, log, retry, write

DATA = SERVER / "db/etcd"
TOMBSTONE = DATA / "tombstone"
LEARNER_LIMIT = 300
# The lab has one etcd, so it keeps the books on which one each k3s would bring.
RELEASES = "/lab/etcd-releases/"


def _release(k3s_version):
    """The minor version of its etcd."""
    minor = int(k3s_version.split(".")[1])
    return 5 if minor <= 33 else 6 if minor <= 36 else 7


def etcdctl(endpoints, *arguments):
    command = [BIN / "etcdctl", f"--endpoints={','.join(endpoints)}", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise OSError(result.stderr.strip().splitlines()[-1])
    return json.loads(result.stdout) if result.stdout.startswith(("{", "[")) else None


def has_data():
    if TOMBSTONE.exists():
        log("tombstone file has been detected, removing data dir to rejoin the cluster")
        shutil.rmtree(DATA)
    return (DATA / "member/wal").exists()


def _answers(member):
    try:
        return bool(etcdctl(member["clientURLs"], "--command-timeout=1s", "endpoint", "status", "--write-out=json"))
    except OSError:
        return False


def _other_voters(members, member):
    return [other for other in members if other != member and not other.get("isLearner")]


class TooFewMembers(Exception):
    """The last voter cannot be removed."""


class Etcd:
    def __init__(self, config, k3s_version, data=None):
        self._release, self._data = _release(k3s_version), data or DATA
        self._made_by = self._data / "cluster-version"
        self._config, self._learners, address = config, {}, config["node-ip"]
        self.url, self._peer_url = f"http://{address}:2379", f"http://{address}:2380"
        if not (self._data / "name").exists():
            write(self._data / "name", f"{config['node-name']}-{secrets.token_hex(4)}")
        self.name = (self._data / "name").read_text()

    def members(self, endpoints=None):
        return etcdctl(endpoints or [self.url], "member", "list", "--write-out=json")["members"]

    def start(self, cluster=None, *, alone=False):
        """`cluster` is the members that exist, for a server that joins. `alone` drops all other members."""
        peers = {self.name: self._peer_url}
        if cluster:
            voters = [url for m in cluster if not m.get("isLearner") for url in m.get("clientURLs", [])]
            for member in cluster:
                if member.get("name", "")[:-9] == self._config["node-name"] and member["name"] != self.name:
                    fatal("duplicate node name found, please use a unique name for this node")
            if not any(self._peer_url in member["peerURLs"] for member in cluster):
                add = ["member", "add", self.name, "--learner", f"--peer-urls={self._peer_url}", "--write-out=json"]
                cluster = retry("etcd to admit a learner", lambda: etcdctl(voters, *add)["members"])
            others = (member for member in cluster if self._peer_url not in member["peerURLs"])
            peers |= {member["name"]: member["peerURLs"][0] for member in others}
        flags = {
            "name": self.name,
            "data-dir": self._data,
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-metrics-urls": "http://127.0.0.1:2381",
            "listen-peer-urls": self._peer_url,
            "initial-advertise-peer-urls": self._peer_url,
            "initial-cluster": ",".join(f"{name}={url}" for name, url in peers.items()),
            "initial-cluster-state": "existing" if cluster else "new",
            "heartbeat-interval": 500,
            "election-timeout": 5000,
            "pre-vote": "true",  # The default from etcd 3.5 on, which every supported k3s has.
            "enable-grpc-gateway": "false",
            "logger": "zap",
            "force-new-cluster": str(alone).lower(),
        }
        if self._made_by.exists() and int(self._made_by.read_text()) > self._release:
            fatal(f"panic: invalid downgrade; server version 3.{self._release} is lower than the cluster's version")
        embed("etcd", flags, self._config.get("etcd-arg", []), self._was_removed)
        # A learner refuses this, until the leader has promoted it.
        retry("etcd", lambda: etcdctl([self.url], "--dial-timeout=500ms", "get", "health"), pause=0.25)
        retry("etcd", lambda: etcdctl([self.url], "put", f"{RELEASES}{self.name}", str(self._release)))
        retry("etcd", self.note_cluster_version)

    def _was_removed(self, output):
        if not ("permanently removed from the cluster" in output or "removed self" in output):
            return False
        log("This node has been removed from the cluster - please restart k3s to rejoin the cluster")
        if Path("/etc/lab-faults/removed-exits").exists():
            TOMBSTONE.touch()
            return False
        return True

    def note_cluster_version(self):
        """Once every member runs a newer etcd, the data is in that one's format."""
        listed = etcdctl([self.url], "get", "--prefix", RELEASES, "--write-out=json")["kvs"]
        releases = {base64.b64decode(each["key"]).decode(): int(base64.b64decode(each["value"])) for each in listed}
        write(self._made_by, str(min(releases.get(RELEASES + member.get("name", ""), 0) for member in self.members())))

    def manage_learners(self):
        """Only the leader does."""
        status = etcdctl([self.url], "endpoint", "status", "--write-out=json")[0]["Status"]
        if status["header"]["member_id"] != status.get("leader"):  # There is none during an election.
            return
        now = time.monotonic()
        self._learners = {m["ID"]: self._learners.get(m["ID"], now) for m in self.members() if m.get("isLearner")}
        for number, since in self._learners.items():
            etcdctl([self.url], "member", "remove" if now - since > LEARNER_LIMIT else "promote", f"{number:x}")

    def remove(self, name, address):
        """Hands the lead to the first other voter, alive or not, and removes nobody if that fails."""
        members = self.members()
        for member in members:
            if member.get("name") == name and f"//{address}:" in member["peerURLs"][0]:
                if self._leader() == member["ID"]:
                    if not (others := _other_voters(members, member)):
                        raise TooFewMembers
                    etcdctl(member["clientURLs"], "move-leader", f"{others[0]['ID']:x}")
                etcdctl([self.url], "member", "remove", f"{member['ID']:x}")

    def stop(self, *_):
        """A leader that stops hands over to a member that answers, which spares the others an election."""
        with contextlib.suppress(OSError, StopIteration):
            members = self.members()
            own = next(member for member in members if member.get("name") == self.name)
            if self._leader() == own["ID"]:
                etcdctl([self.url], "move-leader", f"{next(filter(_answers, _other_voters(members, own)))['ID']:x}")
        os._exit(0)

    def _leader(self):
        return etcdctl([self.url], "endpoint", "status", "--write-out=json")[0]["Status"].get("leader")
