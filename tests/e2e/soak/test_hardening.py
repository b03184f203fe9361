"""The hardening profiles and people's logins, against the real API server and real pods."""

import json
import runpy
import time

import pytest

from kube_hetzner.common.names import camel_case
from tests.lab import mirror, s3, web_app
from tests.lab.places import CHECKOUT
from tests.lab.waiting import eventually

from .. import stateful
from ..command import becomes_healthy, kube_hetzner, shell

NODE = "control-plane-0"
PRIVILEGED = ["run", "wild", "--image=lab/idle:lab", "--privileged", "--dry-run=server"]
AS_ROOT = PRIVILEGED[:3] + PRIVILEGED[4:]
UNPRIVILEGED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
NOBODY = {"runAsNonRoot": True, "runAsUser": 1000, "fsGroup": 1000, "seccompProfile": {"type": "RuntimeDefault"}}
SECONDS_OF_A_SHORT_LOGIN = 600 + 70  # The API server allows a minute for clocks that differ.


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("hardened", real_pods=True)
    cluster.first_up = cluster.change()
    cluster.short_login, cluster.short_login_began = login(cluster, "--user brief --role view --for 10m"), time.time()
    return cluster


def login(cluster, options):
    return kube_hetzner(cluster, f"kubeconfig {options} 2>/dev/null")


def may(cluster, kubeconfig, request):
    try:
        cluster.kubectl(*request.split(), kubeconfig=kubeconfig)
    except AssertionError as refusal:
        assert any(word in str(refusal) for word in ("Forbidden", "forbidden", "Unauthorized", "logged in")), refusal
        return False
    return True


def as_kubernetes_spells_it(value):
    if isinstance(value, dict):
        return {camel_case(key): as_kubernetes_spells_it(item) for key, item in value.items()}
    return [*map(as_kubernetes_spells_it, value)] if isinstance(value, list) else value


def test_a_new_cluster_has_standard_which_warns_and_refuses_nothing(cluster):
    assert "PodSecurity" not in cluster.first_up
    said = kube_hetzner(cluster, f"exec -- kubectl {' '.join(PRIVILEGED)}")
    assert 'would violate PodSecurity "baseline' in said
    assert "hardening" not in json.dumps(becomes_healthy(cluster)["notices"])
    assert cluster.on(NODE, "stat --format %a /var/lib/rancher/k3s/server/tls/*.crt | sort --unique") == "600"
    handshake = "openssl s_client -connect 127.0.0.1:10250 -tls1_2 -cipher {} </dev/null >/dev/null 2>&1; echo $?"
    ciphers = ("ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES128-SHA")
    assert [cluster.on(NODE, handshake.format(each)) for each in ciphers] == ["0", "1"]


def test_k3s_starts_again_after_somebody_has_changed_a_kernel_setting(cluster):
    cluster.on(NODE, "echo 2 >/proc/sys/vm/overcommit_memory; timeout 120 systemctl restart k3s")
    assert cluster.on(NODE, "cat /proc/sys/vm/overcommit_memory") == "1"
    becomes_healthy(cluster)


def test_a_login_has_only_its_role_and_carries_its_name_into_the_audit_log(cluster):
    assert may(cluster, cluster.short_login, "get pods")
    viewer = login(cluster, "--user Kim@Example.com --role view")
    editor = login(cluster, "--user kim@example.com --role edit --namespace app --for 1h")
    admin = login(cluster, "--user robin --role admin")
    requests = ["get pods -A", "get secrets -n kube-system", "create configmap a -n app --dry-run=server", "get nodes"]
    assert [may(cluster, viewer, each) for each in requests] == [True, False, False, False]
    assert [may(cluster, editor, each) for each in requests] == [False, False, True, False]
    assert [may(cluster, admin, each) for each in requests] == [True] * 4

    lines = cluster.on(NODE, "grep logins:kim /var/log/kubernetes/audit.log").splitlines()
    [event] = (
        each for each in map(json.loads, lines) if each["verb"] == "create" and each["responseStatus"]["code"] == 201
    )
    assert event["user"]["username"].startswith("system:serviceaccount:kube-hetzner-logins:kim-at-example.com-")
    cluster.logins = viewer, editor, admin


