"""Stacks that the releases of this library made, under this checkout. It needs the repository's history."""

import re

import pytest

from tests.lab import s3
from tests.lab.places import SITE
from tests.releases import (
    CLEAN_UP_STEPS,
    FIRST_RELEASE,
    SECOND_RELEASE,
    STEPS_THAT_RUN_AGAIN,
    UPGRADED_ADD_ONS,
    unpacked,
)

from . import promises
from .nodes import METADATA_SERVICE, blocked_for_pods

ZONE = "released.test"
RECORD_OF_AN_ADD_ON = r"sh\.helm\.release\.v1\.(hcloud-|traefik)"
MANIFEST = """apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: shop}
spec: {accessModes: [ReadWriteOnce], storageClassName: safe, resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: prices, namespace: shop}
data: {tea: cheap}
"""


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """A stack of the first release."""
    balanced, backups = {"loadBalancer": True}, {"s3": s3.new_bucket(f"at-{FIRST_RELEASE}")}
    cluster = new_cluster(f"at-{FIRST_RELEASE}", api=balanced, ingress=balanced, nodePools={"web": {}})
    with unpacked(FIRST_RELEASE, cluster.folder):
        # The first release changes a balancer while Hetzner has it locked, and so needs several tries.
        assert any("error:" not in cluster.change(fails=None) for _ in range(8)), cluster.log[-1][-3000:]
        cluster.kubectl("create", "configmap", "heirloom")
        cluster.change(backups=backups)
        cluster.change(backups=None)
    cluster.backups = backups
    return cluster


def has_the_newest_scripts(cluster):
    assert [blocked_for_pods(cluster, key) for key in ("control-plane-0", "web-0")] == [[METADATA_SERVICE]] * 2
    assert "choose-server" in cluster.on("web-0", "systemctl show --property ExecStartPre k3s-agent")
    assert "member/wal" in cluster.on("control-plane-0", "systemctl show --property ExecCondition k3s")


@pytest.mark.data_loss
def test_the_scripts_are_brought_up_to_date_and_no_server_is_replaced_or_restarted(cluster):
    def state():
        return cluster.servers(), cluster.k3s_processes(), cluster.uids(), cluster.outputs()["kubeconfig"]

    before, changes = state(), cluster.changes()
    replaced_or_deleted = {name for op, name in changes if op not in ("create", "update")}
    announced = ["web-0-join", "web-0-roll", "api"]
    assert replaced_or_deleted <= {f"{cluster.name}-{name}" for name in announced}
    cluster.up("--skip-preview")
    assert state() == before
    has_the_newest_scripts(cluster)
    assert cluster.changes() == set()


def test_day_two_goes_on(cluster):
    leaked = cluster.outputs()["kubeconfig"]
    cluster.change(nodePools={"web": {"count": 2}}, k3sVersion="v1.36.7+k3s1", api={"credentialsGeneration": 1})
    promises.is_complete(cluster, promises.keys_of(control_plane=1, web=2))
    with pytest.raises(AssertionError, match="Forbidden"):
        cluster.kubectl("get", "nodes", kubeconfig=leaked)


@pytest.mark.data_loss
def test_the_stack_goes_back_to_a_snapshot_of_the_release_by_a_rebuild(cluster):
    [snapshot] = s3.objects(cluster.backups["s3"]["bucket"])
    cluster.kubectl("delete", "configmap", "heirloom")
    cluster.edit(restore={"snapshot": snapshot}, backups=cluster.backups, generation=1, nodePools=None)
    cluster.pulumi("config", "set", "--secret", "--path", "restore.k3sToken", cluster.outputs()["k3s_token"])
    assert "This rebuilds the cluster" in cluster.up()
    promises.is_complete(cluster, ["control-plane-0"])
    assert cluster.get("configmap", "heirloom")
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}


@pytest.fixture(scope="module")
def second(new_cluster):
    """A stack of the second release, with those of its new features that fit on two light nodes."""
    cluster = new_cluster(
        f"at-{SECOND_RELEASE}",
        nodePools={"web": {}},
        ingress={"floatingIp": True},
        dns={"zone": ZONE, "names": [ZONE]},
        addons={"csi": {"storageClasses": {"safe": {"encrypted": True}}}},
        protect=True,
        protectAtHetzner=True,
        hcloudLabels={"team": "shop"},
        manifests={"shop": MANIFEST},
        charts={"flux": {"chart": "flux2", "version": "2.18.3", "repository": f"{SITE}/charts"}},
    )
    cluster.project.add_zone(ZONE)
    with unpacked(SECOND_RELEASE, cluster.folder):
        cluster.change()
    return cluster


def what_must_stay(cluster):
    """A Kubernetes object that is replaced gets another uid. A Helm upgrade adds a Secret, as only the add-ons' may."""
    kinds = "namespaces,storageclasses,persistentvolumeclaims,secrets,deployments,daemonsets"
    objects = [*cluster.get(kinds, "--all-namespaces"), cluster.get("configmap", "prices", "--namespace=shop")]
    objects = [each for each in objects if not re.match(RECORD_OF_AN_ADD_ON, each["metadata"]["name"])]
    outputs = cluster.outputs()
    return {
        "objects": {each["metadata"]["uid"]: (each["kind"], each["metadata"]["name"]) for each in objects},
        "servers": cluster.servers(),
        "k3s": cluster.k3s_processes(),
        "addresses": [(each["id"], each["server"], each["protection"]) for each in cluster.project.all("floating_ips")],
        "records": cluster.project.records(ZONE),
        "outputs": [outputs[name] for name in ("kubeconfig", "ingress_ip", "volume_passphrase")],
    }


@pytest.mark.data_loss
def test_the_second_release_gets_the_fixes_with_nothing_replaced_or_deleted_and_no_restart_of_k3s(second):
    before = what_must_stay(second)
    assert before["records"]["@/A"] == [second.outputs()["ingress_ip"]]
    steps = second.json("preview", "--json").get("steps", [])
    changes = {(step["op"], step["urn"]) for step in steps if step["op"] not in ("same", "read", "create")}
    # A new input of a Stash changes nothing outside the state.
    announced = (*CLEAN_UP_STEPS, *STEPS_THAT_RUN_AGAIN[SECOND_RELEASE], *UPGRADED_ADD_ONS)
    announced += ("-roll", "-settle", "-early-kubernetes")
    harmless = {("update", urn) for _, urn in changes if urn.endswith(announced) or ":Stash::" in urn}
    assert changes - harmless == set()
    upgrades = re.findall(r"Helm upgrades (\S+) for (.+), which", second.up("--skip-preview"))
    assert {chart: {path.partition(".")[0] for path in paths.split(", ")} for chart, paths in upgrades} == {
        "traefik": {"image"},
        "hcloud-csi": {"controller", "node"},
        "hcloud-cloud-controller-manager": {"env", "replicaCount", "affinity", "strategy"},
    }
    assert what_must_stay(second) == before
    has_the_newest_scripts(second)
    second.up("--skip-preview", "--expect-no-changes")
    assert "protection" in second.destroy("--skip-preview", fails=True)
    assert what_must_stay(second) == before


def test_a_stack_of_the_second_release_takes_an_edit_and_is_destroyed(second):
    second.change(protect=False, protectAtHetzner=False, manifests={"shop": MANIFEST.replace("cheap", "dear")})
    assert second.get("configmap", "prices", "--namespace=shop")["data"] == {"tea": "dear"}
    second.destroy("--skip-preview")
    assert "@/A" not in second.project.records(ZONE)
    assert second.project.inventory() == {"zones": [ZONE]}
