"""A seeded random sequence of day-two operations and slips, none of which may lose what the user has in the cluster."""

import copy
import json
import logging
import os
import random
import re

import pytest

from tests.lab import mirror

from .. import claims, promises
from ..cluster import taints
from ..receiver import Receiver
from ..refusals import LEDGER, plain
from ..witness import stays_up

SEEDS = os.environ.get("SEEDS", "1 2 3").split()
# Each seed does these 25, in an order of its own.
OPERATIONS = {
    "change": 2,
    "change_two_things": 3,
    "drop_a_key": 2,
    "lose_a_key_that_holds_data": 2,
    "move_an_entry": 2,
    "undo_an_edit": 1,
    "use_an_old_state": 1,
    "replace": 1,
    "kill_a_node": 2,
    "interrupt": 2,
    "interrupt_and_undo": 2,
    "rotate_the_token": 1,
    "toggle_a_chart": 1,
    "rebuild_with_another_change": 1,
    "interrupt_a_rebuild_and_undo": 2,
}
UNDOABLE_EDITS = ["count", "count", "control planes", "new servers", "labels", "taints", "option"]
LASTING_EDITS = ["upgrade", "upgrade", "credentials", "new control planes"]
STEPS_OF_A_REBUILD = [
    "prepare creating",
    "found creating",
    "ccm creating",
    "settle creating",
    "Namespace app",
    "Server .* deleting",
]


