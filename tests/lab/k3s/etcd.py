"""Real etcd, with k3s's rules for founding, joining and leaving."""

import json
import secrets
import shutil
import subprocess
import time

from .base import BIN, SERVER, embed, fatal, log, retry, write

DATA = SERVER / "db/etcd"
TOMBSTONE = DATA / "tombstone"
LEARNER_LIMIT = 300
FINALIZER = "wrangler.cattle.io/managed-etcd-controller"
ANNOTATION = "etcd.k3s.cattle.io/"


def etcdctl(endpoints, *arguments):
    command = [BIN / "etcdctl", f"--endpoints={','.join(endpoints)}", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise OSError(result.stderr.strip().splitlines()[-1])
    return json.loads(result.stdout) if result.stdout.startswith("{") else None


def has_data():
    if TOMBSTONE.exists():
        log("tombstone file has been detected, removing data dir to rejoin the cluster")
        shutil.rmtree(DATA)
    return (DATA / "member/wal").exists()


class Etcd:
    def __init__(self, config):
        self._config, self._learners, address = config, {}, config["node-ip"]
        self.url, self._peer_url = f"http://{address}:2379", f"http://{address}:2380"
        if not (DATA / "name").exists():
            write(DATA / "name", f"{config['node-name']}-{secrets.token_hex(4)}")
        self.name = (DATA / "name").read_text()

    def members(self, endpoints=None):
        return etcdctl(endpoints or [self.url], "member", "list", "--write-out=json")["members"]

    def start(self, cluster=None):
        """`cluster` is the members that exist, for a server that joins."""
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
            "data-dir": DATA,
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-peer-urls": self._peer_url,
            "initial-advertise-peer-urls": self._peer_url,
            "initial-cluster": ",".join(f"{name}={url}" for name, url in peers.items()),
            "initial-cluster-state": "existing" if cluster else "new",
            "heartbeat-interval": 500,
            "election-timeout": 5000,
            "enable-grpc-gateway": "false",
            "logger": "zap",
        }
        embed("etcd", flags, self._config.get("etcd-arg", []), self._on_exit)
        if cluster:
            own = next(member for member in cluster if self._peer_url in member["peerURLs"])
            if own.get("isLearner"):
                retry("promotion", lambda: etcdctl(voters, "member", "promote", f"{own['ID']:x}"))
        retry("etcd", lambda: etcdctl([self.url], "--dial-timeout=500ms", "get", "health"), pause=0.1)

    def _on_exit(self, output):
        if "permanently removed from the cluster" in output or "removed self" in output:
            TOMBSTONE.touch()
            fatal("This node has been removed from the cluster - please restart k3s to rejoin the cluster")

    def evict_stalled_learners(self):
        now = time.monotonic()
        self._learners = {m["ID"]: self._learners.get(m["ID"], now) for m in self.members() if m.get("isLearner")}
        for number, since in self._learners.items():
            if now - since > LEARNER_LIMIT:
                etcdctl([self.url], "member", "remove", f"{number:x}")

    def remove_leavers(self, kube):
        """A member goes with its Node, or when the Node is annotated."""
        members_nodes = "/api/v1/nodes?labelSelector=node-role.kubernetes.io/etcd"
        listed = kube.call("GET", members_nodes)
        for node in listed["items"]:
            meta = node["metadata"]
            notes, path = meta.get("annotations", {}), f"/api/v1/nodes/{meta['name']}"
            name, deleted = notes.get(f"{ANNOTATION}node-name"), "deletionTimestamp" in meta
            address = notes.get(f"{ANNOTATION}node-address")
            asked = notes.get(f"{ANNOTATION}remove") == "true" and f"{ANNOTATION}removed-node-name" not in notes
            if not (deleted or asked) or name == self.name:
                continue
            for member in self.members():
                if member.get("name") == name and f"//{address}:" in member["peerURLs"][0]:
                    etcdctl([self.url], "member", "remove", f"{member['ID']:x}")
            if deleted:
                kube.patch(path, {"metadata": {"finalizers": [f for f in meta["finalizers"] if f != FINALIZER]}})
            else:
                done = {f"{ANNOTATION}removed-node-name": name}
                done |= dict.fromkeys([f"{ANNOTATION}node-name", f"{ANNOTATION}node-address"])
                kube.patch(path, {"metadata": {"annotations": done}})
        kube.await_change(members_nodes, listed, 15)
