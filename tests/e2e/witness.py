"""Watches a cluster from outside while it is being changed."""

import contextlib
import itertools
import json
import logging
import secrets
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.lab.world.shell import enter_namespace

WHY_K3S_ENDED = (
    "journalctl --unit k3s | grep -E -A 12 'level=fatal|systemd.*(Stopping|exited)' | tail -n 60 | cut -c -600"
)


class Witness:
    """Writes to the API every second, and counts etcd's living voters as often."""

    def __init__(self, cluster, folder):
        self._project, outputs = cluster.project, cluster.outputs()
        self._balancer = outputs["api_ip"] if outputs["api_ip"] not in outputs["control_plane_ips"] else None
        (folder / "ca").write_text(outputs["cluster_ca_certificate"])
        self._cluster, self._identities = cluster, (folder / f"identity-{number}" for number in itertools.count())
        self._tls = {"verify": str(folder / "ca"), "timeout": 3}
        self.log_in()
        self._session = requests.Session()
        self._session.trust_env = False
        self._run, self._numbers = secrets.token_hex(3), itertools.count()
        # etcd answers only on the private network, so these threads move to its router.
        self._inside = ThreadPoolExecutor(initializer=enter_namespace, initargs=[f"network-{outputs['network_id']}"])
        self.acknowledged, self.memberships, self.lost_quorum = set(), [], []

    def log_in(self):
        """With the credentials that the stack has now."""
        outputs, file = self._cluster.outputs(), next(self._identities)
        file.write_text(outputs["client_certificate"] + outputs["client_key"])
        self._tls["cert"] = str(file)

    def control_planes(self):
        return [s for s in self._project.all("servers") if "control-plane" in s["name"] and s["status"] == "running"]

    def _write(self):
        name = f"write-{self._run}-{next(self._numbers)}"
        for address in (
            [self._balancer] if self._balancer else [s["public_net"]["ipv4"]["ip"] for s in self.control_planes()]
        ):
            with contextlib.suppress(OSError):
                url = f"https://{address}:6443/api/v1/namespaces/default/configmaps"
                if self._session.post(
                    url, json={"metadata": {"name": name, "labels": {"written": ""}}}, **self._tls
                ).ok:
                    self.acknowledged.add(name)
                    return

    def _count_voters(self):
        peers = [f"http://{net['ip']}:2380" for server in self.control_planes() for net in server["private_net"]]
        views = {peer: voters for peer, voters in zip(peers, self._inside.map(_voters, peers), strict=True) if voters}
        quorate = [
            voters for voters in views.values() if 2 * sum(m["peerURLs"][0] in views for m in voters) > len(voters)
        ]
        if not quorate:
            self.lost_quorum.append(views)
        elif len({len(voters) for voters in quorate}) == 1:
            names = {member.get("name", "").rpartition("-")[0] for member in quorate[0]}
            if [names] != self.memberships[-1:]:
                self.memberships.append(names)

    @contextlib.contextmanager
    def watching(self):
        def repeat(work):
            while not done.wait(1):
                work()

        done = threading.Event()
        with self._inside, ThreadPoolExecutor() as threads:
            running = [threads.submit(repeat, work) for work in (self._write, self._count_voters)]
            try:
                yield
            finally:
                done.set()
        for each in running:
            each.result()


def _voters(peer):
    with contextlib.suppress(OSError), urllib.request.urlopen(f"{peer}/members", timeout=5) as reply:
        # A member that is starting answers with null.
        return [member for member in json.load(reply) or [] if not member.get("isLearner")]


@contextlib.contextmanager
def stays_up(cluster, folder, *, lone_restart=False):
    """Fails if an acknowledged write is lost, or etcd is ever without a quorum, unless its only member restarts."""
    witness = Witness(cluster, folder)
    with witness.watching():
        yield witness
    stored = cluster.kubectl("get", "configmaps", "--output=name").replace("configmap/", "").split()
    assert witness.acknowledged
    assert witness.acknowledged <= set(stored)
    assert witness.memberships
    if witness.lost_quorum:
        logging.info("no quorum: %s", [sorted(views) for views in witness.lost_quorum])
        for server in witness.control_planes():
            logging.info(cluster.on(server["name"], WHY_K3S_ENDED))
    assert lone_restart or witness.lost_quorum == []
    # After a long change, these are too many for the time limit of `cluster.kubectl`.
    cluster.run("kubectl", "delete", "--raw", "/api/v1/namespaces/default/configmaps?labelSelector=written")
