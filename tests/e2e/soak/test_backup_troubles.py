"""What backups of volumes leave out, a copy under another name, and what a broken bucket or password does."""

import json

import pytest

from tests.lab import mirror, s3, web_app
from tests.lab.waiting import eventually

from .. import stateful
from ..claims import claim
from ..command import becomes_healthy, kube_hetzner, problem_with, shell

BUCKET = "backup-troubles"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """Its bucket is taken to lack SSE-C, and its only worker has a taint."""
    backups = {"s3": s3.new_bucket(BUCKET), "volumes": {"enabled": True, "includeSecrets": False}}
    cluster = new_cluster("trials", real_pods=True, backups=backups, addons=mirror.VELERO)
    cluster.change(nodePools={"data": {"taints": "data:NoSchedule", "location": "fsn1"}})
    placed = {"nodeSelector": {"kube-hetzner/node": "data-0"}, "tolerations": [{"key": "data", "operator": "Exists"}]}
    cluster.apply(*stateful.objects("shop", replicas=2, **placed))
    cluster.data = [stateful.write(cluster, "shop", f"ledger-{index}") for index in range(2)]
    return cluster


def notes(cluster):
    return {row["claim"]: row["note"] for row in json.loads(kube_hetzner(cluster, "volumes list --json"))}


def set_secret(cluster, name, **values):
    cluster.kubectl("patch", "secret", name, "--namespace=velero", "--patch", json.dumps({"stringData": values}))


def test_a_claim_that_no_pod_mounts_is_named_until_it_opts_out(cluster):
    opted_out = {"backup.velero.io/backup-volumes-excludes": "data"}
    cluster.apply(*stateful.objects("cache", replicas=2, annotations=opted_out))
    stateful.write(cluster, "cache", "ledger-1")
    cluster.kubectl("scale", "statefulset/ledger", "--namespace=cache", "--replicas=1")
    eventually(lambda: len(cluster.get("pods", "--namespace=cache")) == 1)
    assert "cache/data-ledger-1: no running pod mounts it." in kube_hetzner(cluster, "volumes take", status=1)
    problem_with(cluster, "lacks cache/data-ledger-1, as no running pod mounts it")
    cluster.kubectl("label", "pvc", "data-ledger-1", "--namespace=cache", "kube-hetzner/backup=false")
    becomes_healthy(cluster)
    assert notes(cluster) == {
        **{f"cache/data-ledger-{index}": "left out of backups" for index in range(2)},
        **{f"shop/data-ledger-{index}": None for index in range(2)},
    }


def test_a_copy_gets_the_data_in_the_same_location_and_none_of_the_traffic(cluster):
    service = web_app.service("ledger")
    service["spec"]["type"] = "LoadBalancer"
    mount = {"name": "notes", "mountPath": "/data"}
    pod = {
        "containers": [
            {"name": "notes", "image": "busybox:1.37", "command": ["sleep", "9999"], "volumeMounts": [mount]}
        ],
        "volumes": [{"name": "notes", "persistentVolumeClaim": {"claimName": "notes"}}],
        "terminationGracePeriodSeconds": 0,
    }
    bare = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "notes"}, "spec": pod}
    things = [service, web_app.ingress("ledger"), bare, claim("notes", "shop")]
    cluster.apply(*(each | {"metadata": each["metadata"] | {"namespace": "shop"}} for each in things))
    written = stateful.write(cluster, "shop", "notes")
    assert "It holds 3 volumes" in kube_hetzner(cluster, "volumes take")

    newer = stateful.write(cluster, "shop")
    kube_hetzner(cluster, "volumes restore shop --as trial --yes")
    assert cluster.get("secrets,ingresses", "--namespace=trial") == []
    cluster.kubectl("create", "secret", "generic", "ledger", "--namespace=trial")
    assert [stateful.read(cluster, "trial", pod) for pod in ("ledger-0", "ledger-1", "notes")] == [
        *cluster.data,
        written,
    ]
    assert stateful.read(cluster, "shop") == newer
    assert len(cluster.project.all("load_balancers")) == 1
    cluster.kubectl("delete", "namespace", "trial", "--wait=false")


def test_a_mistyped_namespace_is_no_success(cluster):
    assert "has no namespace shpo" in kube_hetzner(cluster, "volumes restore shpo --yes", status=1)


def test_a_wrong_password_is_named_and_changes_nothing(cluster):
    before, password = stateful.read(cluster, "shop"), cluster.outputs()["volume_backup_password"]
    set_secret(cluster, "velero-repo-credentials", **{"repository-password": "another"})
    said = kube_hetzner(cluster, "volumes restore shop --yes", status=1)
    assert "backups.volumes.password is not the password of these backups" in said
    assert stateful.read(cluster, "shop") == before
    set_secret(cluster, "velero-repo-credentials", **{"repository-password": password})


def test_the_next_restore_works_on_all_pods_and_keeps_a_claim_that_has_grown(cluster):
    larger = '{"spec": {"resources": {"requests": {"storage": "12Gi"}}}}'
    cluster.kubectl("patch", "pvc", "data-ledger-0", "--namespace=shop", "--patch", larger)
    kube_hetzner(cluster, "volumes restore shop --yes")
    assert [stateful.read(cluster, "shop", f"ledger-{index}") for index in range(2)] == cluster.data
    assert cluster.get("pvc", "data-ledger-0", "--namespace=shop")["status"]["capacity"] == {"storage": "12Gi"}


def test_a_wrong_key_and_a_missing_bucket_are_named(cluster):
    def with_keys(keys):
        set_secret(cluster, "velero-bucket", cloud=keys)
        cluster.kubectl("delete", "pods", "--namespace=velero", "--selector=name=velero")
        cluster.run("kubectl", "rollout", "status", "deployment/velero", "--namespace=velero")

    keys = cluster.secret("velero-bucket", "velero")["cloud"]
    with_keys(keys.replace(s3.KEYS["secretKey"], "revoked"))
    assert "the bucket refuses its keys" in kube_hetzner(cluster, "volumes take", status=1)
    s3.delete(BUCKET)
    with_keys(keys)
    repair = problem_with(cluster, "Backups of volumes are failing: the bucket does not exist", 180)
    assert "the bucket does not exist" in shell(cluster, repair, status=1)
