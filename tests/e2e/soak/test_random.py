"""A seeded random sequence of day-two operations."""

import copy
import logging
import os
import random
import re

import pytest

from tests.lab import mirror

from .. import promises
from ..cluster import taints
from ..witness import stays_up

OPERATIONS = 25
SEEDS = os.environ.get("SEEDS", "1 2 3").split()


class Operator:
    def __init__(self, cluster, seed):
        self.cluster, self.dice = cluster, random.Random(seed)
        self.versions, self.credentials = list(mirror.VERSIONS), 0
        # Every value is always there, so that writing these to the stack file also undoes an edit.
        self.control_plane = {"count": 1}
        pool = {"count": 1, "generation": 0, "labels": {"round": "0"}, "k3sConfig": {"kubelet-arg": ["v=0"]}}
        self.pools = {"a": pool, "b": copy.deepcopy(pool) | {"taints": []}}

    @property
    def keys(self):
        counts = {name: pool["count"] for name, pool in self.pools.items()}
        return promises.keys_of(control_plane=self.control_plane["count"], **counts)

    def save(self):
        self.cluster.edit(controlPlane=self.control_plane, nodePools=self.pools, k3sVersion=self.versions[0])
        self.cluster.edit(api={"credentialsGeneration": self.credentials})

    def up(self, *flags):
        self.save()
        strays = re.search(r"left these servers behind: (.*?)\. ", self.cluster.change(*flags))
        for name in set(strays[1].split(", ") if strays else []) & self.cluster.servers():
            self.cluster.project.delete(name)

    def edit(self):
        dice, (name, pool) = self.dice, self.dice.choice(sorted(self.pools.items()))
        kind = dice.choice(["count", "count", "control plane", "generation", "labels", "taints", "option"])
        if kind == "count":
            pool["count"] = dice.choice([count for count in (0, 1, 2) if count != pool["count"]])
        elif kind == "control plane":
            self.control_plane["count"] = 4 - self.control_plane["count"]
        elif kind == "generation":
            pool["generation"] += 1
        elif kind == "labels":
            pool["labels"]["round"] = str(dice.randrange(1000))
        elif kind == "taints":
            self.pools["b"]["taints"] = [] if self.pools["b"]["taints"] else ["b:NoSchedule"]
        else:
            pool["k3sConfig"]["kubelet-arg"] = [f"max-pods={dice.randrange(50, 150)}"]
        logging.info("edit: %s of %s", kind, name)

    def change(self):
        self.edit()
        self.up()

    def upgrade(self):
        if self.versions[1:]:
            self.versions.pop(0)
        self.up()

    def rotate(self):
        """The admin's credentials, or the Hetzner token."""
        if self.dice.random() < 0.5:
            self.credentials += 1
        else:
            self.cluster.env["HCLOUD_TOKEN"] = self.cluster.project.new_token()
        self.up()

    def replace(self):
        self.up("--replace", self.cluster.outputs()["nodes"][self.dice.choice(self.keys)]["urn"])

    def kill_a_node(self):
        mortal = self.keys if self.control_plane["count"] > 1 else self.keys[1:]
        if not mortal:
            return self.change()
        node = self.cluster.outputs()["nodes"][self.dice.choice(mortal)]
        if self.dice.random() < 0.5:
            self.cluster.project.delete(node["name"])
            return self.up("--refresh")
        self.cluster.project.power(node["name"], "poweroff")
        return self.up("--replace", node["urn"])

    def interrupt(self, *, undo=False):
        before = copy.deepcopy((self.control_plane, self.pools))
        self.edit()
        self.save()
        self.cluster.kill_up(at=r"(creat|updat)ing (replacement )?\(", delay=self.dice.uniform(0, 8))
        if undo:
            self.control_plane, self.pools = before
        self.up()

    def interrupt_and_undo(self):
        self.interrupt(undo=True)

    def is_as_specified(self):
        promises.is_complete(self.cluster, self.keys)
        assert set(self.cluster.versions().values()) == {self.versions[0]}
        for key, node in self.cluster.nodes().items():
            if pool := self.pools.get(key[0]):
                assert node["metadata"]["labels"]["round"] == pool["labels"]["round"]
                assert bool(taints(node)) == bool(pool.get("taints"))
                config = self.cluster.on(node["metadata"]["name"], "cat /etc/rancher/k3s/config.yaml")
                assert pool["k3sConfig"]["kubelet-arg"][0] in config


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cluster_ends_as_specified(new_cluster, tmp_path, seed):
    cluster = new_cluster(f"seed{seed}", api={"loadBalancer": True})
    operator = Operator(cluster, int(seed))
    operator.up()
    choices = [operator.change] * 3 + [
        operator.upgrade,
        operator.rotate,
        operator.replace,
        operator.kill_a_node,
        operator.interrupt,
        operator.interrupt_and_undo,
    ]
    with stays_up(cluster, tmp_path) as witness:
        for number in range(1, OPERATIONS + 1):
            operation = operator.dice.choice(choices)
            logging.info("operation %d of seed %s: %s", number, seed, operation.__name__)
            operation()
            witness.log_in()
            if operation == operator.upgrade and operator.control_plane["count"] == 1:
                witness.lost_quorum.clear()  # Its only member has restarted.
            assert witness.lost_quorum == []
    operator.is_as_specified()
    assert cluster.changes() == set()
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
