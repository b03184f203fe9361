"""`status` on one node with real pods: shut out by its firewall, with no bucket, and with pods that do not start."""

import re

import pytest

from tests.lab import client, s3
from tests.lab.places import OPERATOR

from ..command import answer, becomes_healthy, kube_hetzner, problem_with, report, shell

ELSEWHERE = ["198.51.100.77/32"]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("lone", real_pods=True)
    cluster.change()
    return cluster


def test_the_real_traefik_and_coredns_answer(cluster):
    becomes_healthy(cluster, seconds=20)
    assert kube_hetzner(cluster, "status").endswith("\nNo problem found.\n")
    found = report(cluster)
    assert 0 < found["etcd"]["quota_used"] < 0.1
    assert found["notices"] == []


def test_a_firewall_that_shuts_the_operator_out_resets_nothing(cluster):
    running = cluster.k3s_processes()
    # It is as if the operator had moved since an `up` from elsewhere.
    cluster.change("--target=**Firewall::**", firewall={"sshSources": ELSEWHERE, "apiSources": ELSEWHERE}, fails=None)
    found = report(cluster)
    [shut_out] = found["problems"]
    assert "firewall.ssh_sources, which admits only 198.51.100.77/32" in shut_out["text"]
    assert (found["etcd"]["has_quorum"], found["ingress"]["answers"], shut_out["destructive"]) == (None, True, False)
    assert re.search(
        r"(?ms)^Snapshots +not known$.*^Reboots due +not known$", kube_hetzner(cluster, "status", status=1)
    )
    assert "It was not reset" in kube_hetzner(cluster, "reboot control-plane-0", status=1)
    assert cluster.k3s_processes() == running

    answer(cluster, shut_out["repair"], OPERATOR, OPERATOR)
    becomes_healthy(cluster, seconds=20)


@pytest.mark.parametrize(
    ("setting", "sources", "typed"),
    [("sshSources", ELSEWHERE, [OPERATOR]), ("apiSources", ELSEWHERE[0], ["", "", OPERATOR])],
)
def test_a_firewall_that_closes_only_one_port_to_the_operator(cluster, setting, sources, typed):
    cluster.change("--target=**Firewall::**", firewall={setting: sources}, fails=None)
    answer(cluster, problem_with(cluster, "which admits only 198.51.100.77/32", seconds=20), *typed)
    becomes_healthy(cluster, seconds=20)


def test_a_node_on_which_only_ssh_has_failed_gets_a_login_and_no_reset(cluster):
    cluster.on("control-plane-0", "systemctl stop ssh.service")
    repair = problem_with(cluster, "No node answers over SSH", seconds=20)
    cluster.on("control-plane-0", "systemctl start ssh.service")
    assert repair.endswith("ssh control-plane-0 -- true")
    shell(cluster, repair)


def test_a_node_that_refuses_the_key_is_not_put_down_to_the_firewall(cluster):
    cluster.on("control-plane-0", "mv /root/.ssh/authorized_keys /root/.ssh/put-aside")
    try:
        [refused] = report(cluster)["problems"]
    finally:
        cluster.on("control-plane-0", "mv /root/.ssh/put-aside /root/.ssh/authorized_keys")
    assert "Permission denied" in refused["text"]
    assert refused["repair"].endswith("ssh control-plane-0 -- true")


def test_a_pod_that_cannot_pull_its_image_is_named_with_its_node(cluster):
    cluster.kubectl("set", "image", "daemonset/traefik", "--namespace=traefik", "traefik=traefik:missing")
    try:
        assert "traefik:missing" in shell(cluster, problem_with(cluster, "traefik:missing", seconds=40))
        assert "waits on control-plane-0" in report(cluster)["problems"][0]["text"]
    finally:
        cluster.kubectl("set", "image", "daemonset/traefik", "--namespace=traefik", "traefik=traefik:lab")
    becomes_healthy(cluster, seconds=30)


def test_a_protected_cluster_with_no_bucket(cluster):
    bucket = s3.new_bucket("lone")
    cluster.change(protect=True)
    repair = problem_with(cluster, "has no snapshot outside its own disks", seconds=10)
    answer(cluster, repair, *(bucket[key] for key in ("endpoint", "bucket", "accessKey", "secretKey")))
    assert becomes_healthy(cluster, seconds=30)["newest_snapshot"]["last_upload"]


def test_keys_that_the_bucket_refuses(cluster):
    cluster.pulumi("config", "set", "--secret", "--path", "backups.s3.secretKey", "revoked")
    cluster.up("--skip-preview", fails=True)
    answer(cluster, problem_with(cluster, "the bucket refuses the keys", seconds=20), *s3.KEYS.values())
    becomes_healthy(cluster, seconds=30)


def test_a_registry_that_refuses_a_nodes_address(cluster):
    cluster.change(protect=None, nodePools={"web": {}})
    client.fault("registry-forbids", cluster.name_of("web-0"))
    [csi] = cluster.get("daemonsets", "--namespace=kube-system", "--selector=app.kubernetes.io/managed-by=Helm")
    patch = '[{"op": "replace", "path": "/spec/template/spec/containers/0/imagePullPolicy", "value": "Always"}]'
    cluster.kubectl(
        "patch", "daemonset", csi["metadata"]["name"], "--namespace=kube-system", "--type=json", "-p", patch
    )
    repair = problem_with(cluster, "registries.mirrors")
    assert repair.endswith("replace web-0")
    shell(cluster, repair)
    becomes_healthy(cluster)


def test_with_the_only_control_plane_deleted_the_snapshots_are_listed(cluster):
    cluster.project.delete("control-plane-0")
    assert "new-bucket" in shell(cluster, problem_with(cluster, "No control plane has its data any more"))