class Operator:
    def __init__(self, cluster, seed):
        self.cluster, self.dice = cluster, random.Random(seed)
        self.versions = list(mirror.VERSIONS)  # From the one that the cluster runs.
        pools = {name: {"count": 1, "labels": {"round": "0"}} for name in "ab"}
        self.settings = {"controlPlane": {"count": 1}, "nodePools": pools, "k3sVersion": self.versions[0]}
        self.credentials, self.uid, self.claims, self.ups = 0, None, {}, 0
        self.killed = []
        # What holds data. No operation but a rebuild may lose any of it.
        self.contents = {
            "manifests": {"books": json.dumps(claims.claim("books")), "shop": plain("Namespace", "shop")},
            "charts": {"ledger": dict(LEDGER)},
        }

    @property
    def control_planes(self):
        return self.settings.get("controlPlane", {}).get("count", 1)

    @property
    def keys(self):
        counts = {name: pool.get("count", 1) for name, pool in self.settings.get("nodePools", {}).items()}
        return promises.keys_of(control_plane=self.control_planes, **counts)

    def save(self):
        self.cluster.edit(
            controlPlane=None, nodePools=None, k3sVersion=None, generation=None, manifests=None, charts=None
        )
        self.cluster.edit(**self.settings, **self.contents, api={"credentialsGeneration": self.credentials})

    def up(self, *flags, fails=False):
        """Every other one goes through the Automation API, and the rest through the CLI, with its preview."""
        self.save()
        self.ups += 1
        output = (self.cluster.automated_up if self.ups % 2 else self.cluster.up)(*flags, fails=fails)
        strays = re.search(r"left these servers behind: (.*?)\. ", output)
        for name in set(strays[1].split(", ") if strays else []) & self.cluster.servers():
            self.cluster.project.delete(name)
        return output

    def move_in(self):
        self.cluster.kubectl("create", "configmap", "precious", "--namespace=app")
        self.uid = self.cluster.get("configmap", "precious", "--namespace=app")["metadata"]["uid"]
        self.cluster.apply(claims.volume("books"), claims.volume("till", "shop"), claims.claim("till", "shop"))
        # The chart has no claim of its own, as a rebuild would wait for ever for its volume. This one goes with it.
        metadata = self.cluster.get("configmap", "ledger", "--namespace=ledger")["metadata"]
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "ledger", "uid": metadata["uid"]}
        owned = claims.claim("pages", "ledger")
        owned["metadata"]["ownerReferences"] = [owner]
        self.cluster.apply(claims.volume("pages", "ledger"), owned)
        claims.await_bound(self.cluster)
        self.claims = self.living_claims()

    def living_claims(self):
        found = (each["metadata"] for each in self.cluster.get("pvc", "--all-namespaces"))
        return {each["name"]: each["uid"] for each in found if "deletionTimestamp" not in each}

    def is_refused(self, words, **edits):
        """The edits are then undone."""
        before = copy.deepcopy(self.contents)
        self.contents |= edits
        assert words in self.up(fails=True)
        self.contents = before
        self.save()

    def lose_a_key_that_holds_data(self):
        section, key = self.dice.choice([(section, key) for section, each in self.contents.items() for key in each])
        logging.info("lose: %s.%s", section, key)
        if key == "extra":
            return self.toggle_a_chart()
        rest = {name: value for name, value in self.contents[section].items() if name != key}
        return self.is_refused("PersistentVolumeClaim", **{section: rest})

    def move_an_entry(self):
        """An object may move to another manifest. A release cannot move to another name or namespace."""
        manifests, charts = self.contents["manifests"], self.contents["charts"]
        moved = self.dice.choice([{"renamed": charts["ledger"]}, {"ledger": charts["ledger"] | {"namespace": "other"}}])
        self.is_refused("PersistentVolumeClaim ledger/pages", charts=moved)
        name = self.dice.choice(sorted(manifests))
        manifests[f"{name}-moved"] = manifests.pop(name)
        self.up()

    def toggle_a_chart(self):
        if not self.contents["charts"].pop("extra", None):
            self.contents["charts"]["extra"] = dict(LEDGER)
        self.up()

    def undo_an_edit(self):
        before = copy.deepcopy(self.settings)
        self.edit(self.dice.choice(UNDOABLE_EDITS))
        self.up()
        self.settings = before
        self.up()

    def use_an_old_state(self):
        def use(state):
            (self.cluster.folder / "state.json").write_text(json.dumps(state))
            self.cluster.pulumi("stack", "import", "--file=state.json")

        old = self.cluster.json("stack", "export")
        pool = self.settings.setdefault("nodePools", {}).setdefault("a", {})
        pool["count"] = pool.get("count", 1) + 1
        self.up()
        current, newest = self.cluster.json("stack", "export"), self.cluster.name_of(f"a-{pool['count'] - 1}")
        use(old)
        assert re.search(f"lacks these servers of the cluster: .*{newest}", self.up("--refresh", fails=True))
        use(current)

    def edit(self, kind):
        dice, name = self.dice, self.dice.choice("ab")
        logging.info("edit: %s, pool %s", kind, name)
        pool = self.settings.setdefault("nodePools", {}).setdefault(name, {})
        control_plane = self.settings.setdefault("controlPlane", {})
        if kind == "count":
            pool["count"] = dice.choice([count for count in (0, 1, 2) if count != pool.get("count", 1)])
        elif kind == "control planes":
            control_plane["count"] = 4 - self.control_planes
        elif kind in ("new servers", "new control planes"):
            nodes = pool if kind == "new servers" else control_plane
            nodes["generation"] = nodes.get("generation", 0) + 1
        elif kind == "labels":
            pool["labels"] = {"round": str(dice.randrange(1000))}
        elif kind == "taints":
            pool["taints"] = [] if pool.get("taints") else [f"{name}:NoSchedule"]
        elif kind == "option":
            pool["k3sConfig"] = {"kubelet-arg": [f"max-pods={dice.randrange(50, 150)}"]}
        elif kind == "credentials":
            self.credentials += 1
        else:
            self.versions = self.versions[1:] or self.versions
            self.settings["k3sVersion"] = self.versions[0]

    def change(self):
        self.edit(self.dice.choice(UNDOABLE_EDITS + LASTING_EDITS))
        self.up()

    def change_two_things(self):
        self.edit(self.dice.choice(UNDOABLE_EDITS))
        self.edit(lasting := self.dice.choice(LASTING_EDITS))
        if lasting == "new control planes":  # The hardest pair.
            self.edit("upgrade")
        self.up()

    def drop_a_key(self):
        def places(mapping):
            for key, value in mapping.items():
                yield mapping, key
                yield from places(value) if isinstance(value, dict) else ()

        mapping, key = self.dice.choice(list(places(self.settings)))
        value = mapping.pop(key)
        logging.info("drop: %s", key)
        if mapping is self.settings and key == "generation":
            assert "generation: is not set" in self.up(fails=True)
            mapping[key] = value
        self.up()

    def rotate_the_token(self):
        self.cluster.env["HCLOUD_TOKEN"] = self.cluster.project.new_token()
        self.up()

    def replace(self):
        self.up("--replace", self.cluster.outputs()["nodes"][self.dice.choice(self.keys)]["urn"])

    def kill_a_node(self):
        mortal = self.keys if self.control_planes > 1 else self.keys[1:]
        if not mortal:
            return self.change()
        self.killed.append(self.dice.choice(mortal))
        node = self.cluster.outputs()["nodes"][self.killed[-1]]
        if self.dice.random() < 0.5:
            self.cluster.project.delete(node["name"])
            return self.up("--refresh")
        self.cluster.project.power(node["name"], "poweroff")
        return self.up("--replace", node["urn"])

    def interrupt(self, *, undo=False):
        before = copy.deepcopy(self.settings)
        self.edit(self.dice.choice(UNDOABLE_EDITS))
        self.save()
        self.cluster.kill_up(at=r"(creat|updat)ing (replacement )?\(", delay=self.dice.uniform(0, 8))
        self.settings = before if undo else self.settings
        self.up()

    def interrupt_and_undo(self):
        self.interrupt(undo=True)

    def raise_generation(self):
        self.settings |= {"generation": self.settings.get("generation", 0) + 1, "k3sVersion": self.versions[0]}

    def rebuild_with_another_change(self):
        self.raise_generation()
        self.edit(self.dice.choice(UNDOABLE_EDITS))
        self.up()
        self.move_in()

    def interrupt_a_rebuild_and_undo(self):
        before, step = copy.deepcopy(self.settings), self.dice.choice(STEPS_OF_A_REBUILD)
        old = self.cluster.name_of("control-plane-0")
        logging.info("kill at: %s", step)
        self.raise_generation()
        self.save()
        assert self.cluster.kill_up(at=step)
        self.settings = before
        if step in STEPS_OF_A_REBUILD[:-2]:
            assert "This undoes the rebuild" in self.up()
            return
        assert re.search("generation: (cannot go back|is )", self.up(fails=True))
        assert step == STEPS_OF_A_REBUILD[-1] or self.uid in self.cluster.on(
            old, "kubectl get configmap precious -n app -o yaml"
        )
        self.raise_generation()
        self.up()
        self.move_in()

    def false_alarms(self, receiver):
        """A node that is killed may be noticed before its `up` begins. Nothing else is a reason to wake anybody."""
        return [each for each in receiver.alerts if not any(f"{key} " in each["text"] for key in self.killed)]

    def is_as_specified(self):
        promises.is_complete(self.cluster, self.keys, releases=self.contents["charts"])
        assert self.living_claims() == self.claims
        assert self.cluster.get("configmap", "precious", "--namespace=app")["metadata"]["uid"] == self.uid
        assert set(self.cluster.versions().values()) == {self.versions[0]}
        for key, node in self.cluster.nodes().items():
            if (pool := self.settings.get("nodePools", {}).get(key[0])) is not None:
                assert node["metadata"]["labels"].get("round") == pool.get("labels", {}).get("round")
                # Kubernetes takes its own taints off only when its controller has its lease back after a restart.
                ours = {
                    f"{name}:{effect}" for name, _, effect in taints(node) if not name.startswith("node.kubernetes.io/")
                }
                assert ours == set(pool.get("taints", []))
                config = self.cluster.on(node["metadata"]["name"], "cat /etc/rancher/k3s/config.yaml")
                assert re.findall(r"max-pods=\d+", config) == pool.get("k3sConfig", {}).get("kubelet-arg", [])


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=pytest.mark.xdist_group(seed)) for seed in SEEDS])
def test_the_cluster_ends_as_specified(new_cluster, tmp_path, seed):
    receiver = Receiver()
    cluster = new_cluster(
        f"seed{seed}", api={"loadBalancer": True}, healing={"enabled": True}, alerts=receiver.settings
    )
    operator = Operator(cluster, int(seed))
    operator.up()
    operator.move_in()
    operations = [name for name, times in OPERATIONS.items() for _ in range(times)]
    operator.dice.shuffle(operations)
    for number, name in enumerate(operations, 1):
        logging.info("operation %d of seed %s: %s", number, seed, name)
        if "rebuild" in name:  # The balancer leaves the old cluster, so there is no API to watch.
            getattr(operator, name)()
        else:
            was_alone, version = operator.control_planes == 1, operator.versions[0]
            with stays_up(cluster, tmp_path) as witness:
                getattr(operator, name)()
                if operator.versions[0] != version and was_alone:
                    witness.lost_quorum.clear()  # Its only member has restarted.
        operator.is_as_specified()
        assert operator.false_alarms(receiver) == []
    receiver.awaits_checks(3)
    assert operator.false_alarms(receiver) == []
    assert cluster.changes() == set()
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