def test_one_is_revoked_at_once_and_the_others_stay(cluster):
    viewer, editor, admin = cluster.logins
    listed = json.loads(kube_hetzner(cluster, "logins list --json"))
    assert [each["role"] for each in listed] == ["view", "edit", "view", "admin"]
    assert may(cluster, editor, "get pods")
    kube_hetzner(cluster, f"logins revoke {listed[1]['id']}")
    assert [may(cluster, each, "get pods") for each in cluster.logins] == [True, False, True]
    eventually(lambda: not may(cluster, editor, "auth whoami"), 30)
    kube_hetzner(cluster, "logins revoke Kim@example.com")
    assert [may(cluster, each, "get pods") for each in (viewer, admin)] == [False, True]
    assert "robin" in kube_hetzner(cluster, "logins list")


def test_no_login_is_made_while_view_reads_secrets(cluster):
    labels = {"rbac.authorization.k8s.io/aggregate-to-view": "true"}
    role = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "nosy", "labels": labels},
    }
    cluster.apply(role | {"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]})
    eventually(lambda: "secrets" in json.dumps(cluster.get("clusterrole", "view")))
    assert "view can read Secrets" in kube_hetzner(cluster, "kubeconfig --user a --role view", status=1)
    cluster.kubectl("delete", "clusterrole", "nosy")


def test_cis_refuses_what_it_forbids_and_every_add_on_starts_under_it(cluster):
    on = {name: {"enabled": True} for name in ("cert_manager", "kured")}
    addons = on | mirror.VELERO | {"monitoring": mirror.MONITORING["monitoring"] | {"enabled": True}}
    backups = {"s3": s3.new_bucket("hardened-cluster"), "volumes": {"enabled": True}}
    assert "PodSecurity" not in cluster.change(hardening="cis", addons=addons, backups=backups)
    with pytest.raises(AssertionError, match='violates PodSecurity "restricted'):
        cluster.kubectl(*AS_ROOT)
    assert cluster.get("serviceaccount", "default")["automountServiceAccountToken"] is False
    assert len(cluster.get("networkpolicies", "--all-namespaces")) == 5
    cluster.kubectl("delete", "pods", "--namespace=traefik", "--all", "--wait=false")
    kube_hetzner(cluster, "volumes take")
    becomes_healthy(cluster)
    assert cluster.changes() == set()


def test_the_sample_page_is_served_under_it(cluster):
    page = web_app.objects("page")
    page[0]["spec"]["template"]["spec"] = as_kubernetes_spells_it(
        runpy.run_path(CHECKOUT / "examples/https/app.py")["POD"]
    )
    cluster.apply(*page)
    eventually(lambda: shell(cluster, f"curl -sS {cluster.outputs()['ingress_ip']}") == "Hello\n", 120)


def test_a_volume_is_backed_up_and_restored_under_it(cluster):
    ledger = stateful.objects("shop", securityContext=NOBODY)
    ledger[-1]["spec"]["template"]["spec"]["containers"][0]["securityContext"] = UNPRIVILEGED
    cluster.apply(*ledger)
    data = stateful.write(cluster, "shop")
    kube_hetzner(cluster, "volumes take")
    cluster.run("kubectl", "delete", "namespace", "shop")
    kube_hetzner(cluster, "volumes restore shop --yes")
    assert stateful.read(cluster, "shop") == data.replace("-rw-r-", "-rw-rw")  # The kubelet does that for `fsGroup`.


def test_none_takes_it_all_back(cluster):
    cluster.change(hardening="none")
    assert "PodSecurity" not in kube_hetzner(cluster, f"exec -- kubectl {' '.join(PRIVILEGED)}")
    assert "automountServiceAccountToken" not in cluster.get("serviceaccount", "default")
    assert cluster.get("networkpolicies", "--all-namespaces") == []
    assert cluster.changes() == set()


def test_a_login_expires(cluster):
    time.sleep(max(cluster.short_login_began + SECONDS_OF_A_SHORT_LOGIN - time.time(), 0))
    assert not may(cluster, cluster.short_login, "auth whoami")
    assert "has expired" in kube_hetzner(cluster, "logins list")
